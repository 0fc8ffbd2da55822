"""What Nova's and Neutron's events have in common. No I/O."""

import uuid
from collections.abc import Mapping
from datetime import UTC, datetime

from doctor.core.schema import NAME_LENGTH
from doctor.notifier.events.event import Event, Sign, Trait

_IDENTITY = (
    'instance_id',
    'resource_id',
    'display_name',
    'name',
    'project_id',
    'tenant_id',
    'device_id',
    'data_plane_status',
)


def moment(text: str) -> datetime:
    at = datetime.fromisoformat(text)
    return at if at.tzinfo else at.replace(tzinfo=UTC)


def traits(values: Mapping[str, object]) -> dict[str, Trait]:
    """As in Ceilometer, a null is no trait, and long text is cut."""
    return {
        name: value
        if isinstance(value, datetime) or type(value) is int
        else str(value)[:NAME_LENGTH]
        for name, value in values.items()
        if value is not None
    }


def as_recovery(event: Event) -> Event:
    """The end of a failure, under a type that nobody takes for a failure."""
    kind = 'instance' if 'instance_id' in event.traits else 'port'
    outcome = 'deleted' if event.sign is Sign.GONE else 'recovered'
    identity = {k: event.traits[k] for k in _IDENTITY if k in event.traits}
    return Event(
        id=str(uuid.uuid4()),
        type=f'doctor.{kind}.cleared',
        at=event.at,
        audience=event.audience,
        resource_id=event.resource_id,
        traits=identity | {'service': 'doctor', 'outcome': outcome},
    )
