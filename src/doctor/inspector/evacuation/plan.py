"""The next step of one evacuation, and whose turn it is. No I/O."""

import enum
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Final, NamedTuple

from doctor.drivers.nova.moves import Guest, Kind, Migration, Progress
from doctor.inspector.evacuation.record import Evacuation, Stage
from doctor.inspector.evacuation.rules import ENDS_AS, NEED_RESET, Rules
from doctor.inspector.recovery.server_plan import MOVES, TO_RESET, Step
from doctor.inventory.model import Server


class Call(enum.Enum):
    EVACUATE = enum.auto()
    STOP = enum.auto()


class Decision(NamedTuple):
    stage: Stage
    reason: str  # for its owner too, so it names no host
    step: Step | None = None  # where it leaves the server in its fault
    call: Call | None = None  # to be made once `stage` is committed


@dataclass(frozen=True)
class Situation:
    host: str
    now: datetime
    timeout: timedelta
    call_lifetime: timedelta


_MAX_TRIES: Final = 8

ACCEPTED: Final = Decision(Stage.ACCEPTED, 'Nova is rebuilding it')
_DELETED: Final = Decision(Stage.SKIPPED, 'it was deleted', Step.LEFT_ALONE)
_MOVED: Final = Decision(
    Stage.SKIPPED, 'somebody else has moved it', Step.LEFT_ALONE
)
_NOT_STOPPED: Final = Decision(
    Stage.FAILED,
    'it runs on another host, and Nova would not stop it',
    Step.EVACUATED,
)


def takes_a_place(own: Evacuation, timeout: timedelta, now: datetime) -> bool:
    """By the clock, as Nova may be unable to say that one is overdue."""
    is_moving = own.stage in (Stage.ASKED, Stage.ACCEPTED)
    return is_moving and now <= own.since + timeout


def choose(
    queued: Iterable[Evacuation], under_way: Sequence[Evacuation], limit: int
) -> list[Evacuation]:
    """Nova's scheduler would not see where a group's other member is going."""
    chosen: list[Evacuation] = []
    groups = {each.group_id for each in under_way}
    for each in sorted(queued, key=_turn):
        if len(under_way) + len(chosen) >= limit:
            break
        if each.group_id is None or each.group_id not in groups:
            groups.add(each.group_id)
            chosen.append(each)
    return chosen


def _turn(own: Evacuation) -> tuple[bool, int, datetime, str]:
    """A call may get lost once. One that keeps failing lets the others by."""
    return own.tries > 1, -own.rank, own.since, own.server_id


def start(
    own: Evacuation,
    step: Step,
    guest: Guest | None,
    migrations: Sequence[Migration],
    rules: Rules,
    situation: Situation,
) -> Decision:
    """For one that is queued. `step` is where its reset stands."""
    if guest is None:
        return _DELETED
    server = guest.server
    if server.host != situation.host:
        return _MOVED
    if step in TO_RESET:
        return Decision(Stage.QUEUED, 'it must first be reset')
    is_moving = (server.task or '').startswith(MOVES) or (
        # An evacuated server has no task for a moment before its host changes.
        migrations[:1]
        and migrations[0].kind is Kind.EVACUATION
        and migrations[0].progress is Progress.RUNNING
        and server.state != 'error'
    )
    if is_moving:
        if situation.now < own.since + situation.timeout:
            return Decision(
                Stage.QUEUED, 'it is in another move, which may fail'
            )
        return left(step, 'it is in another move, which does not end')
    by_doctor = server.state == 'error' and step is Step.RESET
    if why := rules.obstacle(guest, own.was if by_doctor else server.state):
        return left(step, why)
    if own.tries >= _MAX_TRIES:
        reason = f'Nova has taken none of {own.tries} calls'
        return left(step, reason)._replace(stage=Stage.FAILED)
    if server.state not in NEED_RESET:
        return Decision(Stage.ASKED, 'asking Nova', call=Call.EVACUATE)
    if step is Step.LEFT_ALONE:
        return left(step, f'it is {server.state}, and could not be reset')
    return Decision(Stage.QUEUED, 'it must first be reset', Step.DUE)


