"""The next step for a fault's host, and the reason for it. No I/O."""

import enum
from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import NamedTuple

from doctor.drivers.nova import ComputeService
from doctor.inspector.evacuation.record import UNDER_WAY, Stage
from doctor.inspector.faults import proof
from doctor.inspector.faults.fault import Fault, ForceDown, State
from doctor.inspector.recovery.server_plan import TO_RESET, TO_REVIVE, Step


class Action(enum.Enum):
    HOLD = enum.auto()
    FORCE_DOWN = enum.auto()
    SURVEY = enum.auto()
    RESET_SERVERS = enum.auto()
    RECORD_DRY_RUN = enum.auto()
    WELCOME_BACK = enum.auto()
    AWAIT_OPERATOR = enum.auto()
    QUARANTINE = enum.auto()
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
    dry_run: bool = False
    manual_take_back: bool = False
    quarantine_after: int = 0


class Outlook(NamedTuple):
    """What is known of a fault beside its own record."""

    steps: Collection[Step] = ()  # at which its servers stand
    evacuations: Collection[Stage] = ()
    hold: str | None = None
    fences: int = 0  # that its host has lately needed


_WRITES = (
    Action.FORCE_DOWN,
    Action.RESET_SERVERS,
    Action.QUARANTINE,
    Action.LIFT,
    Action.REVIVE_SERVERS,
)


def decide(
    fault: Fault,
    service: ComputeService | None,
    outlook: Outlook,
    rules: Rules,
    now: datetime,
) -> Decision:
    if service is None:
        return Decision(Action.CLOSE, 'the host was removed from Nova')
    if fault.state is State.FENCED:
        decision = _while_off(fault, service, outlook, rules, now)
    elif fault.state is State.RESTORING:
        decision = _once_back(fault, service, outlook, rules, now)
    else:
        decision = _while_unsure(fault, outlook, rules, now)
    if decision.action not in _WRITES:
        return decision
    if rules.dry_run and decision.action is not Action.QUARANTINE:
        return Decision(Action.HOLD, f'dry run, or else: {decision.reason}')
    return Decision(Action.HOLD, outlook.hold) if outlook.hold else decision


def _while_off(
    fault: Fault,
    service: ComputeService,
    outlook: Outlook,
    rules: Rules,
    now: datetime,
) -> Decision:
    if doubt := proof.doubt(fault, rules.heartbeat_interval, now):
        return Decision(Action.HOLD, doubt)
    if rules.dry_run:
        if outlook.hold:
            return Decision(Action.HOLD, outlook.hold)
        action = Action.HOLD if fault.rehearsed else Action.RECORD_DRY_RUN
        return Decision(
            action, 'dry run: the host is off, and nothing is done'
        )
    if not service.forced_down:
        return Decision(Action.FORCE_DOWN, 'forcing the fenced host down')
    ours = fault.force_down is not ForceDown.NONE
    forced = 'forced down' if ours else 'already forced down by somebody else'
    if not fault.surveyed:
        return Decision(Action.SURVEY, f'{forced}; listing its servers')
    steps = outlook.steps
    if rules.reset_servers and not TO_RESET.isdisjoint(steps):
        return Decision(Action.RESET_SERVERS, f'{forced}; resetting servers')
    watches = rules.reset_servers and Step.BUSY in steps
    action = Action.RESET_SERVERS if watches else Action.HOLD
    if Stage.QUEUED in outlook.evacuations and outlook.hold:
        return Decision(Action.HOLD, outlook.hold)
    if not UNDER_WAY.union([Stage.QUEUED]).isdisjoint(outlook.evacuations):
        return Decision(action, f'{forced}; evacuating servers')
    if not rules.reset_servers:
        return Decision(action, f'{forced}; reset_servers is off')
    return Decision(action, f'{forced}; waits for the host to return')


def _while_unsure(
    fault: Fault, outlook: Outlook, rules: Rules, now: datetime
) -> Decision:
    if fault.fence.would_cut and not fault.rehearsed:
        return Decision(Action.RECORD_DRY_RUN, fault.reason)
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
        if not UNDER_WAY.isdisjoint(outlook.evacuations):
            # A fault that is awaiting a fence has its reason from the fencer.
            waits = 'the host is back; its evacuations must first settle'
            is_own = fault.state is State.RECOVERING
            return Decision(Action.HOLD, waits) if is_own else hold
        reason = f'Nova has a fresh heartbeat, from {latest:%H:%M:%S} UTC'
        return Decision(Action.WELCOME_BACK, reason)
    return hold


def _once_back(
    fault: Fault,
    service: ComputeService,
    outlook: Outlook,
    rules: Rules,
    now: datetime,
) -> Decision:
    if fault.force_may_land(now):
        return Decision(
            Action.HOLD,
            'the host is back, but an unanswered call may yet force it down',
        )
    if Stage.QUEUED in outlook.evacuations:
        return Decision(Action.HOLD, fault.reason)  # they are being called off
    if 0 < rules.quarantine_after <= outlook.fences and not fault.quarantined:
        return Decision(
            Action.QUARANTINE,
            f'the host has been fenced {outlook.fences} times lately',
        )
    ours = fault.force_down is not ForceDown.NONE
    if not ours and TO_REVIVE.isdisjoint(outlook.steps):
        return Decision(
            Action.CLOSE, 'the host is back; nothing is left to undo'
        )
    if _fresh_heartbeat(fault, rules, now) is None:
        return Decision(Action.HOLD, "the host's heartbeat has stopped again")
    if rules.manual_take_back and not fault.taken_back:
        return Decision(
            Action.AWAIT_OPERATOR,
            'the host is back; `doctor host take-back` returns it to service',
        )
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
