"""The proof that a host is off, against the signs that it is not. No I/O.

News comes late and out of order, so each piece counts by its own time.
"""

from dataclasses import replace
from datetime import datetime, timedelta

from doctor.inspector.faults.fault import Fault, Signal, State


def given(
    fault: Fault, by: str, at: datetime, now: datetime, detail: str
) -> Fault:
    if fault.alive_at and fault.alive_at > at:
        refusal = f'the host has shown life since {by} fenced it'
        return fault.noting(now, 'proof_refused', refusal)
    if fault.state is State.FENCED:
        return replace(fault, vouched_at=latest(fault.vouched_at, at))
    return replace(
        fault.after(Signal.PROVED_OFF, now, 'fenced', detail),
        fenced_at=at,
        fenced_by=by,
        vouched_at=at,
        surveyed=False,
    )


def doubt(
    fault: Fault, heartbeat_interval: timedelta, now: datetime
) -> str | None:
    """Why a proof that holds may not be acted on yet."""
    if fault.fence.wanted == 'on':
        return 'the host is being powered on'
    unsure_at = latest(
        fault.fenced_at if fault.doubted else None, fault.obscured_at
    )
    if unsure_at and now < unsure_at + 1.5 * heartbeat_interval:
        return (
            'the host may have been alive a moment ago, so it must first miss '
            'a heartbeat'
        )
    return None


def is_vouched_against_life(fault: Fault) -> bool:
    """A rack is vouched for as a whole, and one of its hosts may well run."""
    at = fault.alive_at
    return fault.admitted and at is not None and at > fault.opened_at


def is_older_than(fault: Fault, moment: datetime) -> bool:
    since = fault.fenced_at if fault.state is State.FENCED else None
    return since is not None and since < moment


def shaken(
    fault: Fault, alive_at: datetime, now: datetime, detail: str, back: bool
) -> Fault:
    """Take in a sign of life. `back`: it suggests that the fault is over."""
    fault = replace(fault, alive_at=latest(fault.alive_at, alive_at))
    if not is_older_than(fault, alive_at):
        return fault
    if fault.vouched_at and fault.vouched_at >= alive_at:
        # Fenced again since, or else a monitor is repeating itself.
        return replace(
            fault, fenced_at=fault.vouched_at, doubted=True, surveyed=False
        )
    if back:
        return fault.after(Signal.SEEMS_BACK, now, 'recovering', detail)
    return fault.after(Signal.PROOF_VOIDED, now, 'proof_void', detail)


def latest(*moments: datetime | None) -> datetime | None:
    return max(filter(None, moments), default=None)
