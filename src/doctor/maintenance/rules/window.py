"""One host's part in a session, and the states that it goes through."""

import enum
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from typing import Final

from doctor.maintenance.rules.move import Move


class State(enum.StrEnum):
    PENDING = 'pending'
    DISABLING = 'disabling'
    SURVEYING = 'surveying'
    ASKING = 'asking'
    MOVING = 'moving'
    SUSPENDING = 'suspending'
    IN_MAINTENANCE = 'in_maintenance'
    RETURNING = 'returning'
    STOPPING = 'stopping'
    ENABLING = 'enabling'
    DONE = 'done'
    CANCELLED = 'cancelled'
    FAILED = 'failed'


class Signal(enum.Enum):
    NEXT = enum.auto()
    CHANGED = enum.auto()  # what the projects were asked about is out of date
    STOP = enum.auto()
    END_CANCELLED = enum.auto()
    END_FAILED = enum.auto()


TRANSITIONS: Final[Mapping[tuple[State, Signal], State]] = {
    (State.PENDING, Signal.NEXT): State.DISABLING,
    (State.PENDING, Signal.STOP): State.CANCELLED,
    (State.DISABLING, Signal.NEXT): State.SURVEYING,
    (State.DISABLING, Signal.STOP): State.STOPPING,
    (State.SURVEYING, Signal.NEXT): State.ASKING,
    (State.SURVEYING, Signal.CHANGED): State.DISABLING,
    (State.SURVEYING, Signal.STOP): State.STOPPING,
    (State.ASKING, Signal.NEXT): State.MOVING,
    (State.ASKING, Signal.CHANGED): State.DISABLING,
    (State.ASKING, Signal.STOP): State.STOPPING,
    (State.MOVING, Signal.NEXT): State.SUSPENDING,
    (State.MOVING, Signal.CHANGED): State.DISABLING,
    (State.MOVING, Signal.STOP): State.STOPPING,
    (State.SUSPENDING, Signal.NEXT): State.IN_MAINTENANCE,
    (State.SUSPENDING, Signal.CHANGED): State.DISABLING,
    (State.SUSPENDING, Signal.STOP): State.STOPPING,
    (State.IN_MAINTENANCE, Signal.NEXT): State.RETURNING,
    # The host may be off by now, so it must be seen to return all the same.
    (State.IN_MAINTENANCE, Signal.STOP): State.RETURNING,
    (State.RETURNING, Signal.NEXT): State.ENABLING,
    (State.RETURNING, Signal.STOP): State.ENABLING,
    (State.STOPPING, Signal.NEXT): State.ENABLING,
    (State.ENABLING, Signal.NEXT): State.DONE,
    (State.ENABLING, Signal.END_CANCELLED): State.CANCELLED,
    (State.ENABLING, Signal.END_FAILED): State.FAILED,
}
BEFORE_THE_WORK: Final = tuple(
    state for (state, _), to in TRANSITIONS.items() if to is State.STOPPING
)
ENDED: Final = (State.DONE, State.CANCELLED, State.FAILED)
UNDER_WAY: Final = tuple(s for s in State if s not in (State.PENDING, *ENDED))


class Told(enum.StrEnum):
    """The `state` in a project's events."""

    ANNOUNCED = 'MAINTENANCE'
    PLANNED = 'PLANNED_MAINTENANCE'
    ACTION_DONE = 'INSTANCE_ACTION_DONE'
    IN_MAINTENANCE = 'IN_MAINTENANCE'
    OVER = 'MAINTENANCE_COMPLETE'
    CANCELLED = 'MAINTENANCE_CANCELLED'


class Answer(enum.StrEnum):
    AGREED = 'agreed'
    REFUSED = 'refused'


class Disabling(enum.StrEnum):
    """Doctor's own part in keeping new servers off the host."""

    NONE = 'none'
    FOUND = 'found'  # it was disabled already
    DONE = 'done'


