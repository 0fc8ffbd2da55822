"""What is due for each server that Nova, not the map, has on a fenced host."""

from collections.abc import Collection, Mapping
from datetime import datetime
from typing import NamedTuple

from doctor.drivers.nova.moves import Guest
from doctor.inspector.evacuation.record import Evacuation
from doctor.inspector.evacuation.rules import ENDS_AS, Rules
from doctor.inspector.faults.fault import Fault, Note
from doctor.inspector.recovery.server_plan import Affected, Step, why_not_reset
from doctor.inventory.room import Group


class Survey(NamedTuple):
    steps: dict[str, Step]  # by server, where they are to change
    queued: list[Evacuation]


def of(
    fault: Fault,
    guests: Collection[Guest],
    groups: Collection[Group],
    known: Mapping[str, Affected],
    evacuations: Mapping[str, Evacuation],
    rules: Rules,
    now: datetime,
) -> Survey:
    """`known` and `evacuations` are left from an earlier proof or fault."""
    group_of = {id: group.id for group in groups for id in group.members}
    survey = Survey({}, [])
    for guest in guests:
        id, was = guest.server.id, guest.server.state
        record, earlier = known.get(id), evacuations.get(id)
        if earlier and not earlier.ended_untried:
            continue
        # One in error keeps its record, and its claim to be revived.
        keeps = record and (was == 'error' or record.step is Step.RESETTING)
        if record and keeps and record.step in (Step.RESET, Step.RESETTING):
            was = record.earlier_state or was
        if queues := rules.concerns(guest):
            rank, group = rules.rank(guest, was), group_of.get(id)
            survey.queued.append(
                Evacuation(fault.id, id, was, rank, group, now)
            )
        if not keeps and (queues or rules.may_reset):
            survey.steps[id] = Step.UNTOUCHED if queues else Step.DUE
    return survey


def as_dry_run(
    guests: Collection[Guest], rules: Rules, now: datetime
) -> list[Note]:
    """What would be done to the servers, in the order of evacuation."""
    notes = []
    for guest in sorted(guests, key=lambda g: -rules.rank(g, g.server.state)):
        server = guest.server
        why = rules.obstacle(guest, server.state)
        if why is None:
            detail = f'it is {server.state}, and ends {ENDS_AS[server.state]}'
            notes.append(Note(now, 'would_evacuate', detail, server.id))
        elif rules.may_reset and not why_not_reset(server):
            notes.append(Note(now, 'would_reset', why, server.id))
        else:
            notes.append(Note(now, 'would_leave', why, server.id))
    return notes
