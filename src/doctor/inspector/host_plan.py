"""The next step for a fault's host, and the reason for it. No I/O."""

import enum
from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import NamedTuple

from doctor.drivers.nova import ComputeService
from doctor.inspector import proof
from doctor.inspector.fault import Fault, ForceDown, State
from doctor.inspector.server_plan import TO_RESET, TO_REVIVE, Step


class Action(enum.Enum):
    HOLD = enum.auto()
    FORCE_DOWN = enum.auto()
    SURVEY = enum.auto()
    RESET_SERVERS = enum.auto()
    WELCOME_BACK = enum.auto()
    LIFT = enum.auto()
    REVIVE_SERVERS = enum.auto()
    CLOSE = enum.auto()


class Decision(NamedTuple):
    action: Action
    reason: str


@dataclass(frozen=True)
class Rules:
    reset_servers: bool
    heartbeat_interval: timedelta
    expire_after: timedelta | None


def decide(
    fault: Fault,
    service: ComputeService | None,
    steps: Collection[Step],
    rules: Rules,
    now: datetime,
) -> Decision:
    """`steps` are those at which the fault's servers stand."""
    if service is None:
        return Decision(Action.CLOSE, 'the host was removed from Nova')
    if fault.state is State.FENCED:
        return _while_off(fault, service, steps, rules, now)
    if fault.state is State.RESTORING:
        return _once_back(fault, service, steps, rules, now)
    return _while_unsure(fault, rules, now)


def _while_off(
    fault: Fault,
    service: ComputeService,
    steps: Collection[Step],
    rules: Rules,
    now: datetime,
) -> Decision:
    unsure_at = proof.latest(
        fault.fenced_at if fault.doubted else None, fault.obscured_at
    )
    if unsure_at and now < unsure_at + 1.5 * rules.heartbeat_interval:
        return Decision(
            Action.HOLD,
            'the host may have been alive a moment ago, so it must first miss '
            'a heartbeat',
        )
    if not service.forced_down:
        return Decision(Action.FORCE_DOWN, 'forcing the fenced host down')
    ours = fault.force_down is not ForceDown.NONE
    forced = 'forced down' if ours else 'already forced down by somebody else'
    if not fault.surveyed:
        return Decision(Action.SURVEY, f'{forced}; listing its servers')
    if not rules.reset_servers:
        return Decision(Action.HOLD, f'{forced}; reset_servers is off')
    if not TO_RESET.isdisjoint(steps):
        return Decision(Action.RESET_SERVERS, f'{forced}; resetting servers')
    action = Action.RESET_SERVERS if Step.BUSY in steps else Action.HOLD
    return Decision(action, f'{forced}; waits for the host to return')


def _while_unsure(fault: Fault, rules: Rules, now: datetime) -> Decision:
    hold = Decision(Action.HOLD, fault.reason)
    latest = _fresh_heartbeat(fault, rules, now)
    if latest is None:
        return hold
    if fault.fenced_at is None:
        if (
            rules.expire_after
            and latest > fault.last_down_at + rules.expire_after
        ):
            return Decision(
                Action.CLOSE,
                'the host has a heartbeat, and nobody has reported it for '
                f'{rules.expire_after.total_seconds():g} s',
            )
        return hold
    # One heartbeat could be an operator's write, so alone it is not enough.
    deciding = latest if fault.withdrawn else fault.previous_heartbeat_at
    if deciding and deciding > fault.last_down_at and fault.is_quiet(now):
        reason = f'Nova has a fresh heartbeat, from {latest:%H:%M:%S} UTC'
        return Decision(Action.WELCOME_BACK, reason)
    return hold


def _once_back(
    fault: Fault,
    service: ComputeService,
    steps: Collection[Step],
    rules: Rules,
    now: datetime,
) -> Decision:
    if fault.force_may_land(now):
        return Decision(
            Action.HOLD,
            'the host is back, but an unanswered call may yet force it down',
        )
    ours = fault.force_down is not ForceDown.NONE
    if not ours and TO_REVIVE.isdisjoint(steps):
        return Decision(
            Action.CLOSE, 'the host is back; nothing is left to undo'
        )
    if _fresh_heartbeat(fault, rules, now) is None:
        return Decision(Action.HOLD, "the host's heartbeat has stopped again")
    if ours:
        return Decision(Action.LIFT, 'the host is back; lifting forced-down')
    if service.forced_down:
        # Nova would let them be evacuated while they run here.
        return Decision(
            Action.HOLD,
            'the host is back, but its servers wait until whoever forced it '
            'down lifts that',
        )
    return Decision(
        Action.REVIVE_SERVERS, 'the host is back; reviving servers'
    )


def _fresh_heartbeat(
    fault: Fault, rules: Rules, now: datetime
) -> datetime | None:
    # Nova's own defaults allow six intervals.
    oldest = now - 6 * rules.heartbeat_interval
    beat = fault.heartbeat_at
    return beat if beat and beat > oldest else None
