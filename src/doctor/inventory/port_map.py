"""Which ports are on which host, from news that comes late or twice.

Neutron's revision numbers order the news of a port. It announces no live
migration, so a server's ports are taken to be wherever the server is.
"""

import collections
import threading
from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

from doctor.inventory.ports import Network, Port, Uplinks, path_of
from doctor.inventory.server_map import ServerMap

_REMEMBERED_DELETIONS = 50_000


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
        self._ports: dict[str, Port] = {}
        self._by_host: dict[str, set[str]] = {}
        self._by_device: dict[str, set[str]] = {}
        self._parents: dict[str, str] = {}
        # Where the map of servers had a port, when Neutron said otherwise.
        self._disproved: dict[str, str] = {}
        self._deleted: collections.OrderedDict[str, None] = (
            collections.OrderedDict()
        )

    def ids(self) -> set[str]:
        with self._lock:
            return set(self._ports)

    def get(self, port_id: str) -> Port | None:
        with self._lock:
            return self._ports.get(port_id)

    def was_deleted(self, port_id: str) -> bool:
        return port_id in self._deleted

    def on_host(self, host: str) -> list[Placed]:
        with self._lock:
            ids = set(self._by_host.get(host, ()))
            for server in self._servers.on_host(host):
                ids.update(self._by_device.get(server.id, ()))
            return [p for p in self.with_subports(ids) if p.host == host]

    def with_subports(self, port_ids: Iterable[str]) -> list[Placed]:
        with self._lock:
            ids = {id for id in port_ids if id in self._ports}
            ids.update(*[self._ports[id].subport_ids for id in ids])
            return [p for id in sorted(ids) if (p := self.place(id))]

    def place(self, port_id: str) -> Placed | None:
        with self._lock:
            if (port := self._ports.get(port_id)) is None:
                return None
            carrier = self._ports.get(self._parents.get(port_id, ''), port)
            host = self._host_of(carrier)
        # A switch sends each subport out by the subport's own network.
        wired = carrier if carrier.is_direct else port
        network = self.networks.get(wired.network_id)
        uplinks = self.uplinks.get(host) or Uplinks()
        return Placed(port, carrier, host, path_of(wired, network, uplinks))

    def hear(self, port: Port, shows_binding: bool) -> None:
        """Take a notification, which has the port as its caller saw it."""
        with self._lock:
            known = self._ports.get(port.id)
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
            self._put(port)

    def correct(self, ports: Iterable[Port], fresh: bool = False) -> None:
        """Take Neutron's answer. A `fresh` one overrules the servers' map."""
        for port in ports:
            with self._lock:
                known = self._ports.get(port.id)
                if known and port.revision < known.revision:
                    continue
                self._put(port)
                elsewhere = self._servers_host(port)
                if elsewhere in ('', port.host):
                    self._disproved.pop(port.id, None)
                elif fresh:
                    self._disproved[port.id] = elsewhere

    def delete(self, port_id: str) -> None:
        with self._lock:
            # Remembered, so that a late update does not bring it back.
            self._deleted[port_id] = None
            if len(self._deleted) > _REMEMBERED_DELETIONS:
                self._deleted.popitem(last=False)
            self._disproved.pop(port_id, None)
            self._remove(port_id)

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

    def _put(self, port: Port) -> None:
        if port.id in self._deleted:
            return
        self._remove(port.id)
        self._ports[port.id] = port
        self._by_host.setdefault(port.host, set()).add(port.id)
        self._by_device.setdefault(port.device_id, set()).add(port.id)
        self._parents.update(dict.fromkeys(port.subport_ids, port.id))

    def _remove(self, port_id: str) -> None:
        if (port := self._ports.pop(port_id, None)) is None:
            return
        _unlist(self._by_host, port.host, port_id)
        _unlist(self._by_device, port.device_id, port_id)
        for id in port.subport_ids:
            if self._parents.get(id) == port_id:
                del self._parents[id]


def _unlist(index: dict[str, set[str]], key: str, port_id: str) -> None:
    index[key].discard(port_id)
    if not index[key]:
        del index[key]