class Work(enum.StrEnum):
    MANUAL = 'manual'
    COMMAND = 'command'  # an intent
    COMMAND_FAILED = 'command_failed'  # or how it ended is unknown


@dataclass(frozen=True)
class Party:
    """A project that has, or had, servers on the host."""

    mandatory: bool
    round: int  # in which it was last asked
    told: Told = Told.PLANNED
    answer: Answer | None = None
    remark: str = ''


@dataclass(frozen=True)
class Heartbeat:
    """Nova's record of the service. A change of settings moves it too."""

    updated_at: datetime | None
    settings: str
    read_at: datetime


@dataclass(frozen=True)
class Window:
    id: str  # projects see it in place of the host
    session_id: str
    position: int
    host: str
    state: State = State.PENDING
    reason: str = 'waits for its turn'
    version: int = 0
    since: datetime | None = None  # the reason has been this one
    problem: str | None = None  # what keeps the next step from being taken
    outcome: State = State.DONE  # in which it is going to end
    verdict: str = ''  # why, unless it is DONE
    agreed_at: datetime | None = None  # first; its duration runs from then
    ends_at: datetime | None = None
    overdue: bool = False

    disabling: Disabling = Disabling.NONE
    disabled_at: datetime | None = None
    called_at: datetime | None = None  # a write to the service has no answer

    wanted_groups: frozenset[str] = frozenset()
    held_groups: frozenset[str] = frozenset()  # no other host may have them

    round: int = 0
    reply_at: datetime | None = None
    actions_at: datetime | None = None
    stale: bool = False  # the projects must be asked again
    has_room: bool = False
    parties: Mapping[str, Party] = field(default_factory=dict)
    moves: Mapping[str, Move] = field(default_factory=dict)

    suspension: str | None = None  # asked of the inspector under this id
    suspended: bool = False
    work: Work | None = None
    outlasts_cancel: bool = False  # its command is lost, and may still run
    heartbeat: Heartbeat | None = None
    back_at: datetime | None = None
    alive_at: datetime | None = None  # the host has had a heartbeat since

    @property
    def in_flight(self) -> list[Move]:
        return [move for move in self.moves.values() if move.is_in_flight]

    @property
    def awaits_the_administrator(self) -> bool:
        in_maintenance = self.state is State.IN_MAINTENANCE
        return in_maintenance and self.work is not Work.COMMAND

    def residents(self) -> set[str]:
        """The projects that still have servers here."""
        return {m.project_id for m in self.moves.values() if m.is_here}

    def with_moves(self, *moves: Move) -> 'Window':
        return replace(self, moves={**self.moves, **{m.id: m for m in moves}})

    def after(self, signal: Signal, reason: str, now: datetime) -> 'Window':
        state = TRANSITIONS[self.state, signal]
        return replace(self, state=state, reason=reason, since=now)

    def waiting(self, reason: str, now: datetime) -> 'Window':
        if reason == self.reason:
            return self
        return replace(self, reason=reason, since=now)

    def waiting_for(
        self, what: str, limit: timedelta, now: datetime
    ) -> 'Window':
        waiting = self.waiting(f'waits for {what}', now)
        if waiting.since and now >= waiting.since + limit:
            return self.failing(f'waited too long for {what}', now)
        return waiting

    def failing(self, why: str, now: datetime) -> 'Window':
        return self.stopping(State.FAILED, why, now)

    def stopping(self, outcome: State, why: str, now: datetime) -> 'Window':
        stopping = self.after(Signal.STOP, why, now)
        if stopping.state is State.STOPPING:  # no work will take it down
            stopping = stopping.unsuspended()
        return replace(stopping, outcome=outcome, verdict=why)

    def unsuspended(self) -> 'Window':
        return replace(self, suspension=None, suspended=False)

    def starting_over(self, why: str, now: datetime) -> 'Window':
        # No host waits for a group while it holds one, so none deadlock.
        return replace(
            self.after(Signal.CHANGED, why, now).unsuspended(),
            held_groups=frozenset(),
            stale=False,
            has_room=False,
        )
