"""A fault, and the states that it goes through."""

import enum
from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any, Final, Literal, NamedTuple

import pydantic

from doctor.inventory.subjects import Response, Rule, Scope, Status, Subject


class State(enum.StrEnum):
    SILENCED = 'silenced'
    SUSPECTED = 'suspected'
    OPEN = 'open'  # what AWAITING_FENCE is to a host, for all else
    AWAITING_FENCE = 'awaiting_fence'
    FENCED = 'fenced'
    RECOVERING = 'recovering'
    RESTORING = 'restoring'
    CLEARED = 'cleared'


class Signal(enum.Enum):
    UNSILENCED = enum.auto()
    SUSPECTED = enum.auto()
    REPORTED_DOWN = enum.auto()
    PROVED_OFF = enum.auto()
    PROOF_VOIDED = enum.auto()
    SEEMS_BACK = enum.auto()
    IS_BACK = enum.auto()
    ENDED = enum.auto()


TRANSITIONS: Final[Mapping[tuple[State, Signal], State]] = {
    (State.SILENCED, Signal.UNSILENCED): State.SUSPECTED,
    (State.SILENCED, Signal.PROVED_OFF): State.FENCED,
    (State.SUSPECTED, Signal.REPORTED_DOWN): State.AWAITING_FENCE,
    (State.SUSPECTED, Signal.PROVED_OFF): State.FENCED,
    (State.SUSPECTED, Signal.SEEMS_BACK): State.RECOVERING,
    (State.OPEN, Signal.SEEMS_BACK): State.RECOVERING,
    (State.AWAITING_FENCE, Signal.PROVED_OFF): State.FENCED,
    (State.AWAITING_FENCE, Signal.SEEMS_BACK): State.RECOVERING,
    (State.AWAITING_FENCE, Signal.IS_BACK): State.RESTORING,
    (State.FENCED, Signal.PROOF_VOIDED): State.AWAITING_FENCE,
    # No way from FENCED to RESTORING: first the proof must be void.
    (State.FENCED, Signal.SEEMS_BACK): State.RECOVERING,
    (State.RECOVERING, Signal.SUSPECTED): State.SUSPECTED,
    (State.RECOVERING, Signal.REPORTED_DOWN): State.AWAITING_FENCE,
    (State.RECOVERING, Signal.PROVED_OFF): State.FENCED,
    (State.RECOVERING, Signal.IS_BACK): State.RESTORING,
    **{(state, Signal.ENDED): State.CLEARED for state in State},
}

# Owners are told in these states.
DOWN: Final = (State.OPEN, State.AWAITING_FENCE, State.FENCED)

REASONS: Final = {
    State.SILENCED: 'a silence covers it: nobody is told, and nothing is done',
    State.SUSPECTED: 'too few witnesses say that it is down; nothing is done',
    State.OPEN: 'waits for its witnesses to say that it is over',
    State.AWAITING_FENCE: 'awaits a fence: Doctor changes nothing in Nova '
    'until the host is known to be off; `doctor fault confirm` vouches for it',
    State.FENCED: 'the host is known to be off',
    State.RECOVERING: 'waits for Nova to have a fresh heartbeat from the '
    'host, and for the quiet period',
    State.RESTORING: 'the host is back; Doctor is undoing what it did',
}


class ForceDown(enum.StrEnum):
    """Doctor's own part in Nova's forced-down flag."""

    NONE = 'none'
    ASKED = 'asked'  # an intent: the flag may be either way
    DONE = 'done'
    LIFTING = 'lifting'  # an intent too


class Disabling(enum.StrEnum):
    """Doctor's own part in keeping new servers off a degraded host."""

    NONE = 'none'
    FOUND = 'found'  # it was disabled already
    ASKED = 'asked'  # an intent
    DONE = 'done'
    OVERRULED = 'overruled'  # an operator has decided since


class Fence(pydantic.BaseModel, frozen=True):
    """Doctor's dealings with the host's BMC."""

    read_off: bool = False  # at the last reading that was on or off
    silent: bool = False  # at the last reading
    reads_on: bool = False  # likewise; it is only shown
    powered_on_at: datetime | None = None
    corroborated_at: datetime | None = None  # since when the evidence suffices
    would_cut: bool = False  # in a dry run
    # The attempt to switch the power.
    wanted: Literal['off', 'on'] | None = None
    begun_at: datetime | None = None
    commanded_at: datetime | None = None  # an intent
    refusal: str | None = None
    given_up: bool = False


