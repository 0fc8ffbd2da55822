"""What Nova's and Neutron's events have in common. No I/O."""

import uuid
from datetime import UTC, datetime

from doctor.notifier.events.event import Event, Sign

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
