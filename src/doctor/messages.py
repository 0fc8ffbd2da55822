"""Everything that crosses the bus."""

import uuid
from datetime import datetime
from typing import Literal

import pydantic

from doctor.core import clock
from doctor.core.bus import Message
from doctor.inventory.model import Flavor, Server
from doctor.inventory.subjects import Rule, Status, Subject, key_of

INSPECTOR = 'inspector'
MAINTENANCE = 'maintenance'
NOTIFIER = 'notifier'

HOST_DOWN = 'compute.host.down'
# Doctor's own probes are the witnesses whose names start so.
PROBE = 'probe:'
# In Nova, followed by the id of a session.
DISABLED_FOR_MAINTENANCE = 'Doctor: maintenance session '

Outcome = Literal[
    'rebooted',
    'stopped',
    'moved',
    'deleted',
    'failed',
    'failed_again',
    'left_alone',
]


class Reported(Message, frozen=True):
    """A monitor says that something is down, may be, or is up again."""

    type = 'fault.reported.v1'
    consumers = (INSPECTOR,)

    report_id: str
    witness: str
    received_at: datetime
    status: Status
    subject: Subject
    fault_type: str = HOST_DOWN
    rule: Rule = Rule()
    fenced: bool = False
    # Which of the witness's checks it is. An `up` takes back only that one.
    check: str = ''
    remark: str = ''  # the monitor's own text, for administrators

    @property
    def key(self) -> str:
        return key_of(self.fault_type, self.rule, self.subject)

    @property
    def urgent(self) -> bool:
        return self.status != 'up'


class FaultChanged(Message, frozen=True):
    """An operator has changed a fault; its next step need not wait."""

    type = 'fault.changed.v1'
    consumers = (INSPECTOR,)

    host: str  # empty if the fault has none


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

    subject: Subject
    rule: Rule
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
    """News of servers other than their failure."""

    type = 'servers.follow_up.v1'

    stage: Literal['suspected', 'confirmed', 'retracted', 'cleared']
    servers: list[NamedServer]

    @property
    def urgent(self) -> bool:
        return False


PortOutcome = Literal[
    'recovered',
    'moved',
    'detached',
    'deleted',
    'unaffected',
    'left_down',
    'still_down',
]
PortStage = Literal['suspected', 'opened', 'retracted', 'cleared']


class NamedPort(pydantic.BaseModel, frozen=True):
    """A port as its owner may see it, so without its host."""

    id: str
    name: str
    project_id: str
    network_id: str
    device_id: str
    device_owner: str
    status: str
    # Of the latest bad news of it, in any fault. It orders the news of a port.
    told_at: datetime
    outcome: PortOutcome | None = None  # once the fault is over for it


class PortNews(Message, frozen=True):
    """Of the ports that a fault cuts off, for their owners."""

    type = 'ports.news.v1'
    consumers = (NOTIFIER,)

    fault_id: str
    fault_type: str
    opened_at: datetime
    at: datetime
    stage: PortStage
    ports: list[NamedPort]
    # Their projects each hear of them in one event.
    listed: list[NamedPort] = []

    @property
    def urgent(self) -> bool:
        return self.stage == 'opened'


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


class Notice(pydantic.BaseModel, frozen=True):
    """An event that fires every alarm that it matches."""

    id: str = pydantic.Field(default_factory=lambda: str(uuid.uuid4()))
    at: datetime = pydantic.Field(default_factory=clock.now)
    type: str
    project_id: str | None = None  # without one it is for administrators
    resource_id: str
    fault_id: str | None = None
    traits: dict[str, str | int | None] = {}
    raw: dict[str, pydantic.JsonValue] = {}
    # An alarm that heard trouble begin returns to `ok` when it ends.
    trouble: Literal['begins', 'ends'] | None = None


class Notices(Message, frozen=True):
    type = 'notices.v1'
    consumers = (NOTIFIER,)

    notices: list[Notice]

    @property
    def urgent(self) -> bool:
        return False


class SessionChanged(Message, frozen=True):
    """Somebody has spoken on a session; its next step need not wait."""

    type = 'maintenance.session_changed.v1'
    consumers = (MAINTENANCE,)

    maintenance_session_id: str


class _Suspension(Message, frozen=True):
    maintenance_session_id: str
    suspension_id: str
    host: str


class HostInMaintenance(_Suspension, frozen=True):
    """New faults of this host are to raise no alarm, and cause no action."""

    type = 'maintenance.host_in_maintenance.v1'
    consumers = (INSPECTOR,)


class HostSuspended(_Suspension, frozen=True):
    """The inspector has stored that, so the work may start."""

    type = 'maintenance.host_suspended.v1'
    consumers = (MAINTENANCE,)


class HostMaintenanceOver(_Suspension, frozen=True):
    type = 'maintenance.host_over.v1'
    consumers = (INSPECTOR,)

    alive_at: datetime | None  # Nova has had a heartbeat since

    @property
    def urgent(self) -> bool:
        return False


class Drill(pydantic.BaseModel, frozen=True):
    """It shares no type with a fault's news, so none can take it for one."""

    id: str
    host: str
    project_id: str  # whose secret signs its webhook
    url: str
    received_at: datetime
    expires_at: datetime  # nobody waits for it after that


class DrillReported(Message, frozen=True):
    type = 'drill.reported.v1'
    consumers = (INSPECTOR,)

    drill: Drill


class DrillInspected(Message, frozen=True):
    type = 'drill.inspected.v1'
    consumers = (NOTIFIER,)

    drill: Drill
    at: datetime
    server_count: int  # whose owners a real failure would reach
