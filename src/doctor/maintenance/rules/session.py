"""A session, and when it goes on, pauses and ends. No I/O."""

import enum
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Final, NamedTuple

from doctor.maintenance.rules.terms import Terms


class SessionState(enum.StrEnum):
    SCHEDULED = 'MAINTENANCE_SCHEDULED'
    RUNNING = 'MAINTENANCE'
    PAUSED = 'MAINTENANCE_PAUSED'
    STOPPING = 'MAINTENANCE_STOPPING'
    DONE = 'MAINTENANCE_DONE'
    FAILED = 'MAINTENANCE_FAILED'
    CANCELLED = 'MAINTENANCE_CANCELLED'


class Signal(enum.Enum):
    DUE = enum.auto()
    FAULT = enum.auto()
    FAULTS_OVER = enum.auto()
    STOP = enum.auto()
    ALL_DONE = enum.auto()
    SOME_FAILED = enum.auto()
    ALL_UNDONE = enum.auto()


_S = SessionState
TRANSITIONS: Final[Mapping[tuple[SessionState, Signal], SessionState]] = {
    (_S.SCHEDULED, Signal.DUE): _S.RUNNING,
    (_S.SCHEDULED, Signal.STOP): _S.STOPPING,
    (_S.RUNNING, Signal.FAULT): _S.PAUSED,
    (_S.RUNNING, Signal.STOP): _S.STOPPING,
    (_S.RUNNING, Signal.ALL_DONE): _S.DONE,
    (_S.RUNNING, Signal.SOME_FAILED): _S.FAILED,
    (_S.PAUSED, Signal.FAULTS_OVER): _S.RUNNING,
    (_S.PAUSED, Signal.STOP): _S.STOPPING,
    (_S.PAUSED, Signal.ALL_DONE): _S.DONE,
    (_S.PAUSED, Signal.SOME_FAILED): _S.FAILED,
    (_S.STOPPING, Signal.ALL_DONE): _S.DONE,  # the cancel came too late
    (_S.STOPPING, Signal.SOME_FAILED): _S.FAILED,
    (_S.STOPPING, Signal.ALL_UNDONE): _S.CANCELLED,
}
ENDED: Final = (_S.DONE, _S.FAILED, _S.CANCELLED)


class OpenFault(NamedTuple):
    """As much of it as maintenance cares about."""

    id: str
    subject: str
    host: str  # empty if it has none
    is_outage: bool  # of a whole host
    is_established: bool  # it is no mere suspicion, and owners were told
    is_silenced: bool


@dataclass(frozen=True)
class Session:
    id: str
    terms: Terms
    purpose: str  # for administrators only
    created_by: str
    created_at: datetime
    api_url: str  # where projects reply
    total: int  # hosts
    known_faults: Sequence[str]  # which do not pause it
    state: SessionState = SessionState.SCHEDULED
    reason: str = 'waits for its time'
    announced: bool = False
    started: int = 0
    done: int = 0
    failed: int = 0
    cancelled_by: str | None = None
    forced: bool = False  # the cancel waits for nothing
    ended_at: datetime | None = None

    @property
    def is_paused(self) -> bool:
        return self.state is SessionState.PAUSED

    @property
    def basis(self) -> tuple[object, ...]:
        """What the next step for a host is decided from."""
        return self.state, self.failed, self.cancelled_by, self.forced

    def after(self, signal: Signal, reason: str) -> 'Session':
        state = TRANSITIONS.get((self.state, signal))
        return replace(self, state=state, reason=reason) if state else self


def established_ids(faults: Sequence[OpenFault]) -> list[str]:
    return sorted(fault.id for fault in faults if fault.is_established)


def cancelled(session: Session, by: str, why: str, force: bool) -> Session:
    if session.cancelled_by and (session.forced or not force):
        return session
    how = 'cancels it by force' if force else 'cancels it'
    reason = f'{by} {how}: {why}' if why else f'{by} {how}'
    stopping = session.after(Signal.STOP, reason)
    return replace(stopping, reason=reason, cancelled_by=by, forced=force)


def resumed(session: Session, by: str, faults: Sequence[OpenFault]) -> Session:
    session = replace(session, known_faults=established_ids(faults))
    return session.after(
        Signal.FAULTS_OVER, f'{by} resumes it despite open faults'
    )


def steered(
    session: Session,
    under_way: int,
    faults: Sequence[OpenFault],
    now: datetime,
) -> Session:
    """The hosts by which `started` grows are to begin."""
    if now >= session.terms.begins_at:
        session = session.after(Signal.DUE, 'its time has come')
    if session.failed > session.terms.max_failures:
        why = f'{session.failed} host(s) could not be maintained'
        session = session.after(Signal.STOP, why)
    waiting = session.total - session.started
    if not under_way and (not waiting or session.state is _S.STOPPING):
        return replace(_ended(session), ended_at=now)
    new = [
        fault
        for fault in faults
        if fault.is_established and fault.id not in session.known_faults
    ]
    if new:
        why = f'paused for fault {new[0].id} of {new[0].subject}'
        return session.after(Signal.FAULT, why)
    session = session.after(
        Signal.FAULTS_OVER, 'the fault is over, so it goes on'
    )
    if session.state is not SessionState.RUNNING:
        return session
    free = session.terms.concurrency - under_way
    return replace(session, started=session.started + min(free, waiting))


def _ended(session: Session) -> Session:
    tally = f'{session.done} of {session.total} host(s) maintained'
    if session.done == session.total:
        return session.after(Signal.ALL_DONE, tally)
    if session.cancelled_by:
        return session.after(Signal.ALL_UNDONE, f'{session.reason}; {tally}')
    why = f'{tally}; {session.failed} could not be'
    return session.after(Signal.SOME_FAILED, why)
