"""Which ports are on which host, from news that comes late or twice.

Neutron's revision numbers order the news of a port. It announces no live
migration, so a server's ports are taken to be wherever the server is.
"""

import operator
import threading
from collections.abc import Iterable
from dataclasses import fields, replace
from typing import NamedTuple

from doctor.inventory.packed import Deletions, Index, PackedRecords
from doctor.inventory.ports import Network, Port, Uplinks, path_of
from doctor.inventory.server_map import ServerMap

_OWN = ('device_id', 'name', 'mac_address', 'host', 'revision', 'nic_mac')
_COMMON = tuple(f.name for f in fields(Port) if f.name not in ('id', *_OWN))
_STORED = (*_COMMON, *_OWN)
_own_fields = operator.attrgetter(*_OWN)
_common_fields = operator.attrgetter(*_COMMON)


class Placed(NamedTuple):
    port: Port
    carrier: Port  # its trunk's parent, or itself
    host: str  # empty if it is not bound
    path: str


class PortMap:
    def __init__(self, servers: ServerMap) -> None:
        self.networks: dict[str, Network] = {}
        self.uplinks: dict[str, Uplinks] = {}  # of the hosts that were read
        self._servers = servers
        self._lock = threading.RLock()
        self._ports = PackedRecords()
        self._by_host = Index()
        self._by_device = Index()
        self._parents: dict[str, str] = {}
        # Where the map of servers had a port, when Neutron said otherwise.
        self._disproved: dict[str, str] = {}
        self._deleted = Deletions()

    def __len__(self) -> int:
        return len(self._ports)

    def get(self, port_id: str) -> Port | None:
        with self._lock:
            if (record := self._ports.get(port_id)) is None:
                return None
        common, own = record
        return Port(port_id, **dict(zip(_STORED, common + own, strict=True)))

    def was_deleted(self, port_id: str) -> bool:
        return port_id in self._deleted

    def on_host(self, host: str) -> list[Placed]:
        with self._lock:
            ids = set(self._by_host[host])
            for server in self._servers.on_host(host):
                ids.update(self._by_device[server.id])
            return [p for p in self.with_subports(ids) if p.host == host]

    def with_subports(self, port_ids: Iterable[str]) -> list[Placed]:
        with self._lock:
            placed = {id: p for id in port_ids if (p := self.place(id))}
            subports = {
                id for p in placed.values() for id in p.port.subport_ids
            }
            placed |= {id: p for id in subports if (p := self.place(id))}
            return [placed[id] for id in sorted(placed)]

    def place(self, port_id: str) -> Placed | None:
        with self._lock:
            if (port := self.get(port_id)) is None:
                return None
            carrier = self.get(self._parents.get(port_id, '')) or port
            host = self._host_of(carrier)
        # A switch sends each subport out by the subport's own network.
        wired = carrier if carrier.is_direct else port
        network = self.networks.get(wired.network_id)
        uplinks = self.uplinks.get(host) or Uplinks()
        return Placed(port, carrier, host, path_of(wired, network, uplinks))

    def hear(self, port: Port, shows_binding: bool) -> None:
        """Take a notification, which has the port as its caller saw it."""
        with self._lock:
            known = self.get(port.id)
            if known and port.revision <= known.revision:
                return
            if known and not shows_binding:
                port = replace(
                    port,
                    host=known.host,
                    vif_type=known.vif_type,
                    path=known.path,
                    nic_mac=known.nic_mac,
                )
            self._put(port, known)

    def correct(self, ports: Iterable[Port], fresh: bool = False) -> None:
        """Take Neutron's answer. A `fresh` one overrules the servers' map."""
        for port in ports:
            with self._lock:
                known = self.get(port.id)
                if known and port.revision < known.revision:
                    continue
                self._put(port, known)
                elsewhere = self._servers_host(port)
                if elsewhere in ('', port.host):
                    self._disproved.pop(port.id, None)
                elif fresh:
                    self._disproved[port.id] = elsewhere

    def correct_all(self, snapshot: Iterable[Port]) -> set[str]:
        """Take Neutron's whole list, and return the ports that it lacks."""
        with self._lock:
            self._ports.begin_snapshot()
        for port in snapshot:
            with self._lock:
                self._ports.mark_listed(port.id)
                self.correct([port])
        with self._lock:
            return self._ports.unlisted()

    def delete(self, port_id: str) -> None:
        with self._lock:
            self._deleted.add(port_id)
            self._disproved.pop(port_id, None)
            if known := self.get(port_id):
                self._unlist(known)
                self._ports.remove(port_id)

    def _host_of(self, port: Port) -> str:
        if not port.is_bound:
            return ''
        host = self._servers_host(port)
        return (
            port.host if host in ('', self._disproved.get(port.id)) else host
        )

    def _servers_host(self, port: Port) -> str:
        # A bare-metal port is bound to its node, and not to Nova's host.
        of_a_guest = port.device_owner.startswith('compute:')
        if not of_a_guest or port.vnic_type == 'baremetal':
            return ''
        server = self._servers.get(port.device_id)
        return (server and server.host) or ''

    def _put(self, port: Port, known: Port | None) -> None:
        if port.id in self._deleted:
            return
        if port != known:
            id = self._by_host.kept(known.host, port.id) if known else port.id
            if known:
                self._unlist(known)
            self._ports.put(id, _common_fields(port), _own_fields(port))
            self._by_host.add(port.host, id)
            device = self._servers.kept_id(port.device_id)
            self._by_device.add(device, id)
        self._parents.update(dict.fromkeys(port.subport_ids, port.id))

    def _unlist(self, port: Port) -> None:
        self._by_host.remove(port.host, port.id)
        self._by_device.remove(port.device_id, port.id)
        for id in port.subport_ids:
            if self._parents.get(id) == port.id:
                del self._parents[id]
