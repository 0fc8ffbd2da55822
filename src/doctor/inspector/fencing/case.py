"""Whether the evidence allows cutting a host's power. No I/O."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import NamedTuple

from doctor.drivers.nova import ComputeService
from doctor.inspector.faults.fault import Fault
from doctor.inspector.recovery import service_record

# One lost heartbeat must not end a veto.
_VETO_INTERVALS = 3


@dataclass(frozen=True)
class Rules:
    witnesses: int
    fence_delay: timedelta
    evidence_lifetime: timedelta
    await_heartbeat: bool
    deadline: timedelta
    retry_interval: timedelta
    boot_timeout: timedelta
    heartbeat_interval: timedelta
    dry_run: bool


class Case(NamedTuple):
    witnesses: Mapping[str, datetime]  # when each last said that it is down
    answered: Collection[str] = ()  # the probes that reach the host
    hold: str | None = None
    # Read just now. Without it, the record as it was last stored counts.
    service: ComputeService | None = None


def objection(
    fault: Fault, case: Case, rules: Rules, now: datetime
) -> str | None:
    """What speaks against it. The words stay the same while the cause does."""
    if _is_starting(fault, rules, now):
        return 'it was powered on, and is given time to start'
    if case.service:
        fault = service_record.observed(fault, case.service, now)
    if has_shown_life(fault, now - _VETO_INTERVALS * rules.heartbeat_interval):
        return 'it has shown life since the fault began'
    if case.answered:
        return f'it still answers {", ".join(sorted(case.answered))}'
    oldest = max(filter(None, [fault.alive_at, now - rules.evidence_lifetime]))
    fresh = sorted(name for name, at in case.witnesses.items() if at >= oldest)
    if len(fresh) >= rules.witnesses:
        return None
    stale = sorted(case.witnesses.keys() - fresh)
    too_old = f'; the word of {", ".join(stale)} is stale' if stale else ''
    return (
        f'that takes {rules.witnesses} witness(es), and there is '
        f'{"only " + ", ".join(fresh) if fresh else "none"}{too_old}'
    )


def wait(fault: Fault, case: Case, rules: Rules, now: datetime) -> str | None:
    """Why not yet, once nothing speaks against it."""
    since = fault.fence.corroborated_at or now
    if now < since + rules.fence_delay:
        seconds = rules.fence_delay.total_seconds()
        return f'the witnesses must agree for {seconds:g} s'
    service = case.service
    beat = service.updated_at if service else fault.service_updated_at
    if rules.await_heartbeat and beat and now < overdue(beat, rules):
        return 'it must first miss a heartbeat'
    return case.hold


def has_shown_life(fault: Fault, since: datetime) -> bool:
    at = fault.alive_at
    return at is not None and at > max(fault.opened_at, since)


def overdue(beat: datetime, rules: Rules) -> datetime:
    return beat + 1.5 * rules.heartbeat_interval


def _is_starting(fault: Fault, rules: Rules, now: datetime) -> bool:
    since, beat = fault.fence.powered_on_at, fault.heartbeat_at
    if since is None or (beat and beat > since):
        return False
    return now < since + rules.boot_timeout