NO_FENCE: Final = Fence()


class Note(NamedTuple):
    """One line of a fault's timeline."""

    at: datetime
    step: str
    detail: str
    server_id: str | None = None


@dataclass(frozen=True)
class Fault:
    id: str
    key: str  # no two open faults have the same; an outage's is its host
    type: str
    rule: Rule
    subject: Subject
    opened_at: datetime
    last_down_at: datetime  # when it was last reported or confirmed
    state: State
    reason: str
    problem: str | None = None  # what keeps the next step from being taken
    closed_at: datetime | None = None
    reports: int = 0
    withdrawn: bool = False  # nobody says any longer that it is down
    established: bool = False  # it has been more than a suspicion
    quiet_until: datetime | None = None  # it does not end sooner
    disabling: Disabling = Disabling.NONE

    # The fault of a domain, which covers this one of a host.
    part_of: str | None = None
    folded_late: bool = False  # its owners know it under its own id

    # The latest proof. It holds only in the state FENCED.
    fenced_at: datetime | None = None
    fenced_by: str | None = None
    vouched_at: datetime | None = None  # when it was last repeated
    alive_at: datetime | None = None  # no earlier proof counts
    # A proof that is doubted must outlast a heartbeat's interval. So must one
    # after which a write to Nova's record may have hidden a heartbeat.
    doubted: bool = False
    obscured_at: datetime | None = None

    fence: Fence = NO_FENCE
    admitted: bool = False  # by an operator, past the brake
    rehearsed: bool = False  # a dry run has recorded what it would do
    taken_back: bool = False  # an operator has allowed its return
    refenced: int = 0  # how often it ran again, and then was off again
    quarantined: bool = False  # it was dealt with for failing too often

    force_down: ForceDown = ForceDown.NONE
    force_may_land_until: datetime | None = None  # a call had no answer
    surveyed: bool = False  # Nova's list was read under the latest proof

    # Nova's record of the service as last seen, and what that showed.
    service_updated_at: datetime | None = None
    service_settings: str | None = None
    heartbeat_at: datetime | None = None
    previous_heartbeat_at: datetime | None = None

    notes: tuple[Note, ...] = ()  # not yet stored

    @property
    def host(self) -> str:
        return self.subject.host

    @property
    def scope(self) -> Scope:
        return self.rule.scope

    @property
    def fails(self) -> bool:
        """Whether it concerns owners, and not the administrators alone."""
        return self.rule.response is Response.FAIL

    @property
    def held_by(self) -> tuple[Status, ...]:
        """What a witness must say to keep it open."""
        return ('down',) if self.established else ('down', 'suspected')

    @property
    def told_as(self) -> str:
        """The id that its events carry."""
        return self.id if self.folded_late else self.part_of or self.id

    @property
    def has_disabled(self) -> bool:
        return self.disabling in (Disabling.ASKED, Disabling.DONE)

    def is_quiet(self, now: datetime) -> bool:
        return self.quiet_until is None or self.quiet_until <= now

    def force_may_land(self, now: datetime) -> bool:
        until = self.force_may_land_until
        return until is not None and now < until

    def with_fence(self, **changes: Any) -> 'Fault':
        return replace(self, fence=self.fence.model_copy(update=changes))

    def noting(self, at: datetime, step: str, detail: str) -> 'Fault':
        return replace(self, notes=(*self.notes, Note(at, step, detail)))

    def after(
        self, signal: Signal, at: datetime, step: str, detail: str
    ) -> 'Fault':
        """Late and repeated signals are normal, and change nothing."""
        state = TRANSITIONS.get((self.state, signal), self.state)
        if state is self.state:
            return self
        return self.noting(at, step, detail).arriving(state, at, detail)

    def arriving(self, state: State, at: datetime, detail: str) -> 'Fault':
        if state is State.AWAITING_FENCE and not self.rule.is_outage:
            state = State.OPEN
        reason = REASONS.get(state, detail)
        if state is State.RECOVERING and self.fenced_at is None:
            reason = 'seems over, and must stay so for the quiet period'
        return replace(
            self,
            state=state,
            reason=reason,
            problem=None,
            established=self.established or state in DOWN,
            closed_at=at if state is State.CLEARED else None,
        )
