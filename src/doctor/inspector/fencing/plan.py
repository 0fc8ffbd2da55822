"""What a BMC's answer means for a fault, and what to ask of it next. No I/O.

A command proves nothing, whatever its answer. Only a reading does.
"""

from dataclasses import replace
from datetime import datetime, timedelta
from typing import NamedTuple

from doctor.drivers.bmc import Power
from doctor.inspector.faults import proof
from doctor.inspector.faults.fault import Fault, Fence, State
from doctor.inspector.fencing import case as cases
from doctor.inspector.fencing.case import Case, Rules

BY_BMC = 'its BMC'
# Timeline steps that need a person, so administrators are told.
FENCE_FAILED, POWER_ON_FAILED = 'fence_failed', 'power_on_failed'


class Observation(NamedTuple):
    at: datetime  # when the BMC was asked
    call_lifetime: timedelta
    power: Power = Power.UNKNOWN
    silence: str | None = None  # why there was no answer
    mismatch: str | None = None  # why it may be another machine's


class Decision(NamedTuple):
    fault: Fault
    command: Power | None = None  # to be sent once `fault` is committed


def is_watched(fault: Fault) -> bool:
    """Whether the BMC is to be read."""
    if fault.state is State.FENCED or fault.fence.wanted:
        return True
    unheeded = fault.state in (State.SILENCED, State.RESTORING)
    return not (unheeded or fault.withdrawn)


def may_cut(fault: Fault) -> bool:
    return fault.state is State.AWAITING_FENCE


def step(
    fault: Fault, seen: Observation, case: Case, rules: Rules, now: datetime
) -> Decision:
    if not is_watched(fault):
        return Decision(fault)
    reads_on = seen.power is Power.ON and not seen.mismatch
    fault = fault.with_fence(silent=bool(seen.silence), reads_on=reads_on)
    if seen.power is Power.OFF and not seen.mismatch:
        fault = _read_off(fault, seen.at, rules, now)
    elif reads_on:
        fault = _read_on(fault, seen.at, now)
    if fault.fence.wanted == 'on':
        return _power_on(fault, seen, rules, now)
    if not may_cut(fault):
        return Decision(_without_case(fault, seen, rules, now))
    return _power_off(fault, seen, case, rules, now)


def power_on_asked(fault: Fault, by: str, why: str, now: datetime) -> Fault:
    """From now on the host may be running, so the proof is void first."""
    detail = f'{by} asks to power it on: {why}'
    fault = replace(fault, doubted=True).noting(now, 'power_on_asked', detail)
    fault = proof.shaken(fault, now, now, 'it is to be powered on', back=False)
    fence = Fence(wanted='on', begun_at=now)
    return replace(fault, fence=fence, reason='powering the host on')


def _read_off(
    fault: Fault, at: datetime, rules: Rules, now: datetime
) -> Fault:
    if fault.fence.wanted == 'on':
        return fault
    # Heartbeats from a host that is "off" would show the BMC to be another's.
    if cases.has_shown_life(fault, at - 1.5 * rules.heartbeat_interval):
        return fault.with_fence(read_off=True)
    fault = replace(fault, fence=Fence(read_off=True))
    if fault.state is State.FENCED:
        return fault
    if _has_run_since_its_fence(fault):
        fault = replace(fault, refenced=fault.refenced + 1)
    return proof.given(fault, BY_BMC, at, now, 'its BMC reads off')


def _has_run_since_its_fence(fault: Fault) -> bool:
    """One heartbeat may have been on its way when the power went."""
    fenced, beat = fault.fenced_at, fault.previous_heartbeat_at
    return bool(fenced and beat and fault.opened_at <= fenced < beat)


def _read_on(fault: Fault, at: datetime, now: datetime) -> Fault:
    """A hung host is on too, so this is news only of one that was off."""
    fence = fault.fence
    if fence.wanted == 'on' and fence.begun_at and at < fence.begun_at:
        return fault
    was_off = fence.read_off or proof.is_older_than(fault, at)
    if not (was_off or fence.wanted == 'on'):
        return fault
    detail = 'its BMC reads on'
    fault = fault.noting(now, 'powered_on', detail)
    fence = Fence(powered_on_at=at, reads_on=True)
    fault = replace(fault, fence=fence, doubted=True)
    return proof.shaken(fault, at, now, detail, back=False)


