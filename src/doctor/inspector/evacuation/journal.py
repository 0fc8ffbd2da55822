"""Storing an evacuation's move, with all that follows from it."""

from dataclasses import replace
from typing import Any

from doctor.core import clock
from doctor.core.database import Transaction
from doctor.core.runtime import Runtime
from doctor.inspector import ledger, notices, queries
from doctor.inspector.actions.gate import Gate
from doctor.inspector.evacuation import store
from doctor.inspector.evacuation.plan import Call, Move, tries_after
from doctor.inspector.evacuation.record import Evacuation, Stage
from doctor.inspector.evacuation.rules import ENDS_AS
from doctor.inspector.fault import Fault, Note
from doctor.inspector.herald import Herald
from doctor.inspector.server_plan import Affected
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
        move: Move,
        detail: str | None = None,
        **changes: Any,
    ) -> Evacuation:
        """`detail` is for administrators alone."""
        reason = f'{move.reason}: {detail}' if detail else move.reason
        now = clock.now()
        if move.call or (
            move.stage is Stage.QUEUED and own.stage != move.stage
        ):
            changes['since'] = now
        changes['tries'] = tries_after(own, move)
        new = replace(own, stage=move.stage, reason=reason, **changes)
        note = Note(now, f'evacuation_{move.stage}', reason, own.server_id)

        def work(tx: Transaction) -> None:
            is_open = self._lock(tx, fault, server, move)
            if not store.swap(tx, own, new):
                raise ledger.FaultMovedOnError(fault.id)
            if move.step:
                ledger.update_servers(
                    tx,
                    fault,
                    [own.server_id],
                    step=move.step,
                    reason=move.reason,
                    earlier_state=new.was,
                )
            ledger.add_notes(tx, fault, [note])
            if move.stage in _RESULTS:
                self._tell_owner(tx, fault, server, new, move)
            if move.stage in _NEED_A_PERSON:
                notices.tell_operators(tx, self._outbox, fault, note)
            if move.stage is Stage.DONE and is_open:
                self._release(tx, fault, own.server_id)

        self._db.write(work)
        return new

    def _lock(
        self, tx: Transaction, fault: Fault, server: Affected, move: Move
    ) -> bool:
        """Tell whether the fault is still open."""
        current = ledger.lock(tx, fault.key)
        self._leases.check(tx, LEASE)
        if move.call is Call.EVACUATE:
            current = ledger.require_unchanged(tx, fault)
            if current.fence.wanted == 'on':
                raise ledger.FaultMovedOnError(fault.id)
            self._gate.require_open(tx, current)
        elif move.call:
            self._gate.require_open(tx)
        if move.call is Call.EVACUATE or move.step:
            stored = queries.affected(
                tx.connection, fault.id, server.server_id
            )
            if stored[server.server_id].step is not server.step:
                raise ledger.FaultMovedOnError(fault.id)
        return current is not None and current.id == fault.id

    def _tell_owner(
        self,
        tx: Transaction,
        fault: Fault,
        server: Affected,
        own: Evacuation,
        move: Move,
    ) -> None:
        done = move.stage is Stage.DONE
        notice = Notice(
            type=f'doctor.instance.{"" if done else "not_"}evacuated',
            project_id=server.project_id,
            resource_id=server.server_id,
            fault_id=fault.told_as,
            traits={
                'instance_id': server.server_id,
                'display_name': server.name,
                'result': move.stage.value,
                'reason': move.reason,
                'old_state': own.was,
                'state': ENDS_AS[own.was] if done else None,
            },
        )
        self._outbox.send(tx, Notices(notices=[notice]))

    def _release(self, tx: Transaction, fault: Fault, server_id: str) -> None:
        """The map alone would not end the failure of one that is stopped."""
        herald = Herald(self._outbox, tx, fault)
        if server_id in herald.heard.down.keys() - herald.heard.suspects:
            herald.released({server_id: 'moved'})
            ledger.add_notes(tx, fault, herald.notes)
