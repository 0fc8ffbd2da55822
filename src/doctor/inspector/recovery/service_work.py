"""Writing to Nova's record of a failed host's service. All safe to repeat."""

from collections.abc import Callable
from dataclasses import replace
from http import HTTPStatus
from typing import Any

from doctor.core import clock
from doctor.core.database import Transaction
from doctor.core.runtime import Runtime
from doctor.drivers.errors import CloudError, RefusedError
from doctor.drivers.nova import ComputeService, Nova
from doctor.inspector.actions.gate import Gate
from doctor.inspector.faults import store as fault_store
from doctor.inspector.faults.fault import Fault, ForceDown, Note
from doctor.inspector.faults.store import lease_name
from doctor.inspector.recovery import disabling, service_record
from doctor.inspector.telling import notices


class ServiceWork:
    def __init__(self, runtime: Runtime, nova: Nova) -> None:
        self._db = runtime.db
        self._leases = runtime.leases
        self._outbox = runtime.outbox
        self._faults = fault_store.FaultStore(runtime.outbox)
        self._gate = Gate(runtime)
        self._nova = nova

    def force_down(self, fault: Fault, service: ComputeService) -> None:
        """While a call may still land, the flag is not lifted."""
        until = clock.now() + self._nova.call_lifetime
        self._commit_intent(
            fault, force_down=ForceDown.ASKED, force_may_land_until=until
        )
        earlier = {'force_may_land_until': fault.force_may_land_until}
        try:
            reply = self._nova.set_forced_down(service.id, True)
        except RefusedError:
            self._take_answer(fault, service, **earlier)  # it stands as it was
            raise
        self._take_answer(fault, reply, **earlier)

    def lift(self, fault: Fault, service: ComputeService) -> None:
        self._commit_intent(fault, force_down=ForceDown.LIFTING)
        try:
            reply = self._nova.set_forced_down(service.id, False)
        except RefusedError as error:
            if error.status != HTTPStatus.BAD_REQUEST:
                raise
            raise CloudError(
                'Nova keeps the host down until nova-compute has cleaned up '
                f'after the evacuations, as it does when it starts ({error})'
            ) from None
        self._take_answer(fault, reply)

    def quarantine(
        self, fault: Fault, service: ComputeService, why: str
    ) -> None:
        """Disable it for good: only an operator enables it again."""
        reason = f'Doctor: quarantined, as {why} (fault {fault.id})'
        step, detail = 'quarantined', f'{why}, so it stays disabled'
        if self._gate.dry_run:
            step, detail = 'would_quarantine', why
        elif not service.disabled or disabling.has_disabled(service):
            self._commit_intent(fault)
            reply = self._nova.set_disabled(service.id, reason)
            self._take_answer(fault, reply)
        elif service.disabled_reason != reason:
            detail = f'{why}, and is disabled already'
        note = Note(clock.now(), step, detail)

        def tell(tx: Transaction, current: Fault) -> Fault:
            notices.tell_operators(tx, self._outbox, fault, note)
            return replace(current, quarantined=True, notes=(note,))

        self._change(fault, tell)

    def _commit_intent(self, fault: Fault, **intent: Any) -> None:
        def work(tx: Transaction) -> None:
            current = fault_store.require_unchanged(tx, fault)
            self._leases.check(tx, lease_name(fault.host))
            self._gate.require_open(tx, current)
            self._faults.save(tx, replace(current, **intent))

        self._db.write(work)

    def _take_answer(
        self, fault: Fault, record: ComputeService, **changes: Any
    ) -> None:
        self._change(
            fault,
            lambda _, current: service_record.written(
                replace(current, **changes), record, clock.now()
            ),
        )

    def _change(
        self, fault: Fault, how: Callable[[Transaction, Fault], Fault]
    ) -> None:
        def work(tx: Transaction) -> None:
            self._faults.change(tx, fault, lambda current: how(tx, current))
            self._leases.check(tx, lease_name(fault.host))

        self._db.write(work)
