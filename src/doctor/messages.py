"""Everything that crosses the bus."""

from datetime import datetime
from typing import Literal

import pydantic

from doctor.core.bus import Message
from doctor.inventory.model import Flavor, Server

INSPECTOR = 'inspector'
NOTIFIER = 'notifier'

HOST_DOWN = 'compute.host.down'

Outcome = Literal[
    'rebooted',
    'stopped',
    'moved',
    'deleted',
    'failed',
    'failed_again',
    'left_alone',
]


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


class NamedServer(pydantic.BaseModel, frozen=True):
    """A server as its owner may see it, so without its host."""

    id: str
    name: str
    project_id: str
    outcome: Outcome | None = None  # once the fault is over for it


class FailedServer(NamedServer, frozen=True):
    user_id: str
    old_state: str
    flavor: Flavor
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
            flavor=server.flavor,
        )


class HostNews(pydantic.BaseModel, frozen=True):
    """The physical side of a fault, which only administrators may hear."""

    host: str
    detail: str
    server_ids: list[str]


class FaultNews(Message, frozen=True):
    """One message, however many servers and projects are to hear."""

    consumers = (NOTIFIER,)

    fault_id: str
    fault_type: str
    opened_at: datetime
    at: datetime
    # Their projects each hear of them in one event.
    listed: list[NamedServer] = []
    host_news: HostNews | None = None


class ServersFailed(FaultNews, frozen=True):
    """Sent once for each failure of a server."""

    type = 'servers.failed.v1'

    servers: list[FailedServer]


class FollowUp(FaultNews, frozen=True):
    """Later news of servers that failed."""

    type = 'servers.follow_up.v1'

    stage: Literal['confirmed', 'retracted', 'cleared']
    servers: list[NamedServer]

    @property
    def urgent(self) -> bool:
        return False


class ProvisioningEvent(pydantic.BaseModel, frozen=True):
    """Of an object in the ledger, and the block that brought it about."""

    id: str
    what: Literal['complete', 'failed', 'overdue', 'cancelled']
    at: datetime
    object_type: str
    object_id: str
    project_id: str | None
    entity: str
    generation: int
    since: datetime
    host: str | None
    detail: str

    @property
    def type(self) -> str:
        return f'provisioning.{self.what}'


class ProvisioningNews(Message, frozen=True):
    """No two of its events have the same `object_id`."""

    type = 'provisioning.news.v1'
    consumers = (NOTIFIER,)

    events: list[ProvisioningEvent]
    # The audiences and ids that earlier portions have dealt with.
    told: frozenset[tuple[str, str]] = frozenset()

    @property
    def urgent(self) -> bool:
        return False
