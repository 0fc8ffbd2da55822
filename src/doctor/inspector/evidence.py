"""How monitors' reports and operators' words change a fault. No I/O."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import datetime
from typing import NamedTuple

from doctor.inspector import proof
from doctor.inspector.fault import Fault, Signal, State
from doctor.messages import HOST_DOWN, HostReported


class Testimony(NamedTuple):
    """When one monitor last called one host down, and up."""

    down_at: datetime | None = None
    up_at: datetime | None = None

    def with_report(self, report: HostReported) -> 'Testimony':
        at = report.received_at
        if report.down:
            return Testimony(proof.latest(self.down_at, at), self.up_at)
        return Testimony(self.down_at, proof.latest(self.up_at, at))

    @property
    def down(self) -> bool:
        return bool(self.down_at) and proof.latest(*self) != self.up_at

    def down_since(self, moment: datetime) -> bool:
        return self.down and proof.latest(self.down_at, moment) == self.down_at


def opens_a_fault(report: HostReported, own: Testimony) -> bool:
    """Not if the same monitor has said something later."""
    newest = proof.latest(*own, report.received_at)
    return report.down and newest == report.received_at


def opened(id: str, report: HostReported, earlier: Fault | None) -> Fault:
    """A new fault. It takes over what an earlier one had yet to undo."""
    at = report.received_at
    if earlier is None:
        return Fault(id, HOST_DOWN, report.host, opened_at=at, last_down_at=at)
    return replace(
        opened(id, report, None),
        # Kept, though void, so that this fault too must end by a heartbeat.
        fenced_at=earlier.fenced_at,
        fenced_by=earlier.fenced_by,
        doubted=True,
        alive_at=earlier.alive_at,
        force_down=earlier.force_down,
        force_may_land_until=earlier.force_may_land_until,
        service_updated_at=earlier.service_updated_at,
        service_settings=earlier.service_settings,
    ).noting(at, 'took_over', f'from fault {earlier.id}')


def reported(
    fault: Fault,
    report: HostReported,
    before: Mapping[str, Testimony],
    now: datetime,
) -> Fault:
    """`before` is what each monitor had said before this report."""
    own = before.get(report.witness, Testimony())
    everyone = {**before, report.witness: own.with_report(report)}
    # Only news is noted: some monitors repeat themselves every second.
    said_at = own.down_at if report.down else own.up_at
    if own.down != report.down or not said_at or said_at < fault.opened_at:
        status = 'down' if report.down else 'up'
        detail = f'{report.witness} says {status} (report {report.report_id})'
        fault = fault.noting(report.received_at, 'reported', detail)
    fault = replace(fault, reports=fault.reports + 1)
    if not report.down:
        return _reported_up(fault, report, everyone, now)
    if not everyone[report.witness].down:
        return fault  # it was slow in coming, and has been taken back
    if report.fenced and own.down and not own.down_since(fault.opened_at):
        # This may be the last fault's report, sent once more.
        fault = replace(fault, doubted=True)
    return _reported_down(fault, report, everyone, now)


def _reported_down(
    fault: Fault,
    report: HostReported,
    everyone: Mapping[str, Testimony],
    now: datetime,
) -> Fault:
    at, by = report.received_at, report.witness
    fault = replace(
        _down(fault, at),
        opened_at=min(fault.opened_at, at),
        alive_at=proof.latest(
            fault.alive_at, *(t.up_at for t in everyone.values())
        ),
    ).after(Signal.REPORTED_DOWN, now, 'relapsed', 'the host is down again')
    if report.fenced:
        return proof.given(fault, by, at, now, f'{by} vouches that it is off')
    return fault


def _reported_up(
    fault: Fault,
    report: HostReported,
    everyone: Mapping[str, Testimony],
    now: datetime,
) -> Fault:
    # A monitor takes back only its own word.
    over = not any(t.down_since(fault.opened_at) for t in everyone.values())
    detail = f'{report.witness} says that the host is up'
    fault = proof.shaken(fault, report.received_at, now, detail, back=over)
    if over and fault.state is not State.FENCED:
        return _withdrawn(fault, now, detail)
    return fault


def confirmed(fault: Fault, operator: str, why: str, now: datetime) -> Fault:
    detail = f'{operator} confirms: {why}'
    if fault.state is State.FENCED:
        fault = fault.noting(now, 'fenced', detail)
    return proof.given(_down(fault, now), operator, now, now, detail)


def cleared(fault: Fault, operator: str, why: str, now: datetime) -> Fault:
    detail = f'{operator} clears the fault: {why}'
    if fault.state is State.RECOVERING:
        fault = fault.noting(now, 'recovering', detail)
    return _withdrawn(replace(fault, alive_at=now), now, detail)


def _down(fault: Fault, at: datetime) -> Fault:
    latest = max(fault.last_down_at, at)
    return replace(fault, withdrawn=False, last_down_at=latest)


def _withdrawn(fault: Fault, now: datetime, detail: str) -> Fault:
    fault = replace(fault, withdrawn=True)
    if fault.fenced_at is None:
        return fault.after(Signal.ENDED, now, 'cleared', detail)
    return fault.after(Signal.SEEMS_BACK, now, 'recovering', detail)
