"""Storing an evacuation's step, with all that follows from it."""

from dataclasses import replace
from typing import Any

from doctor.core import clock
from doctor.core.database import Transaction
from doctor.core.runtime import Runtime
from doctor.inspector import queries
from doctor.inspector.actions.gate import Gate
from doctor.inspector.evacuation import store
from doctor.inspector.evacuation.plan import Call, Decision, tries_after
from doctor.inspector.evacuation.record import Evacuation, Stage
from doctor.inspector.evacuation.rules import ENDS_AS
from doctor.inspector.faults import store as fault_store
from doctor.inspector.faults.fault import Fault, Note
from doctor.inspector.recovery.server_plan import Affected
from doctor.inspector.telling import notices
from doctor.inspector.telling.publisher import Publisher
from doctor.messages import Notice, Notices

LEASE = 'evacuation'

_NEED_A_PERSON = (Stage.FAILED, Stage.OVERDUE)
_RESULTS = (Stage.DONE, Stage.SKIPPED, *_NEED_A_PERSON)


class Journal:
    def __init__(self, runtime: Runtime) -> None:
        self._db = runtime.db
        self._leases = runtime.leases
        self._outbox = runtime.outbox
        self._gate = Gate(runtime)

    def record(
        self,
        fault: Fault,
        own: Evacuation,
        server: Affected,
        decision: Decision,
        detail: str | None = None,
        **changes: Any,
    ) -> Evacuation:
        """`detail` is for administrators alone."""
        reason = f'{decision.reason}: {detail}' if detail else decision.reason
        now = clock.now()
        if decision.call or (
            decision.stage is Stage.QUEUED and own.stage != decision.stage
        ):
            changes['since'] = now
        changes['tries'] = tries_after(own, decision)
        new = replace(own, stage=decision.stage, reason=reason, **changes)
        note = Note(now, f'evacuation_{decision.stage}', reason, own.server_id)

        def work(tx: Transaction) -> None:
            is_open = self._lock(tx, fault, server, decision)
            if not store.swap(tx, own, new):
                raise fault_store.FaultMovedOnError(fault.id)
            if decision.step:
                fault_store.update_servers(
                    tx,
                    fault,
                    [own.server_id],
                    step=decision.step,
                    reason=decision.reason,
                    earlier_state=new.was,
                )
            fault_store.add_notes(tx, fault, [note])
            if decision.stage in _RESULTS:
                self._tell_owner(tx, fault, server, new, decision)
            if decision.stage in _NEED_A_PERSON:
                notices.tell_operators(tx, self._outbox, fault, note)
            if decision.stage is Stage.DONE and is_open:
                self._release(tx, fault, own.server_id)

        self._db.write(work)
        return new

    def _lock(
        self,
        tx: Transaction,
        fault: Fault,
        server: Affected,
        decision: Decision,
    ) -> bool:
        """Tell whether the fault is still open."""
        current = fault_store.lock(tx, fault.key)
        self._leases.check(tx, LEASE)
        if decision.call is Call.EVACUATE:
            current = fault_store.require_unchanged(tx, fault)
            if current.fence.wanted == 'on':
                raise fault_store.FaultMovedOnError(fault.id)
            self._gate.require_open(tx, current)
        elif decision.call:
            self._gate.require_open(tx)
        if decision.call is Call.EVACUATE or decision.step:
            stored = queries.affected(
                tx.connection, fault.id, server.server_id
            )
            if stored[server.server_id].step is not server.step:
                raise fault_store.FaultMovedOnError(fault.id)
        return current is not None and current.id == fault.id

    def _tell_owner(
        self,
        tx: Transaction,
        fault: Fault,
        server: Affected,
        own: Evacuation,
        decision: Decision,
    ) -> None:
        done = decision.stage is Stage.DONE
        notice = Notice(
            type=f'doctor.instance.{"" if done else "not_"}evacuated',
            project_id=server.project_id,
            resource_id=server.server_id,
            fault_id=fault.told_as,
            traits={
                'instance_id': server.server_id,
                'display_name': server.name,
                'result': decision.stage.value,
                'reason': decision.reason,
                'old_state': own.was,
                'state': ENDS_AS[own.was] if done else None,
            },
        )
        self._outbox.send(tx, Notices(notices=[notice]))

    def _release(self, tx: Transaction, fault: Fault, server_id: str) -> None:
        """The map alone would not end the failure of one that is stopped."""
        publisher = Publisher(self._outbox, tx, fault)
        if server_id in publisher.heard.down.keys() - publisher.heard.suspects:
            publisher.released({server_id: 'moved'})
            fault_store.add_notes(tx, fault, publisher.notes)
