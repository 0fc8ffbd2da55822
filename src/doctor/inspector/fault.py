"""A fault, and the states that it goes through."""

import enum
from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Final, NamedTuple


class State(enum.StrEnum):
    AWAITING_FENCE = 'awaiting_fence'
    FENCED = 'fenced'
    RECOVERING = 'recovering'
    RESTORING = 'restoring'
    CLEARED = 'cleared'


class Signal(enum.Enum):
    REPORTED_DOWN = enum.auto()
    PROVED_OFF = enum.auto()
    PROOF_VOIDED = enum.auto()
    SEEMS_BACK = enum.auto()
    IS_BACK = enum.auto()
    ENDED = enum.auto()


TRANSITIONS: Final[Mapping[tuple[State, Signal], State]] = {
    (State.AWAITING_FENCE, Signal.PROVED_OFF): State.FENCED,
    (State.AWAITING_FENCE, Signal.SEEMS_BACK): State.RECOVERING,
    (State.AWAITING_FENCE, Signal.IS_BACK): State.RESTORING,
    (State.FENCED, Signal.PROOF_VOIDED): State.AWAITING_FENCE,
    # No way from FENCED to RESTORING: first the proof must be void.
    (State.FENCED, Signal.SEEMS_BACK): State.RECOVERING,
    (State.RECOVERING, Signal.REPORTED_DOWN): State.AWAITING_FENCE,
    (State.RECOVERING, Signal.PROVED_OFF): State.FENCED,
    (State.RECOVERING, Signal.IS_BACK): State.RESTORING,
    **{(state, Signal.ENDED): State.CLEARED for state in State},
}

# Owners are told in these states.
DOWN: Final = (State.AWAITING_FENCE, State.FENCED)

_ON_ARRIVAL: Final = {
    State.AWAITING_FENCE: 'awaits a fence: Doctor changes nothing in Nova '
    'until the host is known to be off; `doctor fault confirm` vouches for it',
    State.FENCED: 'the host is known to be off',
    State.RECOVERING: 'waits for Nova to have a fresh heartbeat from the host',
    State.RESTORING: 'the host is back; Doctor is undoing what it did',
}


class ForceDown(enum.StrEnum):
    """Doctor's own part in Nova's forced-down flag."""

    NONE = 'none'
    ASKED = 'asked'  # an intent: the flag may be either way
    DONE = 'done'
    LIFTING = 'lifting'  # an intent too


class Note(NamedTuple):
    """One line of a fault's timeline."""

    at: datetime
    step: str
    detail: str
    server_id: str | None = None


@dataclass(frozen=True)
class Fault:
    id: str
    type: str
    host: str
    opened_at: datetime
    last_down_at: datetime  # when it was last reported or confirmed
    state: State = State.AWAITING_FENCE
    reason: str = _ON_ARRIVAL[State.AWAITING_FENCE]
    problem: str | None = None  # what keeps the next step from being taken
    closed_at: datetime | None = None
    reports: int = 0
    withdrawn: bool = False  # nobody says any longer that the host is down

    # The latest proof. It holds only in the state FENCED.
    fenced_at: datetime | None = None
    fenced_by: str | None = None
    vouched_at: datetime | None = None  # when it was last repeated
    alive_at: datetime | None = None  # no earlier proof counts
    # A proof that is doubted must outlast a heartbeat's interval. So must one
    # after which a write to Nova's record may have hidden a heartbeat.
    doubted: bool = False
    obscured_at: datetime | None = None

    force_down: ForceDown = ForceDown.NONE
    force_may_land_until: datetime | None = None  # a call had no answer
    surveyed: bool = False  # Nova's list was read under the latest proof

    # Nova's record of the service as last seen, and what that showed.
    service_updated_at: datetime | None = None
    service_settings: str | None = None
    heartbeat_at: datetime | None = None
    previous_heartbeat_at: datetime | None = None

    notes: tuple[Note, ...] = ()  # not yet stored

    def force_may_land(self, now: datetime) -> bool:
        until = self.force_may_land_until
        return until is not None and now < until

    def noting(self, at: datetime, step: str, detail: str) -> 'Fault':
        return replace(self, notes=(*self.notes, Note(at, step, detail)))

    def after(
        self, signal: Signal, at: datetime, step: str, detail: str
    ) -> 'Fault':
        """Late and repeated signals are normal, and change nothing."""
        state = TRANSITIONS.get((self.state, signal), self.state)
        if state is self.state:
            return self
        return replace(
            self.noting(at, step, detail),
            state=state,
            reason=_ON_ARRIVAL.get(state, detail),
            problem=None,
            closed_at=at if state is State.CLEARED else None,
        )
