"""Carrying out the steps of a fault's servers: in parallel, with a bound."""

import threading
import time
from collections.abc import Callable, Collection
from concurrent.futures import wait
from http import HTTPStatus

from doctor.core import clock, liveness
from doctor.core.database import Transaction
from doctor.core.runtime import Runtime
from doctor.drivers.errors import RefusedError
from doctor.drivers.nova import Nova
from doctor.inspector.actions.gate import Gate
from doctor.inspector.faults import store as fault_store
from doctor.inspector.faults.fault import Fault, Note, State
from doctor.inspector.faults.store import lease_name
from doctor.inspector.recovery import server_plan
from doctor.inspector.recovery.server_plan import (
    Affected,
    Call,
    Decision,
    Situation,
    Step,
)
from doctor.inventory.model import Server

# No server is started on once the look at its host is this many seconds old.
_ROUND_SECONDS = 2
_ONCE_ACCEPTED = {
    Step.RESETTING: Step.RESET,
    Step.REVIVING: Step.REVIVAL_ACCEPTED,
}
_ONCE_REJECTED = {Step.RESETTING: Step.LEFT_ALONE, Step.REVIVING: Step.FAILED}


class ServerWork:
    def __init__(self, runtime: Runtime, nova: Nova) -> None:
        options = runtime.conf.inspector
        self._db = runtime.db
        self._leases = runtime.leases
        self._gate = Gate(runtime)
        self._nova = nova
        self._reboot = options.recovery_action.lower() == 'reboot'
        self._pool = liveness.Pool(options.max_parallel_servers, 'server')
        self._stopping = threading.Event()
        self._calls: dict[Call, Callable[[str], None]] = {
            Call.RESET: nova.reset_to_error,
            Call.REBOOT: nova.hard_reboot,
            Call.STOP: nova.stop,
        }

    def stop(self) -> None:
        self._stopping.set()

    def round(self, fault: Fault, records: Collection[Affected]) -> bool:
        """Give each server one step, and tell whether to go on at once."""
        deadline = time.monotonic() + _ROUND_SECONDS
        # Those that were never asked about, or longest ago, come first.
        queue = sorted(records, key=lambda r: r.asked_at or fault.opened_at)

        def attempt(record: Affected) -> bool:
            if self._stopping.is_set():
                return False
            return time.monotonic() > deadline or self._step(fault, record)

        attempts = [self._pool.submit(attempt, record) for record in queue]
        wait(attempts)  # all of them, so that one failure holds up no other
        progress = [attempt.result() for attempt in attempts]
        return any(progress)

    def _step(self, fault: Fault, record: Affected) -> bool:
        server = self._nova.get_server(record.server_id)
        situation = Situation(
            fault.host,
            fault.fenced_at or fault.opened_at,
            clock.now(),
            call_lifetime=self._nova.call_lifetime,
            reboot=self._reboot,
        )
        off = fault.state is State.FENCED
        plan = server_plan.while_off if off else server_plan.once_back
        decision = plan(record, server, situation)
        if decision is None:
            return False
        if decision.call and server:
            self._commit_intent(fault, record, server, decision)
            decision = self._call(
                fault, record, decision, self._calls[decision.call]
            )
        self._record(fault, record, decision)
        return True

    def _commit_intent(
        self,
        fault: Fault,
        record: Affected,
        server: Server,
        decision: Decision,
    ) -> None:
        resetting = decision.call is Call.RESET

        def work(tx: Transaction) -> None:
            current = fault_store.require_unchanged(tx, fault)
            self._leases.check(tx, lease_name(fault.host))
            self._gate.require_open(tx, current)
            fault_store.update_servers(
                tx,
                fault,
                [server.id],
                step=decision.step,
                reason=decision.reason,
                earlier_state=server.state
                if resetting
                else record.earlier_state,
                asked_at=clock.now(),
                updated_at=server.updated_at,
            )

        self._db.write(work)

    def _call(
        self,
        fault: Fault,
        record: Affected,
        intent: Decision,
        call: Callable[[str], None],
    ) -> Decision:
        """If no clear answer comes, the intent stays for a later look."""
        try:
            call(record.server_id)
        except RefusedError as error:
            if error.status == HTTPStatus.CONFLICT:
                return Decision(_ONCE_REJECTED[intent.step], str(error))
            # Nothing happened, and it may work once somebody mends the cause.
            self._db.write(
                lambda tx: fault_store.update_servers(
                    tx, fault, [record.server_id], step=record.step
                )
            )
            raise
        return Decision(_ONCE_ACCEPTED[intent.step], intent.reason)

    def _record(
        self, fault: Fault, record: Affected, decision: Decision
    ) -> None:
        id = record.server_id
        note = Note(
            clock.now(), f'server_{decision.step}', decision.reason, id
        )

        def work(tx: Transaction) -> None:
            self._leases.check(tx, lease_name(fault.host))
            fault_store.update_servers(
                tx, fault, [id], step=decision.step, reason=decision.reason
            )
            fault_store.add_notes(tx, fault, [note])

        self._db.write(work)
