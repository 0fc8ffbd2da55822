"""A host's course around the work itself, and what cuts it short. No I/O."""

import uuid
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from typing import NamedTuple

from doctor.drivers.nova import ComputeService
from doctor.maintenance.rules import agreement
from doctor.maintenance.rules.session import OpenFault, Session, SessionState
from doctor.maintenance.rules.terms import Terms
from doctor.maintenance.rules.window import (
    BEFORE_THE_WORK,
    Heartbeat,
    Signal,
    State,
    Told,
    Window,
    Work,
)

_ASKED = (State.ASKING, State.MOVING, State.SUSPENDING)
_ENDINGS = {
    State.DONE: Signal.NEXT,
    State.CANCELLED: Signal.END_CANCELLED,
    State.FAILED: Signal.END_FAILED,
}


class CommandResult(NamedTuple):
    succeeded: bool
    detail: str
    has_ended: bool = True


def begun(window: Window, terms: Terms, now: datetime) -> Window:
    window = window.after(Signal.NEXT, 'its turn has come', now)
    latest_start = terms.reply_deadline(now)
    return replace(window, ends_at=terms.end_of_window(latest_start))


def interrupted(
    window: Window,
    session: Session,
    faults: Sequence[OpenFault],
    now: datetime,
) -> Window:
    """What time, faults and the session do to it. `faults` are its own."""
    if window.ends_at and now >= window.ends_at:
        window = replace(window, overdue=True)
    if session.forced:  # now, since what is left to do waits for Nova
        window = window.unsuspended()
    if window.state in BEFORE_THE_WORK:
        if session.state is SessionState.STOPPING:
            return window.stopping(State.CANCELLED, session.reason, now)
        for fault in faults:
            if fault.is_outage and fault.is_established:
                return window.failing(f'the host has fault {fault.id}', now)
        if session.is_paused and window.state in _ASKED:
            return replace(window, stale=True)
    elif session.cancelled_by and _can_be_cancelled(window, session.forced):
        return window.stopping(State.CANCELLED, session.reason, now)
    return window


def _can_be_cancelled(window: Window, forced: bool) -> bool:
    if forced:
        return window.state in (State.IN_MAINTENANCE, State.RETURNING)
    return window.awaits_the_administrator and not window.outlasts_cancel


def is_ready(window: Window, session: Session) -> bool:
    """For an administrator's work, and not about to be given back."""
    ends = session.cancelled_by and _can_be_cancelled(window, session.forced)
    return window.awaits_the_administrator and not ends


def suspending(window: Window, now: datetime) -> Window:
    staying = [move for move in window.moves.values() if move.is_here]
    why = f'{len(staying)} server(s) stay' if staying else 'the host is empty'
    return replace(
        window.after(Signal.NEXT, why, now),
        held_groups=agreement.groups_apart(staying),
        suspension=str(uuid.uuid4()),
    )


def in_maintenance(window: Window, work: Work, now: datetime) -> Window:
    residents = window.residents()
    parties = {
        id: replace(
            party, told=Told.IN_MAINTENANCE if id in residents else Told.OVER
        )
        for id, party in window.parties.items()
    }
    why = 'the command runs'
    if work is Work.MANUAL:
        why = 'waits for an administrator to do the work and say so'
    window = window.after(Signal.NEXT, why, now)
    return replace(window, parties=parties, work=work)


def after_the_command(
    window: Window, result: CommandResult, now: datetime
) -> Window:
    why = f'the command {result.detail}'
    if result.succeeded:
        return window.after(Signal.NEXT, why, now)
    return replace(
        window.waiting(f'waits for an administrator: {why}', now),
        work=Work.COMMAND_FAILED,
        outlasts_cancel=not result.has_ended,
    )


def returning(
    window: Window,
    service: ComputeService | None,
    faults: Sequence[OpenFault],
    grace: timedelta,
    now: datetime,
) -> Window:
    """Nova calls a dead host up for a minute, so only a heartbeat counts."""
    what = 'waits for a heartbeat of nova-compute'
    if service is None or service.forced_down:
        return window.waiting(f'{what}, which is gone or forced down', now)
    settings = repr((service.id, service.disabled, service.disabled_reason))
    seen, last = Heartbeat(service.updated_at, settings, now), window.heartbeat
    if last is None or last.settings != settings:
        return replace(window.waiting(what, now), heartbeat=seen)
    if seen.updated_at == last.updated_at or not service.up:
        return window
    is_reported = any(fault.is_silenced for fault in faults)
    if is_reported and not (window.back_at and now >= window.back_at + grace):
        window = window.waiting('waits for the monitors to see it back', now)
        return replace(window, heartbeat=seen, back_at=window.back_at or now)
    window = window.after(Signal.NEXT, 'nova-compute is up', now)
    return replace(window, alive_at=last.read_at)


def ended(window: Window, remark: str, now: datetime) -> Window:
    told = Told.OVER if window.outcome is State.DONE else Told.CANCELLED
    parties = {
        id: party if party.told is Told.OVER else replace(party, told=told)
        for id, party in window.parties.items()
    }
    why = '; '.join(filter(None, (window.verdict, remark)))
    return replace(
        window.after(_ENDINGS[window.outcome], why, now).unsuspended(),
        problem=None,
        parties=parties,
        held_groups=frozenset(),
    )
