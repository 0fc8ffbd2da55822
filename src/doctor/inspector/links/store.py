"""Writing the ports of faults, their marks, and lines of the timeline."""

from collections.abc import Collection, Sequence

from doctor.core import clock
from doctor.core.database import Transaction, in_chunks
from doctor.inspector import queries
from doctor.inspector.faults import store as fault_store
from doctor.inspector.faults.fault import Note
from doctor.inspector.links.covering import Cover
from doctor.inspector.links.mark_plan import Mark
from doctor.inspector.links.tables import covers, marks

# Several replicas can hear reports, but one does all else about ports.
LEASE = 'ports'


def save_covers(
    tx: Transaction, changed: Sequence[Cover], stored: Collection[str]
) -> None:
    """They are of one fault, which has rows for the ports in `stored`."""
    for some in in_chunks([c.port_id for c in changed if c.port_id in stored]):
        own = covers.delete().filter_by(fault_id=changed[0].fault_id)
        tx.execute(own.where(covers.c.port_id.in_(some)))
    tx.insert(covers, [vars(cover) for cover in changed])


def swap_mark(tx: Transaction, old: Mark | None, new: Mark | None) -> bool:
    """False if somebody else has written it since `old` was read."""
    if old:
        as_read = marks.delete().filter_by(
            port_id=old.port_id, changed_at=old.changed_at, state=old.state
        )
        if not tx.changes(as_read):
            return False
    if new and tx.execute(marks.select().filter_by(port_id=new.port_id)).all():
        return False
    tx.insert(marks, [vars(new)] if new else [])
    return True


def put_mark(tx: Transaction, mark: Mark) -> None:
    tx.execute(marks.delete().filter_by(port_id=mark.port_id))
    tx.insert(marks, [vars(mark)])


def note(tx: Transaction, fault_id: str, step: str, detail: str) -> None:
    """The fault may be over: its ports are restored afterwards."""
    if fault := queries.fault(tx.connection, fault_id):
        fault_store.add_notes(tx, fault, [Note(clock.now(), step, detail)])


def note_trouble(tx: Transaction, fault_id: str, problem: str) -> None:
    """Once, until some other step about its ports has been noted."""
    steps = [
        note.step
        for note in queries.notes(tx.connection, fault_id)
        if note.step.startswith(('ports_', 'neutron_'))
    ]
    if steps[-1:] != ['neutron_error']:
        note(tx, fault_id, 'neutron_error', problem)
