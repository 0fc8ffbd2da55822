"""How the simulated networks and ports behave."""

import itertools
import threading
import uuid
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import Any

from doctor.simulator.notifications import Notifier, new_context
from doctor.simulator.records import (
    ZONE,
    DataPlaneStatus,
    Network,
    Port,
    PowerState,
    Server,
    State,
    stable_id,
)
from doctor.simulator.state import new_loose_port


class StalePortError(Exception):
    """The port is no longer at the revision that was named."""


class Networking:
    """The part of the cloud that is Neutron's."""

    def __init__(self, state: State, notifier: Notifier) -> None:
        self.has_data_plane_status = True  # under OVN it has not
        # Called with the method and path of each call to Neutron. It may
        # block, and may return a status with which the call is to fail.
        self.before_neutron: Callable[[str, str], int | None] | None = None
        self._state = state
        self._notifier = notifier
        self._lock = threading.RLock()
        self._numbered: list[str] = []  # the servers' ids, oldest first
        self._server_of_port: dict[str, str] = {}
        for server in state.servers.values():
            self._enlist(server)

    def networks(self) -> list[Network]:
        with self._lock:
            return list(self._state.networks.values())

    def create_network(
        self, *physnets: str | None, routed: bool = False
    ) -> Network:
        network = Network(str(uuid.uuid4()), physnets, routed)
        with self._lock:
            self._state.networks[network.id] = network
        return network

    def agents(self) -> list[tuple[str, dict[str, Any]]]:
        return list(self._state.agents)

    def add_agent(self, host: str, configurations: dict[str, Any]) -> None:
        self._state.agents.append((host, configurations))

    def ports(self) -> list[Port]:
        """Each server's own first port, and then all others."""
        with self._lock:
            return list(self.ports_after(None))

    def ports_after(
        self, marker: str | None, among: Iterable[Server] | None = None
    ) -> Iterator[Port]:
        """In that order. Of servers' own ports, only those of `among`."""
        loose, start = self.loose_ports(), 0
        if marker in self._server_of_port:
            start = self._state.servers[self._server_of_port[marker]].number
        elif marker is not None:
            position = loose.index(self._state.loose_ports[marker])
            return iter(loose[position + 1 :])
        if among is None:
            ids = itertools.islice(self._numbered, start, None)
            among = (self._state.servers[id] for id in ids)
        else:
            later = {s.number: s for s in among if s.number > start}
            among = [later[number] for number in sorted(later)]
        own = (port_of(server) for server in among if not server.deleted)
        return itertools.chain(own, loose)

    def servers_of_ports(self, port_ids: Iterable[str]) -> list[Server]:
        ids = filter(None, map(self._server_of_port.get, port_ids))
        return [self._state.servers[id] for id in ids]

    def port(self, port_id: str) -> Port:
        for server in self.servers_of_ports([port_id]):
            if not server.deleted:
                return port_of(server)
        return self._state.loose_ports[port_id]

    def loose_ports(self) -> list[Port]:
        with self._lock:
            return list(self._state.loose_ports.values())

    def create_port(self, project_name: str, **fields: Any) -> Port:
        """It is unbound and DOWN, unless `fields` say otherwise."""
        port = replace(new_loose_port(project_name), **fields)
        with self._lock:
            self._state.loose_ports[port.id] = port
        return port

    def change_port(self, port_id: str, **changes: Any) -> Port:
        """Write any fields of `Port`. Nothing follows, nobody is told."""
        with self._lock:
            old = self._state.loose_ports[port_id]
            port = replace(old, revision=old.revision + 1, **changes)
            self._state.loose_ports[port_id] = port
        return port

    def delete_port(self, port_id: str) -> None:
        with self._lock:
            del self._state.loose_ports[port_id]

    def attach_port(self, server_id: str, **fields: Any) -> Port:
        """Give a server one more port, as Nova does."""
        own = port_of(self._state.servers[server_id])
        port = replace(
            own,
            id=str(uuid.uuid4()),
            data_plane_status=None,
            revision=1,
            **fields,
        )
        with self._lock:
            self._state.loose_ports[port.id] = port
        self._announce_port('update.end', port)
        return port

    def set_data_plane_status(
        self,
        port_id: str,
        status: DataPlaneStatus,
        revision: int | None = None,
    ) -> Port:
        with self._lock:
            old = self.port(port_id)
            if revision not in (None, old.revision):
                raise StalePortError(port_id)
            if old.data_plane_status == status:
                return old
            if port_id in self._state.loose_ports:
                return self.change_port(port_id, data_plane_status=status)
            server = self._state.servers[old.device_id]
            port = replace(
                server.port,
                data_plane_status=status,
                revision=old.revision + 1,
            )
            self._state.servers[server.id] = replace(server, port=port)
            return self.port(port_id)

    def _enlist(self, server: Server) -> None:
        self._numbered.append(server.id)
        self._server_of_port[server.port.id] = server.id

    def _announce_port(self, event: str, port: Port) -> None:
        payload: dict[str, Any] = {'port': port_view(port)}
        if event == 'delete.end':
            payload['port_id'] = port.id
        self._notifier.port_event(event, payload, new_context())


def port_of(server: Server) -> Port:
    port = server.port
    plugged = server.power_state in (PowerState.RUNNING, PowerState.PAUSED)
    return Port(
        id=port.id,
        project_id=server.project_id,
        network_id=port.network_id,
        mac_address=port.mac,
        status='ACTIVE' if plugged else 'DOWN',
        host=server.host or '',
        vif_type='ovs' if server.host else 'unbound',
        device_id=server.id,
        device_owner=f'compute:{ZONE}',
        data_plane_status=port.data_plane_status,
        revision=port.revision,
        subnet_id=str(stable_id('subnet', port.network_id)),
        address=port.address,
    )


def port_view(port: Port) -> dict[str, Any]:
    view: dict[str, Any] = {
        'id': port.id,
        'name': port.name,
        'project_id': port.project_id,
        'tenant_id': port.project_id,
        'network_id': port.network_id,
        'mac_address': port.mac_address,
        'fixed_ips': [],
        'device_id': port.device_id,
        'device_owner': port.device_owner,
        'admin_state_up': port.admin_state_up,
        'status': port.status,
        'data_plane_status': port.data_plane_status,
        'revision_number': port.revision,
        'binding:host_id': port.host,
        'binding:profile': port.profile,
        'binding:vif_type': port.vif_type,
        'binding:vnic_type': port.vnic_type,
        'security_groups': [],
        'tags': [],
    }
    if port.subnet_id:
        view['fixed_ips'] = [
            {'subnet_id': port.subnet_id, 'ip_address': port.address}
        ]
    if port.subport_ids:
        subports = [{'port_id': id} for id in port.subport_ids]
        view['trunk_details'] = {'sub_ports': subports}
    return view
