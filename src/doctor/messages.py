"""Everything that crosses the bus."""

from datetime import datetime
from typing import Literal

import pydantic

from doctor.core.bus import Message
from doctor.inventory.model import Server

INSPECTOR = 'inspector'
NOTIFIER = 'notifier'

HOST_DOWN = 'compute.host.down'

Outcome = Literal['rebooted', 'stopped', 'failed', 'left_alone']


class HostReported(Message, frozen=True):
    """A monitor says that a host is down, or up again."""

    type = 'host.reported.v1'
    consumers = (INSPECTOR,)

    report_id: str
    host: str
    witness: str
    down: bool
    fenced: bool
    received_at: datetime

    @property
    def urgent(self) -> bool:
        return self.down


class FaultChanged(Message, frozen=True):
    """An operator has changed a fault; its next step need not wait."""

    type = 'fault.changed.v1'
    consumers = (INSPECTOR,)

    host: str


class FailedServer(pydantic.BaseModel, frozen=True):
    """A server as its owner may see it, so without its host."""

    id: str
    name: str
    project_id: str
    user_id: str
    old_state: str
    flavor: str
    vcpus: int
    memory_mb: int
    root_gb: int
    ephemeral_gb: int
    # Set when the news is Nova's own notification.
    notification_id: str | None = None

    @classmethod
    def of(cls, server: Server) -> 'FailedServer':
        return cls(
            id=server.id,
            name=server.name,
            project_id=server.project_id,
            user_id=server.user_id,
            old_state=server.state,
            flavor=server.flavor.name,
            vcpus=server.flavor.vcpus,
            memory_mb=server.flavor.memory_mb,
            root_gb=server.flavor.root_gb,
            ephemeral_gb=server.flavor.ephemeral_gb,
        )


class ServersFailed(Message, frozen=True):
    """Sent at most once for each server and fault."""

    type = 'servers.failed.v1'
    consumers = (NOTIFIER,)

    fault_id: str
    at: datetime
    servers: list[FailedServer]


class ClearedServer(pydantic.BaseModel, frozen=True):
    id: str
    name: str
    project_id: str
    outcome: Outcome


class ServersCleared(Message, frozen=True):
    """The fault that these servers' owners were told of has ended."""

    type = 'servers.cleared.v1'
    consumers = (NOTIFIER,)

    fault_id: str
    at: datetime
    servers: list[ClearedServer]

    @property
    def urgent(self) -> bool:
        return False
