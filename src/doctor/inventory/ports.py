"""Ports and their ways out of a host, as Doctor knows them.

A *path* is a physical network's name in lower case, or OVERLAY.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

DataPlaneStatus = Literal['ACTIVE', 'DOWN']

# All tunnelled networks, which leave a host by the same NIC.
OVERLAY = 'overlay'

_DIRECT = ('direct', 'direct-physical', 'macvtap', 'vdpa', 'remote-managed')


@dataclass(frozen=True, slots=True)
class Port:
    id: str
    project_id: str
    network_id: str
    device_id: str  # the server, if device_owner starts with 'compute:'
    device_owner: str
    data_plane_status: DataPlaneStatus | None
    name: str
    status: str  # ACTIVE, BUILD, DOWN or ERROR
    admin_state_up: bool
    mac_address: str
    host: str  # empty until a binding is asked for
    vif_type: str  # 'unbound', 'binding_failed', or how it is plugged
    vnic_type: str
    revision: int = 0
    subnet_ids: tuple[str, ...] = ()
    subport_ids: tuple[str, ...] = ()  # of a trunk's parent
    # Nova records these two for a port that has a NIC's own function.
    path: str = ''
    nic_mac: str = ''

    @property
    def is_bound(self) -> bool:
        plugged = self.vif_type not in ('unbound', 'binding_failed')
        return plugged and bool(self.host)

    @property
    def is_direct(self) -> bool:
        """Whether it goes past the host's switch, as with SR-IOV."""
        return self.vnic_type in _DIRECT


@dataclass(frozen=True)
class Network:
    id: str
    paths: tuple[str, ...]  # of its segments, in order; '' for a local one
    # Of a routed network. A subnet that is tied to no segment has None.
    path_of_subnet: Mapping[str, str | None] = field(default_factory=dict)


@dataclass(frozen=True)
class Uplinks:
    """What Neutron's agents say of one host. NICs are in lower case."""

    switched: frozenset[str] = frozenset()  # the paths that its switch has
    switched_nics: frozenset[tuple[str, str]] = frozenset()  # (path, NIC)
    direct_nics: frozenset[tuple[str, str]] = frozenset()


def path_of(port: Port, network: Network | None, uplinks: Uplinks) -> str:
    """The way that a port takes out of its host; empty if none is known."""
    if port.is_direct and port.path:
        return port.path
    if network is None:
        return ''
    for subnet_id in port.subnet_ids:
        if (path := network.path_of_subnet.get(subnet_id)) is not None:
            return path
    # A port does not name its segment. ML2 takes the first that the host has.
    usable = [path for path in network.paths if path in uplinks.switched]
    return next(iter(usable or network.paths), '')


def plain_mac(text: str) -> str:
    """Without the separators, in which switches and hosts differ."""
    return ''.join(filter(str.isalnum, text.lower()))
