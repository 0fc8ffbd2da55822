"""One server's way off a host. No I/O."""

import enum
import itertools
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Final, NamedTuple

from doctor.drivers.nova.moves import Kind, Migration, Progress
from doctor.inventory.model import Server
from doctor.maintenance.rules.terms import Action

MAX_CALLS = 3

_KINDS: Final = {Action.LIVE_MIGRATE: Kind.LIVE, Action.MIGRATE: Kind.COLD}
# The states in which Nova accepts each move.
_MOVABLE: Final = {
    Action.LIVE_MIGRATE: ('active', 'paused'),
    Action.MIGRATE: ('active', 'stopped'),
}
_OFF: Final = ('stopped', 'suspended', 'shelved')
_UNSETTLED: Final = ('building', 'resized')


class Step(enum.StrEnum):
    WAITING = 'waiting'
    MOVING = 'moving'  # an intent
    TO_CONFIRM = 'to_confirm'
    CONFIRMING = 'confirming'  # an intent
    MOVED = 'moved'
    GONE = 'gone'  # deleted, or moved by somebody else
    LEFT = 'left'
    FAILED = 'failed'


class Patience(NamedTuple):
    for_a_call: timedelta  # after which an unanswered one cannot take effect
    for_a_move: timedelta


@dataclass(frozen=True)
class Move:
    id: str
    name: str
    project_id: str
    group: str | None = None
    apart: bool = False  # its group is one of anti-affinity
    action: Action | None = None  # that was agreed
    instead: Action | None = None  # for as long as the server's state lasts
    step: Step = Step.WAITING
    reason: str = ''  # it can name hosts
    since: datetime | None = None
    calls: int = 0
    earlier_record: str | None = None  # Nova's newest before the call

    @property
    def taken(self) -> Action | None:
        return self.instead or self.action

    @property
    def is_in_flight(self) -> bool:
        return self.step in (Step.MOVING, Step.TO_CONFIRM, Step.CONFIRMING)

    @property
    def is_here(self) -> bool:
        return self.step not in (Step.MOVED, Step.GONE)

    def to(self, step: Step, reason: str, now: datetime) -> 'Move':
        if (step, reason) == (self.step, self.reason):
            return self
        return replace(self, step=step, reason=reason, since=now)

    def has_waited(self, limit: timedelta, now: datetime) -> bool:
        return self.since is not None and now >= self.since + limit


def is_busy(server: Server) -> bool:
    return bool(server.task) or server.state in _UNSETTLED


def prepared(
    move: Move,
    server: Server,
    allowed: Collection[Action],
    patience: Patience,
    now: datetime,
) -> Move:
    """Of a server that waits on the host. With no reason, it can move now."""
    if move.action is Action.LEAVE_IN_PLACE:
        return move.to(Step.LEFT, 'it stays on the host', now)
    if move.action is Action.OWN_ACTION:
        return _waiting(move, 'its project to take it away', patience, now)
    if is_busy(server):
        return _waiting(move, 'other work on it to end', patience, now)
    for action in _in_place_of(move.action, server.state):
        if action in allowed:
            instead = None if action is move.action else action
            move = replace(move, instead=instead)
            if action is Action.LEAVE_IN_PLACE:
                return move.to(Step.LEFT, 'it is off, so it stays', now)
            return move.to(Step.WAITING, '', now)
    why = f'no allowed action can move a server that is {server.state}'
    return move.to(Step.FAILED, why, now)


def may_stay(move: Move | None, server: Server) -> bool:
    """One that was left for being off must still be so."""
    if move is None or move.step is not Step.LEFT:
        return False
    return not move.instead or (server.state in _OFF and not server.task)


def _in_place_of(action: Action | None, state: str) -> list[Action]:
    """Another than was chosen only if the guest loses nothing by it."""
    possible = [each for each in _MOVABLE if state in _MOVABLE[each]]
    if action in possible:
        return [action]
    return [*possible, Action.LEAVE_IN_PLACE] if state in _OFF else possible


def _waiting(move: Move, what: str, patience: Patience, now: datetime) -> Move:
    move = move.to(Step.WAITING, f'waits for {what}', now)
    if move.has_waited(patience.for_a_move, now):
        return move.to(Step.FAILED, f'waited too long for {what}', now)
    return move


def calling(move: Move, records: Sequence[Migration], now: datetime) -> Move:
    """The intent to start the move. `records` are Nova's so far."""
    earlier = records[0].id if records else None
    move = replace(move, calls=move.calls + 1, earlier_record=earlier)
    return move.to(Step.MOVING, f'asking Nova for {move.taken}', now)


def confirming(move: Move, now: datetime) -> Move:
    move = replace(move, calls=move.calls + 1)
    return move.to(Step.CONFIRMING, 'confirming its migration', now)


def without_effect(move: Move, why: str, now: datetime) -> Move:
    """Its latest call is known to have had no effect."""
    if move.calls >= MAX_CALLS:
        return move.to(Step.FAILED, why, now)
    back = Step.WAITING if move.step is Step.MOVING else Step.TO_CONFIRM
    return move.to(back, why, now)


def own_record(move: Move, records: Sequence[Migration]) -> Migration | None:
    """`records` are newest first."""
    newer = itertools.takewhile(lambda r: r.id != move.earlier_record, records)
    kind = _KINDS[move.taken] if move.taken else None
    return next((r for r in reversed(list(newer)) if r.kind is kind), None)


def followed(
    move: Move,
    record: Migration | None,
    server: Server | None,
    host: str,
    patience: Patience,
    now: datetime,
) -> Move:
    """Of a move in flight. `server` was read after `record`."""
    if server is None:
        return move.to(Step.GONE, 'it was deleted', now)
    progress = record.progress if record else None
    if record and progress is Progress.FAILED:
        return move.to(Step.FAILED, f'its {record.kind} failed', now)
    if progress is Progress.SUCCEEDED and not is_busy(server):
        if server.host == host or server.state == 'error':
            why = f'it is {server.state} on {server.host} after its move'
            return move.to(Step.FAILED, why, now)
        return move.to(Step.MOVED, f'it has moved to {server.host}', now)
    to_confirm = progress is Progress.TO_CONFIRM and server.state == 'resized'
    if to_confirm and not server.task and move.step is Step.MOVING:
        move = replace(move, calls=0)
        return move.to(Step.TO_CONFIRM, f'it has reached {server.host}', now)
    # A move that Nova has accepted shows at once, as the server's task.
    no_trace = (record is None and not server.task) or (
        to_confirm and move.step is Step.CONFIRMING
    )
    if no_trace and move.has_waited(patience.for_a_call, now):
        return without_effect(move, 'the call never reached Nova', now)
    if move.has_waited(patience.for_a_move, now):
        why = 'its move is taking too long, and is left to Nova'
        return move.to(Step.FAILED, why, now)
    return move
