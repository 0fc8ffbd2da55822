"""What an administrator has laid down for a session."""

import enum
from datetime import datetime, timedelta

import pydantic


class Action(enum.StrEnum):
    LIVE_MIGRATE = 'LIVE_MIGRATE'
    MIGRATE = 'MIGRATE'
    OWN_ACTION = 'OWN_ACTION'  # the project takes the server off the host
    LEAVE_IN_PLACE = 'LEAVE_IN_PLACE'


class Type(enum.StrEnum):
    FULL = 'full'  # the host is emptied
    REBOOT = 'reboot'  # servers may stay


class Terms(pydantic.BaseModel, frozen=True):
    """Lengths of time are in seconds."""

    type: Type
    maintenance_at: datetime
    allowed_actions: tuple[Action, ...]
    default_action: Action
    concurrency: int
    lead_time: float
    reply_timeout: float
    duration: float
    max_failures: int
    override_refusals: bool
    manual: bool
    metadata: dict[str, pydantic.JsonValue]

    @property
    def begins_at(self) -> datetime:
        """When the first hosts are disabled, and their projects asked."""
        return self.maintenance_at - timedelta(seconds=self.lead_time)

    def reply_deadline(self, now: datetime) -> datetime:
        soonest = now + timedelta(seconds=self.reply_timeout)
        return max(soonest, self.maintenance_at)

    def end_of_window(self, start: datetime) -> datetime:
        return start + timedelta(seconds=self.duration)
