"""Writing faults. Every change starts by locking the fault's row."""

import logging
from collections.abc import Callable, Collection, Iterable
from dataclasses import replace
from typing import Any

import sqlalchemy as sa

from doctor.core.bus import Outbox
from doctor.core.database import Transaction
from doctor.inspector import queries
from doctor.inspector.faults import milestones
from doctor.inspector.faults.fault import Fault, Note, State
from doctor.inspector.recovery.server_plan import Affected
from doctor.inspector.tables import fault_servers, faults, timeline
from doctor.inspector.telling.publisher import Publisher

LOG = logging.getLogger(__name__)

# A write, because on Galera FOR UPDATE does not reach the other nodes.
_LOCK = (
    faults.update()
    .where(faults.c.open_key == sa.bindparam('locked_key'))
    .values(version=faults.c.version + 1)
)
_SAVE = faults.update().where(faults.c.id == sa.bindparam('saved_id'))


class FaultMovedOnError(Exception):
    """The fault is no longer as it was when a step was decided."""


class FaultStore:
    def __init__(self, outbox: Outbox) -> None:
        self._outbox = outbox

    def change(
        self, tx: Transaction, fault: Fault, how: Callable[[Fault], Fault]
    ) -> Fault:
        """Apply `how` to the fault as it now stands, if it is still open."""
        current = lock(tx, fault.key)
        if current is None or current.id != fault.id:
            raise FaultMovedOnError(fault.id)
        changed = how(current)
        return current if changed == current else self.save(tx, changed)

    def save(
        self, tx: Transaction, fault: Fault, still_down: Collection[str] = ()
    ) -> Fault:
        """Store a locked fault. If it has ended, tell those who heard of it.

        A new fault has taken over the servers in `still_down`.
        """
        tx.changes(_SAVE, saved_id=fault.id, **_columns(fault))
        add_notes(tx, fault, fault.notes)
        if fault.state is State.CLEARED:
            Publisher(self._outbox, tx, fault).ended(still_down)
        return replace(fault, notes=())


def lease_name(host: str) -> str:
    """Its holder takes the steps of the host's outage."""
    return f'host:{host}'


def lock(tx: Transaction, key: str) -> Fault | None:
    """The open fault with this key, held until the transaction ends."""
    if tx.changes(_LOCK, locked_key=key):
        return queries.open_fault(tx.connection, key)
    return None


def require_unchanged(tx: Transaction, fault: Fault) -> Fault:
    """Lock the fault, provided that it has the same state and proof."""
    current = lock(tx, fault.key)
    if current is None or _basis(current) != _basis(fault):
        raise FaultMovedOnError(fault.id)
    return current


def insert(tx: Transaction, fault: Fault) -> None:
    tx.insert(faults, [_columns(fault) | {'version': 0}])
    add_notes(tx, fault, fault.notes)


def add_notes(tx: Transaction, fault: Fault, notes: Collection[Note]) -> None:
    if notes:
        tx.insert(
            timeline, [n._asdict() | {'fault_id': fault.id} for n in notes]
        )
        tx.after_commit(lambda: _log(fault, notes))
        tx.after_commit(lambda: milestones.record(fault, notes))


def add_servers(
    tx: Transaction, fault: Fault, records: Iterable[Affected]
) -> None:
    tx.insert(
        fault_servers, [vars(r) | {'fault_id': fault.id} for r in records]
    )


def update_servers(
    tx: Transaction, fault: Fault, ids: Collection[str], **values: Any
) -> None:
    if ids:
        chosen = fault_servers.update().where(
            fault_servers.c.fault_id == fault.id,
            fault_servers.c.server_id.in_(ids),
        )
        tx.execute(chosen.values(values))


def _basis(fault: Fault) -> tuple[object, ...]:
    return fault.id, fault.state, fault.fenced_at


def _columns(fault: Fault) -> dict[str, Any]:
    columns = {k: v for k, v in vars(fault).items() if k != 'notes'}
    return columns | {
        'host': fault.host,
        'scope': fault.scope,
        'open_key': None if fault.state is State.CLEARED else fault.key,
    }


def _log(fault: Fault, notes: Iterable[Note]) -> None:
    lines = (
        f'{n.step} {n.server_id or fault.subject}: {n.detail}' for n in notes
    )
    # On one line, whatever a monitor wrote, or grep would miss the rest.
    LOG.info('Fault %s: %s', fault.id, ' '.join(' | '.join(lines).split()))
