"""What owners are told, in the shape that Ceilometer gives its events."""

import uuid
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from doctor.messages import (
    ClearedServer,
    FailedServer,
    ServersCleared,
    ServersFailed,
)

SERVER_FAILED = 'compute.instance.update'
# Outside `compute.*`: existing consumers take any POST there for a failure.
SERVER_CLEARED = 'doctor.instance.cleared'

_TYPE_CODES = {str: 1, int: 2}


@dataclass(frozen=True)
class Event:
    id: str
    type: str
    at: datetime
    fault_id: str
    project_id: str
    resource_id: str
    traits: Mapping[str, str | int]

    def on_the_wire(self) -> dict[str, Any]:
        return {
            'message_id': self.id,
            'event_type': self.type,
            'generated': self.at.replace(tzinfo=None).isoformat(),
            'traits': [
                [name, _TYPE_CODES[type(value)], value]
                for name, value in self.traits.items()
            ],
            'raw': {},
            'message_signature': '',
        }


def of_failure(news: ServersFailed, server: FailedServer) -> Event:
    traits: dict[str, str | int] = {
        'service': 'compute',
        'state': 'error',
        'old_state': server.old_state,
        'user_id': server.user_id,
        'instance_type': server.flavor,
        'vcpus': server.vcpus,
        'memory_mb': server.memory_mb,
        'root_gb': server.root_gb,
        'ephemeral_gb': server.ephemeral_gb,
        'disk_gb': server.root_gb + server.ephemeral_gb,
    }
    return _event(SERVER_FAILED, news, server, traits, server.notification_id)


def of_clearing(news: ServersCleared, server: ClearedServer) -> Event:
    traits = {'service': 'doctor', 'outcome': server.outcome}
    return _event(SERVER_CLEARED, news, server, traits)


def _event(
    type: str,
    news: ServersFailed | ServersCleared,
    server: FailedServer | ClearedServer,
    traits: Mapping[str, str | int],
    id: str | None = None,
) -> Event:
    identity = {
        'instance_id': server.id,
        'resource_id': server.id,
        'display_name': server.name,
        'project_id': server.project_id,
        'tenant_id': server.project_id,
        'fault_id': news.fault_id,
    }
    return Event(
        id or str(uuid.uuid4()),
        type,
        news.at,
        news.fault_id,
        server.project_id,
        server.id,
        {**identity, **traits},
    )
