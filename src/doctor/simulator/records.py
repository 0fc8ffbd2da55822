"""What the simulated cloud stores.

Records never change: one in your hand is a snapshot, so ask again for news.
"""

import functools
import uuid
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from enum import IntEnum
from ipaddress import IPv4Address
from typing import Any, Literal

DOMAIN = 'example.org'
ZONE = 'nova'
SERVICE_DOWN_TIME = timedelta(seconds=60)

DataPlaneStatus = Literal['ACTIVE', 'DOWN']
Stage = Literal['accepted', 'midway', 'arriving', 'confirming']


@functools.lru_cache(maxsize=8192)
def stable_id(kind: str, name: object) -> uuid.UUID:
    """Return an id that is the same in every run."""
    return uuid.uuid5(uuid.NAMESPACE_DNS, f'{name}.{kind}.{DOMAIN}')


def hypervisor_name(host: str) -> str:
    return f'{host}.{DOMAIN}'


class PowerState(IntEnum):
    PENDING = 0
    RUNNING = 1
    PAUSED = 3
    SHUTDOWN = 4
    SUSPENDED = 7


@dataclass(frozen=True)
class Flavor:
    name: str
    vcpus: int
    memory_mb: int
    root_gb: int
    ephemeral_gb: int


# Every server is of one size and runs one image.
FLAVOR = Flavor('sim.small', 1, 2048, 20, 0)
IMAGE_ID = str(stable_id('image', 'default'))


@dataclass(frozen=True)
class Resources:
    vcpus: int = 0
    memory_mb: int = 0
    disk_gb: int = 0

    def __add__(self, other: 'Resources') -> 'Resources':
        return Resources(
            self.vcpus + other.vcpus,
            self.memory_mb + other.memory_mb,
            self.disk_gb + other.disk_gb,
        )

    def holds(self, other: 'Resources') -> bool:
        return (
            other.vcpus <= self.vcpus
            and other.memory_mb <= self.memory_mb
            and other.disk_gb <= self.disk_gb
        )


def room_for(servers: int) -> Resources:
    sizes = FLAVOR.vcpus, FLAVOR.memory_mb, FLAVOR.root_gb
    return Resources(*(servers * size for size in sizes))


DEFAULT_CAPACITY = room_for(1000)


@dataclass(frozen=True)
class Provider:
    """A host as Placement sees it."""

    id: str
    aggregates: tuple[str, ...] = ()
    generation: int = 1


@dataclass(frozen=True)
class Service:
    """A host and its nova-compute."""

    id: str
    host: str
    address: str
    provider: Provider
    last_seen_up: datetime  # moved by heartbeats alone
    updated_at: datetime  # moved by heartbeats and by changes
    powered: bool = True
    forced_down: bool = False
    disabled: bool = False
    disabled_reason: str | None = None
    booting: bool = False  # powered, but nova-compute has yet to start
    capacity: Resources = DEFAULT_CAPACITY

    @property
    def running(self) -> bool:
        return self.powered and not self.booting

    def is_up(self, now: datetime) -> bool:
        silence = now - self.last_seen_up
        return not self.forced_down and silence <= SERVICE_DOWN_TIME


@dataclass(frozen=True)
class OwnPort:
    """A server's first port. The rest follows from the server."""

    id: str
    network_id: str
    network_name: str
    mac: str
    address: str
    data_plane_status: DataPlaneStatus | None = None
    revision: int = 1


@dataclass(frozen=True)
class Port:
    """As Neutron shows it. A loose one stays as it was last changed."""

    id: str
    project_id: str
    network_id: str
    mac_address: str
    name: str = ''
    status: str = 'DOWN'
    admin_state_up: bool = True
    host: str = ''
    vif_type: str = 'unbound'
    vnic_type: str = 'normal'
    device_id: str = ''
    device_owner: str = ''
    data_plane_status: DataPlaneStatus | None = None
    revision: int = 1
    profile: dict[str, str] = field(default_factory=dict)
    subnet_id: str | None = None
    address: str = '10.255.0.1'  # on that subnet
    subport_ids: tuple[str, ...] = ()  # it is a trunk's parent if it has any


