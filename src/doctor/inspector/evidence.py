"""How reports, operators and Nova's heartbeats change a fault. No I/O."""

import json
from collections.abc import Collection
from dataclasses import replace
from datetime import datetime
from typing import NamedTuple

from doctor.drivers.nova import ComputeService
from doctor.inspector.fault import Fault, ForceDown, Signal, State
from doctor.messages import HOST_DOWN, HostReported


class Testimony(NamedTuple):
    """The last word of one monitor about one host."""

    witness: str
    down: bool
    at: datetime


def opened(id: str, report: HostReported, earlier: Fault | None) -> Fault:
    """A new fault. It takes over what an earlier one had yet to undo."""
    at = report.received_at
    fault = Fault(id, HOST_DOWN, report.host, opened_at=at, last_down_at=at)
    if earlier is None:
        return fault
    ours = earlier.force_down is not ForceDown.NONE
    return replace(
        fault.noting(at, 'took_over', f'from fault {earlier.id}'),
        # Kept, though void, so that this fault too must end by a heartbeat.
        fenced_at=earlier.fenced_at,
        fenced_by=earlier.fenced_by,
        force_down=ForceDown.ASKED if ours else ForceDown.NONE,
        service_updated_at=earlier.service_updated_at,
        service_settings=earlier.service_settings,
    )


def reported(
    fault: Fault,
    report: HostReported,
    before: Collection[Testimony],
    now: datetime,
) -> Fault:
    """`before` is what all monitors had said before this report."""
    own = next((t for t in before if t.witness == report.witness), None)
    others = [t for t in before if t is not own]
    # Only news is noted: some monitors repeat themselves every second.
    if not own or own.down != report.down or own.at < fault.opened_at:
        status = 'down' if report.down else 'up'
        detail = f'{report.witness} says {status} (report {report.report_id})'
        fault = fault.noting(report.received_at, 'reported', detail)
    fault = replace(fault, reports=fault.reports + 1)
    if report.down:
        return _reported_down(fault, report, others, now)
    return _reported_up(fault, report, others, now)


def _reported_down(
    fault: Fault, report: HostReported, others: list[Testimony], now: datetime
) -> Fault:
    at = report.received_at
    fault = _down(replace(fault, opened_at=min(fault.opened_at, at)), at)
    fault = fault.after(
        Signal.REPORTED_DOWN, now, 'relapsed', 'the host is down again'
    )
    if not report.fenced or fault.state is State.FENCED:
        return fault
    signs_of_life = [t.at for t in others if not t.down] + [fault.heartbeat_at]
    if any(life and life > at for life in signs_of_life):
        detail = f'the host has shown life since {report.witness} fenced it'
        return fault.noting(now, 'proof_refused', detail)
    return _fenced(fault, report.witness, at, now, 'vouches that it is off')


def _reported_up(
    fault: Fault, report: HostReported, others: list[Testimony], now: datetime
) -> Fault:
    if fault.state is State.FENCED and not _undermines_proof(
        fault, report.received_at
    ):
        return fault  # it was slow in coming, and the fence is newer
    detail = f'{report.witness} says that the host is up'
    # A monitor takes back only its own word.
    if any(t.down and t.at >= fault.opened_at for t in others):
        return fault.after(Signal.PROOF_VOIDED, now, 'proof_void', detail)
    return _withdrawn(fault, now, detail)


def confirmed(fault: Fault, operator: str, why: str, now: datetime) -> Fault:
    return _fenced(_down(fault, now), operator, now, now, f'confirms: {why}')


def cleared(fault: Fault, operator: str, why: str, now: datetime) -> Fault:
    return _withdrawn(fault, now, f'{operator} clears the fault: {why}')


def observed(fault: Fault, service: ComputeService, now: datetime) -> Fault:
    """Take in Nova's record of the host's service.

    `updated_at` is the only view of the heartbeat, but any change of the
    service's settings moves it too, so such a move is no heartbeat.
    """
    seen, last_seen = service.updated_at, fault.service_updated_at
    settings = json.dumps(
        [service.forced_down, service.disabled, service.disabled_reason]
    )
    first_look = fault.service_settings is None
    beat = settings == fault.service_settings and seen != last_seen
    fault = replace(fault, service_updated_at=seen, service_settings=settings)
    if beat:
        fault = replace(
            fault, heartbeat_at=seen, previous_heartbeat_at=fault.heartbeat_at
        )
    # At first there is no telling the two apart, and doubt favours life.
    if (beat or first_look) and seen and _undermines_proof(fault, seen):
        fault = _showed_life(fault, seen, now)
    return _observed_flag(fault, service.forced_down, now)


def _undermines_proof(fault: Fault, life: datetime) -> bool:
    proof = fault.fenced_at if fault.state is State.FENCED else None
    return proof is not None and life > proof


def _showed_life(fault: Fault, at: datetime, now: datetime) -> Fault:
    returning = fault.force_down is ForceDown.DONE
    return replace(fault, disproved=True).after(
        Signal.SEEMS_BACK if returning else Signal.PROOF_VOIDED,
        now,
        'proof_void',
        f'Nova has a sign of life from {at:%H:%M:%S} UTC, after the fence',
    )


def _observed_flag(fault: Fault, forced_down: bool, now: datetime) -> Fault:
    if fault.state is State.RESTORING:
        if forced_down or fault.force_down is ForceDown.NONE:
            return fault
        fault = replace(fault, force_down=ForceDown.NONE)
        return fault.noting(now, 'lifted', 'Nova has the host up again')
    if forced_down and fault.force_down is ForceDown.ASKED:
        fault = replace(fault, force_down=ForceDown.DONE)
        return fault.noting(now, 'forced_down', 'Nova has the host down')
    if not forced_down and fault.force_down is ForceDown.DONE:
        # Doctor does not fight an operator, who may know better.
        detail = 'somebody else has lifted forced-down'
        fault = replace(fault, force_down=ForceDown.NONE)
        return fault.noting(now, 'lifted', detail).after(
            Signal.PROOF_VOIDED, now, 'proof_void', detail
        )
    return fault


def _down(fault: Fault, at: datetime) -> Fault:
    latest = max(fault.last_down_at, at)
    return replace(fault, withdrawn=False, last_down_at=latest)


def _fenced(
    fault: Fault, by: str, at: datetime, now: datetime, how: str
) -> Fault:
    changed = fault.after(Signal.PROVED_OFF, now, 'fenced', f'{by} {how}')
    if changed is fault:
        return fault
    return replace(changed, fenced_at=at, fenced_by=by, surveyed=False)


def _withdrawn(fault: Fault, now: datetime, detail: str) -> Fault:
    fault = replace(fault, withdrawn=True)
    if fault.fenced_at is None:
        return fault.after(Signal.ENDED, now, 'cleared', detail)
    return fault.after(Signal.SEEMS_BACK, now, 'recovering', detail)
