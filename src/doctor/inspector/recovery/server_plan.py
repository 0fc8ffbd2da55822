"""The next step for one server of a fault, and the reason for it. No I/O."""

import enum
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Final, NamedTuple

from doctor.inventory.model import Server


class Step(enum.StrEnum):
    UNTOUCHED = 'untouched'
    DUE = 'due'
    BUSY = 'busy'  # with a move that may yet fail, and leave it here
    RESETTING = 'resetting'  # an intent: Nova may or may not have the call
    RESET = 'reset'
    STRANDED = 'stranded'  # not reset, as it was to be evacuated
    EVACUATED = 'evacuated'
    REVIVING = 'reviving'  # an intent too
    REVIVAL_ACCEPTED = 'revival_accepted'
    REBOOTED = 'rebooted'
    STOPPED = 'stopped'
    LEFT_ALONE = 'left_alone'
    FAILED = 'failed'


class Call(enum.Enum):
    RESET = enum.auto()
    REBOOT = enum.auto()
    STOP = enum.auto()


TO_RESET: Final = frozenset({Step.DUE, Step.RESETTING})
# Doctor has put these servers in error, or may have, or has left them off.
TO_REVIVE: Final = frozenset(
    {
        Step.RESETTING,
        Step.RESET,
        Step.STRANDED,
        Step.REVIVING,
        Step.REVIVAL_ACCEPTED,
    }
)

_RESETTABLE: Final = {'active', 'paused', 'rescued'}
# A resized guest runs too, and Nova's "error" does not say that it does not.
_MAY_BE_RUNNING: Final = {*_RESETTABLE, 'resized', 'building', 'error'}
# A reset clears the task, which would break a move or an evacuation, and
# would forget the owner's wish to stop or delete.
MOVES: Final = ('migrating', 'resize')
TASKS_TO_RESPECT: Final = (
    'rebuild',
    'shelving',
    'deleting',
    'soft-deleting',
    'powering-off',
    'suspending',
)
# An evacuated server is ACTIVE for a moment before its host changes.
_SETTLING_TIME: Final = timedelta(seconds=3)
_REVIVAL_DEADLINE: Final = timedelta(minutes=10)


@dataclass(frozen=True)
class Affected:
    """What Doctor has done, or is to do, to one server of a fault."""

    server_id: str
    name: str
    project_id: str
    step: Step = Step.UNTOUCHED
    reason: str = ''
    earlier_state: str | None = None  # Nova keeps no record of it
    # Of the latest intent: when, and the server's `updated` just before.
    asked_at: datetime | None = None
    updated_at: datetime | None = None


class Decision(NamedTuple):
    step: Step
    reason: str
    call: Call | None = None  # to be made once `step` is committed


@dataclass(frozen=True)
class Situation:
    host: str
    fenced_at: datetime
    now: datetime
    # How long after its intent a call can still take effect.
    call_lifetime: timedelta
    reboot: bool


def may_be_running(server: Server) -> bool:
    return server.state in _MAY_BE_RUNNING


def why_not_reset(server: Server) -> str | None:
    if server.task and server.task.startswith(TASKS_TO_RESPECT):
        return f'its task is {server.task}'
    return (
        None if server.state in _RESETTABLE else f'its state is {server.state}'
    )


def while_off(
    record: Affected, server: Server | None, situation: Situation
) -> Decision | None:
    """The step for a server of a fenced host; None to look again later."""
    if server is None or server.host != situation.host:
        return _gone(server)
    if record.step is Step.RESETTING:
        if server.state == 'error':
            return Decision(Step.RESET, f'it was {record.earlier_state}')
        if _may_still_land(record, situation):
            return None
    if server.task and server.task.startswith(MOVES):
        busy = Decision(Step.BUSY, f'its task is {server.task}')
        return None if record.step is Step.BUSY else busy
    if why := why_not_reset(server):
        return Decision(Step.LEFT_ALONE, why)
    if server.updated_at > max(
        situation.fenced_at, situation.now - _SETTLING_TIME
    ):
        return None
    return Decision(Step.RESETTING, f'it was {server.state}', Call.RESET)


def once_back(
    record: Affected, server: Server | None, situation: Situation
) -> Decision | None:
    """The step for a server that Doctor reset; None to look again later."""
    if server is None or server.host != situation.host:
        return _gone(server)
    if record.step in (Step.REVIVING, Step.REVIVAL_ACCEPTED):
        return _follow_revival(record, server, situation)
    if record.step is Step.STRANDED:
        return _stranded(record, server, situation)
    if server.state != 'error':
        if record.step is Step.RESETTING and _may_still_land(
            record, situation
        ):
            return None
        return Decision(Step.LEFT_ALONE, f'its state is {server.state} by now')
    # A reboot that was sent to the dead host is stuck, and may be repeated.
    if server.task and not server.task.startswith('reboot'):
        return Decision(Step.LEFT_ALONE, f'its task is {server.task}')
    return _revival(record, situation)


def _stranded(
    record: Affected, server: Server, situation: Situation
) -> Decision | None:
    """Its guest is off. Nova stops it when it notices that."""
    is_stopping = server.task == 'powering-off'
    if is_stopping and situation.now < server.updated_at + _REVIVAL_DEADLINE:
        return None
    is_as_left = server.updated_at <= situation.fenced_at
    is_off = server.state == 'stopped' or is_as_left
    if situation.reboot and is_off and not server.task:
        return _revival(record, situation)
    return Decision(Step.LEFT_ALONE, f'its state is {server.state}')


def _revival(record: Affected, situation: Situation) -> Decision:
    # A paused or rescued server was not serving; a reboot would make it.
    if situation.reboot and record.earlier_state == 'active':
        return Decision(Step.REVIVING, 'hard reboot', Call.REBOOT)
    return Decision(Step.REVIVING, 'stop', Call.STOP)


def _follow_revival(
    record: Affected, server: Server, situation: Situation
) -> Decision | None:
    assert record.asked_at is not None
    if server.task:
        if situation.now < record.asked_at + _REVIVAL_DEADLINE:
            return None
        return Decision(Step.FAILED, f'its task {server.task} does not end')
    if server.state == 'active':
        return Decision(Step.REBOOTED, 'it runs again')
    if server.state == 'stopped':
        return Decision(Step.STOPPED, 'its owner can start it')
    if server.state != 'error':
        return Decision(Step.LEFT_ALONE, f'its state is {server.state} by now')
    if record.step is Step.REVIVING and server.updated_at == record.updated_at:
        # Nova would have touched the record if the call had reached it.
        if _may_still_land(record, situation):
            return None
        return _revival(record, situation)
    return Decision(Step.FAILED, 'Nova tried, and left it in error')


def _gone(server: Server | None) -> Decision:
    if server is None:
        return Decision(Step.LEFT_ALONE, 'it was deleted')
    return Decision(
        Step.LEFT_ALONE, f'it has moved to {server.host or "no host"}'
    )


def _may_still_land(record: Affected, situation: Situation) -> bool:
    assert record.asked_at is not None
    return situation.now < record.asked_at + situation.call_lifetime