def _power_off(
    fault: Fault, seen: Observation, case: Case, rules: Rules, now: datetime
) -> Decision:
    if seen.mismatch:
        fault = _without_case(fault, seen, rules, now)
        return _refusing(fault, seen.mismatch, now, FENCE_FAILED)
    since = fault.fence.corroborated_at
    if since and cases.has_shown_life(fault, since):  # while it was unwatched
        fault = _without_case(fault, seen, rules, now)
    if fault.fence.read_off and seen.power is Power.OFF:
        waits = 'its BMC reads off, but it must first miss a heartbeat'
        return Decision(_saying(fault, waits, now))
    if why := cases.objection(fault, case, rules, now):
        return _refusing(_without_case(fault, seen, rules, now), why, now)
    fence = fault.fence
    if fence.given_up or (fence.would_cut and rules.dry_run):
        return Decision(fault)
    fault = fault.with_fence(corroborated_at=fence.corroborated_at or now)
    if why := cases.wait(fault, case, rules, now):
        fault = fault.with_fence(begun_at=None) if case.hold else fault
        return Decision(_saying(fault, f'awaits a fence: {why}', now))
    by = ', '.join(sorted(case.witnesses))
    if rules.dry_run:
        why = f'dry run: it would be powered off, by the word of {by}'
        fault = _saying(fault, why, now, 'would_power_off')
        return Decision(fault.with_fence(would_cut=True))
    if fence.begun_at is None:
        why = f'powering it off, by the word of {by}'
        fault = _saying(fault, why, now, 'powering_off')
        fault = fault.with_fence(wanted='off', begun_at=now)
    elif now > fence.begun_at + rules.deadline:
        why = (
            f'it cannot be powered off: {_trouble(fault, seen, rules)}; power '
            'it off some other way, and run `doctor fault confirm`'
        )
        fault = _saying(fault, why, now, FENCE_FAILED)
        return Decision(fault.with_fence(wanted=None, given_up=True))
    return _commanding(fault, Power.OFF, seen, rules, now)


def _power_on(
    fault: Fault, seen: Observation, rules: Rules, now: datetime
) -> Decision:
    fence = fault.fence
    assert fence.begun_at is not None
    is_late = now > fence.begun_at + rules.deadline
    if not (is_late or seen.mismatch or rules.dry_run):
        return _commanding(fault, Power.ON, seen, rules, now)
    if _is_under_way(fence, seen, rules, now):
        return Decision(fault)  # until then, "off" would be no proof
    trouble = 'this is a dry run' if rules.dry_run else seen.mismatch
    why = f'it cannot be powered on: {trouble or _trouble(fault, seen, rules)}'
    fault = _saying(fault, why, now, POWER_ON_FAILED)
    return Decision(replace(fault, fence=Fence(silent=fence.silent)))


def _commanding(
    fault: Fault, power: Power, seen: Observation, rules: Rules, now: datetime
) -> Decision:
    """Only a BMC that has just shown whose it is gets a command."""
    last = fault.fence.commanded_at
    if seen.silence or (last and now < last + rules.retry_interval):
        return Decision(fault)
    fault = fault.noting(now, 'power_command', f'asking its BMC for {power}')
    return Decision(fault.with_fence(commanded_at=now, refusal=None), power)


def _without_case(
    fault: Fault, seen: Observation, rules: Rules, now: datetime
) -> Fault:
    """Start afresh next time, but watch for a command that is on its way."""
    fault = fault.with_fence(
        corroborated_at=None, begun_at=None, given_up=False, would_cut=False
    )
    if _is_under_way(fault.fence, seen, rules, now):
        return fault
    return fault.with_fence(wanted=None)


def _is_under_way(
    fence: Fence, seen: Observation, rules: Rules, now: datetime
) -> bool:
    patience = seen.call_lifetime + rules.retry_interval
    return bool(fence.commanded_at and now < fence.commanded_at + patience)


def _trouble(fault: Fault, seen: Observation, rules: Rules) -> str:
    cause = seen.silence or fault.fence.refusal or f'it reads {seen.power}'
    seconds = rules.deadline.total_seconds()
    return f'its BMC was tried for {seconds:g} s ({cause})'


def _refusing(
    fault: Fault, why: str, now: datetime, step: str = 'fence_held'
) -> Decision:
    return Decision(_saying(fault, f'not powered off: {why}', now, step))


def _saying(
    fault: Fault, reason: str, now: datetime, step: str = 'fence_held'
) -> Fault:
    if reason == fault.reason:
        return fault
    return replace(fault, reason=reason).noting(now, step, reason)