@dataclass(frozen=True)
class Network:
    id: str
    physnets: tuple[str | None, ...]  # one for each segment; None is VXLAN
    routed: bool = False  # each segment has a subnet of its own

    def subnet_id(self, segment: int) -> str:
        return str(stable_id('subnet', f'{segment}.{self.id}'))


@dataclass(frozen=True)
class Server:
    id: str
    number: int  # counts up in order of creation
    name: str
    project_id: str
    user_id: str
    port: OwnPort
    created_at: datetime
    updated_at: datetime
    host: str | None
    vm_state: str
    power_state: PowerState
    task_state: str | None = None
    metadata: dict[str, str] = field(default_factory=dict)
    volume_backed: bool = False
    group_id: str | None = None
    migration_ids: tuple[str, ...] = ()  # oldest first

    @property
    def needs(self) -> Resources:
        disk_gb = 0 if self.volume_backed else FLAVOR.root_gb
        return Resources(FLAVOR.vcpus, FLAVOR.memory_mb, disk_gb)

    @property
    def deleted(self) -> bool:
        return self.vm_state == 'deleted'

    @property
    def node(self) -> str | None:
        return hypervisor_name(self.host) if self.host else None

    @property
    def instance_name(self) -> str:
        return f'instance-{self.number:08x}'

    @property
    def reservation_id(self) -> str:
        return f'r-{self.id[:8]}'


@dataclass(frozen=True)
class Group:
    id: str
    policy: str
    members: tuple[str, ...]
    max_per_host: int = 1


@dataclass(frozen=True)
class Migration:
    id: str
    number: int
    server_id: str
    kind: str  # evacuation, live-migration or migration
    source: str
    was: str  # the server's vm_state when the move was asked for
    created_at: datetime
    updated_at: datetime
    status: str = 'accepted'
    stage: Stage | None = 'accepted'  # None when nothing is left to do
    destination: str | None = None
    failure: str | None = None

    @property
    def is_evacuation(self) -> bool:
        return self.kind == 'evacuation'

    @property
    def is_recorded(self) -> bool:
        # The API records an evacuation, and leaves the rest to a conductor.
        return self.is_evacuation or self.stage != 'accepted'

    @property
    def target(self) -> str:
        if self.destination is None:
            raise LookupError(f'Migration {self.id} has no destination yet')
        return self.destination


@dataclass
class State:
    """All that survives a restart."""

    services: dict[str, Service] = field(default_factory=dict)  # by host
    # By id, oldest first. Deleted ones stay, as they do in Nova's database.
    servers: dict[str, Server] = field(default_factory=dict)
    # Servers whose task was asked for and now waits for their host.
    queued: set[str] = field(default_factory=set)
    loose_ports: dict[str, Port] = field(default_factory=dict)  # by id
    networks: dict[str, Network] = field(default_factory=dict)  # by id
    # Each is a host, and the `configurations` of one of its agents.
    agents: list[tuple[str, dict[str, Any]]] = field(default_factory=list)
    groups: dict[str, Group] = field(default_factory=dict)  # by id
    migrations: dict[str, Migration] = field(default_factory=dict)  # by id
    moving: set[str] = field(default_factory=set)  # those that have a stage
    # By host and migration: the servers that hold room there but are not.
    claims: dict[str, dict[str, str]] = field(default_factory=dict)


def new_service(number: int, now: datetime) -> Service:
    host = f'compute{number}'
    return Service(
        id=str(stable_id('service', host)),
        host=host,
        # On loopback, so that whoever tries it reaches no other machine.
        address=str(IPv4Address('127.1.0.0') + number),
        provider=Provider(str(stable_id('provider', host))),
        last_seen_up=now,
        updated_at=now,
    )


def new_port(number: int, project_name: str) -> OwnPort:
    return OwnPort(
        id=str(stable_id('port', number)),
        network_id=str(stable_id('network', project_name)),
        network_name=f'{project_name}-net',
        mac='fa:16:3e:' + number.to_bytes(3).hex(':'),
        address=str(IPv4Address('10.0.0.0') + number),
    )
