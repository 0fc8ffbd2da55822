"""What alarms are matched against, in the shape of Ceilometer's events."""

import enum
import functools
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

from doctor.core.schema import NAME_LENGTH

Trait = str | int | datetime

# The audience of events that name hosts. No project has an empty id.
OPERATORS = ''
HOST_EVENTS = 'doctor.host.'
OPERATORS_EVENTS = (
    HOST_EVENTS,
    'doctor.oneview.',
    'doctor.provisioning.',
    'maintenance.host',
    'maintenance.session',
)
NO_RESOURCE = ''

_TYPE_CODES = {str: 1, int: 2, datetime: 4}


class Sign(enum.StrEnum):
    """What an event shows of its resource."""

    NOTHING = 'nothing'
    SUSPECTED = 'suspected'
    FAILED = 'failed'
    HALTED = 'halted'  # not running, though nothing broke
    BLOCKED = 'blocked'  # work on it has failed, is overdue or is held
    WELL = 'well'
    GONE = 'gone'


@dataclass(frozen=True, kw_only=True, eq=False)
class Event:
    id: str
    type: str
    at: datetime
    audience: str  # a project's id, or OPERATORS
    resource_id: str
    traits: Mapping[str, Trait]
    raw: Mapping[str, Any] = field(default_factory=dict)
    sign: Sign = Sign.NOTHING
    is_onset: bool = False  # the resource had not failed until now
    fault_id: str | None = None

    @functools.cached_property
    def on_the_wire(self) -> dict[str, Any]:
        return {
            'message_id': self.id,
            'event_type': self.type,
            'generated': without_zone(self.at),
            'traits': [
                [name, _TYPE_CODES[type(value)], _plain(value)]
                for name, value in self.traits.items()
            ],
            'raw': self.raw,
            'message_signature': '',
        }


@dataclass(frozen=True, kw_only=True, eq=False)
class FaultEvent(Event):
    """Doctor's own word. The bus brings each exactly once."""

    fault_opened_at: datetime


@dataclass(frozen=True, kw_only=True, eq=False)
class NoticeEvent(Event):
    """Doctor's word outside a fault. Each comes exactly once, and in order."""


@dataclass(frozen=True, kw_only=True, eq=False)
class CloudEvent(Event):
    """A notification of Nova or Neutron, which may come twice or late."""

    fingerprint: str  # the same for all its copies, in whichever format
    host: str | None = None  # no trait: owners must not learn it


def as_traits(values: Mapping[str, object]) -> dict[str, Trait]:
    """As in Ceilometer, a null is no trait, and long text is cut."""
    return {
        name: value
        if isinstance(value, datetime) or type(value) is int
        else str(value)[:NAME_LENGTH]
        for name, value in values.items()
        if value is not None
    }


def without_zone(at: datetime) -> str:
    return at.astimezone(UTC).replace(tzinfo=None).isoformat()


def _plain(value: Trait) -> str | int:
    return without_zone(value) if isinstance(value, datetime) else value
