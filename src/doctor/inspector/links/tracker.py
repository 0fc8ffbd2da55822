"""Keeping the map of ports current. Nothing waits for it."""

import logging
import queue
from collections.abc import Callable, Sequence

from doctor.core.loop import Loop
from doctor.core.runtime import Runtime
from doctor.core.transport import Notification
from doctor.drivers import notifications
from doctor.drivers.errors import CloudError
from doctor.drivers.neutron.ports import parse_port
from doctor.drivers.neutron.topology import NeutronTopology
from doctor.inspector.maps.metrics import MapMetrics
from doctor.inventory import queries as inventory
from doctor.inventory.port_map import PortMap
from doctor.inventory.ports import Port, Uplinks
from doctor.messages import INSPECTOR

LOG = logging.getLogger(__name__)

_FIRST_RETRY, _LAST_RETRY = 1.0, 60.0


class Tracker:
    def __init__(
        self,
        runtime: Runtime,
        neutron: NeutronTopology,
        ports: PortMap,
        on_snapshot: Callable[[], None],
    ) -> None:
        conf, interval = runtime.conf, runtime.conf.links.snapshot_interval
        self._db = runtime.db
        self._neutron = neutron
        self._ports = ports
        self._on_snapshot = on_snapshot
        # Neutron announces neither a port's status nor every binding.
        self._metrics = MapMetrics(
            'ports', interval, ports.get, lambda port: (port.device_id,)
        )
        runtime.health.watch(INSPECTOR, self._metrics.staleness)
        self._retry_delay = _FIRST_RETRY
        self._listening = False
        self._new_networks: queue.SimpleQueue[str] = queue.SimpleQueue()
        self._snapshots = Loop('listing ports', self._snapshot, interval)
        # Every replica has a map, so each needs every notification.
        self._listener = notifications.Listeners(
            conf,
            'neutron',
            f'doctor-inspector-ports.{conf.host}',
            self._hear_all,
            on_gap=lambda: self._snapshots.wake(notifications.SETTLING),
        )
        self._network_reader = Loop(
            'reading new networks', self._read_networks, interval
        )

    def start(self) -> None:
        self._snapshots.start()
        self._network_reader.start()

    def stop(self) -> None:
        self._listener.stop()
        self._snapshots.stop()
        self._network_reader.stop()

    def _hear_all(self, batch: Sequence[Notification]) -> None:
        for heard in batch:
            self._hear(heard)

    def _hear(self, heard: Notification) -> None:
        try:
            payload = heard.payload
            if heard.event_type == 'port.delete.end':
                self._ports.delete(payload['port_id'])
            elif heard.event_type in ('port.create.end', 'port.update.end'):
                for each in payload.get('ports') or [payload['port']]:
                    self._take(parse_port(each), 'binding:host_id' in each)
        except (AttributeError, LookupError, TypeError, ValueError) as error:
            LOG.warning(
                'Cannot read %s %s: %r', heard.event_type, heard.id, error
            )

    def _take(self, port: Port, shows_binding: bool) -> None:
        self._ports.hear(port, shows_binding)
        # A tenant's own notification of a network hides its segments.
        network = self._ports.networks.get(port.network_id)
        if network is None or (
            len(network.paths) > 1
            and set(port.subnet_ids) - network.path_of_subnet.keys()
        ):
            self._new_networks.put(port.network_id)
            self._network_reader.wake()

    def _read_networks(self) -> None:
        """What a failure loses, the next snapshot or a fault's check reads."""
        waiting = self._new_networks
        if ids := {waiting.get() for _ in range(waiting.qsize())}:
            found = self._neutron.networks(ids)
            self._ports.networks.update({n.id: n for n in found})

    def _snapshot(self) -> None:
        if not self._listening:  # first, so that no change falls in between
            self._listening = True
            self._listener.start()
        try:
            self._read_topology()
            self._read_ports()
        except CloudError:
            self._snapshots.wake(self._retry_delay)
            self._retry_delay = min(2 * self._retry_delay, _LAST_RETRY)
            raise
        self._retry_delay = _FIRST_RETRY
        self._metrics.snapshot_ended()
        LOG.info('The map holds %d ports', len(self._ports))
        self._on_snapshot()

    def _read_topology(self) -> None:
        networks, known = self._ports.networks, set(self._ports.networks)
        listed = {n.id: n for n in self._neutron.networks()}
        networks.update(listed)
        if listed:  # just after its start, Neutron may show nothing
            for id in known - listed.keys():
                del networks[id]
        with self._db.read() as connection:
            hosts = [host.name for host in inventory.hosts(connection)]
        without_agents = dict.fromkeys(hosts, Uplinks())
        self._ports.uplinks.update(without_agents | self._neutron.uplinks())

    def _read_ports(self) -> None:
        listed = self._metrics.watch(self._neutron.all_ports())
        unlisted = self._ports.correct_all(listed)
        found = self._neutron.ports_by_id(unlisted)
        self._ports.correct(found.values())
        for id in unlisted - found.keys():
            if not self._ports.was_deleted(id):
                self._ports.delete(id)
                self._metrics.corrected()