def tries_after(own: Evacuation, decision: Decision) -> int:
    if decision.call is Call.STOP and own.stage is not Stage.STOPPING:
        return 1
    if (own.stage, decision.stage) == (Stage.QUEUED, Stage.FAILED):
        return 0  # as if Nova had never been asked
    return own.tries + bool(decision.call)


def left(step: Step, reason: str) -> Decision:
    """It stays, and is dealt with like the servers that are not opted in."""
    due = Step.DUE if step is Step.UNTOUCHED else None
    return Decision(Stage.SKIPPED, reason, due)


def too_late(own: Evacuation, step: Step) -> Decision:
    """For one that is still queued when its fault is ending."""
    stranded = step is Step.UNTOUCHED and own.was == 'active'
    reason = 'the fault ended before its turn'
    return Decision(Stage.SKIPPED, reason, Step.STRANDED if stranded else None)


def follow(
    own: Evacuation,
    step: Step,
    migrations: Sequence[Migration],
    server: Server | None,
    situation: Situation,
) -> Decision | None:
    """None is to look again. `server` was read after `migrations`."""
    if server is None:
        return _DELETED
    may_land = situation.now < own.since + situation.call_lifetime
    if own.stage is Stage.STOPPING:
        if server.state != 'active' or server.task:
            return done(own)
        if may_land:
            return None
        return _stopping(own) if own.tries < _MAX_TRIES else _NOT_STOPPED
    record = record_of(own, migrations)
    if record is None:
        has_begun = (server.task or '').startswith('rebuild')
        if own.stage is Stage.ASKED and not (may_land or has_begun):
            return Decision(Stage.QUEUED, 'Nova shows no trace of the call')
    elif not server.task and (
        end := _ended(own, step, record, server, situation)
    ):
        return end
    elif own.stage is Stage.ASKED:
        return ACCEPTED
    if late := overdue(own, situation):
        return late
    if own.stage is Stage.OVERDUE and server.state == 'error':
        # Resetting it is how an operator gives up on a stuck one.
        return None if server.task else _failed(server, situation)
    return None


def overdue(own: Evacuation, situation: Situation) -> Decision | None:
    is_late = situation.now > own.since + situation.timeout
    if is_late and own.stage is not Stage.OVERDUE:
        seconds = situation.timeout.total_seconds()
        return Decision(
            Stage.OVERDUE, f'Nova has not finished in {seconds:g} s'
        )
    return None


def record_of(
    own: Evacuation, migrations: Sequence[Migration]
) -> Migration | None:
    """The oldest that is new, of a list that has the newest first."""
    new = (
        each
        for each in reversed(migrations)
        if each.kind is Kind.EVACUATION
        and each.id not in own.earlier_migrations
    )
    return next(new, None)


def done(own: Evacuation) -> Decision:
    runs = ENDS_AS[own.was] == 'active'
    reason = 'it runs' if runs else f'it was {own.was}, so it is stopped'
    return Decision(Stage.DONE, f'{reason} on another host', Step.EVACUATED)


def _ended(
    own: Evacuation,
    step: Step,
    record: Migration,
    server: Server,
    situation: Situation,
) -> Decision | None:
    if record.progress is Progress.RUNNING:
        return None
    if record.progress is Progress.FAILED or server.state == 'error':
        return _failed(server, situation)
    if server.host == situation.host:
        return None  # it is ACTIVE before its host changes
    # Nova starts only what was in error. Any other its owner has started.
    was_started = step is Step.RESET and server.state == 'active'
    if was_started and ENDS_AS[own.was] != 'active':
        return _stopping(own)
    return done(own)


def _stopping(own: Evacuation) -> Decision:
    return Decision(Stage.STOPPING, f'it was {own.was}', call=Call.STOP)


def _failed(server: Server, situation: Situation) -> Decision:
    if server.host != situation.host:
        return Decision(Stage.FAILED, 'Nova could not rebuild it', Step.FAILED)
    # Doctor's call has put it in error, so Doctor revives it.
    step = Step.RESET if server.state == 'error' else Step.DUE
    reason = 'Nova could not rebuild it, so it waits for its host'
    return Decision(Stage.FAILED, reason, step)
