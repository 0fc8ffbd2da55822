"""Keeping the map of hosts and servers current, and a copy of it stored."""

import logging
import threading
from collections.abc import Callable, Sequence

from doctor.core.loop import Loop, log_failure
from doctor.core.runtime import Runtime
from doctor.core.transport import Notification
from doctor.drivers import notifications
from doctor.drivers.errors import CloudError
from doctor.drivers.nova import Nova
from doctor.drivers.nova import notifications as nova_notifications
from doctor.drivers.nova.notifications import ServerNews
from doctor.inspector.maps.metrics import MapMetrics
from doctor.inventory import queries, store
from doctor.inventory.model import Host
from doctor.inventory.server_map import ServerMap
from doctor.messages import INSPECTOR

LOG = logging.getLogger(__name__)

_HOSTS_INTERVAL = 60
_RETRY_DELAY = 2
# At start, how long a fresh map is waited for when an older one is at hand.
_PATIENCE = 2
# Short transactions, since a fault may be waiting to commit.
_SAVED_AT_ONCE = 200


class Tracker:
    def __init__(
        self,
        runtime: Runtime,
        nova: Nova,
        servers: ServerMap,
        on_news: Callable[[ServerNews, str], None],
    ) -> None:
        conf = runtime.conf
        self._db = runtime.db
        self._nova = nova
        self._servers = servers
        self._on_news = on_news
        self._metrics = MapMetrics(
            'servers',
            conf.inspector.snapshot_interval,
            servers.get,
            lambda server: (server.host, server.state),
        )
        runtime.health.watch(INSPECTOR, self._metrics.staleness)
        self._seen_hosts: set[str | None] = {None}
        self._saved_hosts: tuple[list[Host], object] | None = None
        self._hosts_loaded = threading.Event()
        self._servers_loaded = threading.Event()
        self._copy_stored = threading.Event()
        self._saver = Loop('saving the map', self._save, interval=0.25)
        self._snapshots = Loop(
            'snapshot', self._snapshot, conf.inspector.snapshot_interval
        )
        # Every replica has a map, so each needs every notification.
        self._listener = notifications.Listeners(
            conf,
            'nova',
            f'doctor-inspector.{conf.host}',
            self._hear_all,
            on_gap=lambda: self._snapshots.wake(notifications.SETTLING),
        )
        self._host_reader = Loop(
            'listing hosts', self._read_hosts, _HOSTS_INTERVAL
        )
        self._loops = [
            self._host_reader,
            self._snapshots,
            self._saver,
        ]

    def start(self) -> None:
        """Return once there is a map to work from."""
        with self._db.read() as connection:
            self._servers.restore(queries.servers(connection))
            has_map = len(self._servers) or queries.hosts(connection, limit=1)
        patience = _PATIENCE if has_map else None
        # Listening comes first, so that no change falls between the two.
        self._listener.start()
        for loop in self._loops:
            loop.start()
        if self._servers_loaded.wait(patience):
            self._hosts_loaded.wait(patience)
            # Other services read the copy; a large one must not delay alarms.
            self._saver.wake()
            self._copy_stored.wait(_PATIENCE)
        else:
            LOG.warning('Nova is slow to answer; starting on the stored map')
        LOG.info('The map holds %d servers', len(self._servers))

    def stop(self) -> None:
        self._listener.stop()
        for loop in self._loops:
            loop.stop()

    def _hear_all(self, batch: Sequence[Notification]) -> None:
        for heard in batch:
            try:
                self._hear(heard)
            except Exception as error:  # the map still needs the others
                log_failure(f'Notification {heard.id}', error)

    def _hear(self, heard: Notification) -> None:
        try:
            news = nova_notifications.read(
                heard.event_type, heard.payload, heard.timestamp
            )
        except ValueError as error:
            LOG.warning(
                'Cannot read %s %s: %s', heard.event_type, heard.id, error
            )
            return
        if news is None:
            return
        if news.deleted:
            self._servers.delete(news.server.id)
        elif self._servers.update(news.server):
            if news.server.host not in self._seen_hosts:
                self._seen_hosts.add(news.server.host)
                self._host_reader.wake()
            self._on_news(news, heard.id)

    def _read_hosts(self) -> float | None:
        try:
            hosts = self._nova.list_hosts()
        except CloudError as error:
            LOG.warning('Cannot list the hosts: %s', error)
            return _RETRY_DELAY
        self._save_hosts(hosts)
        self._seen_hosts.update(host.name for host in hosts)
        self._hosts_loaded.set()
        return None

    def _save_hosts(self, hosts: list[Host]) -> None:
        with self._db.read() as connection:
            latest = hosts, queries.hosts_version(connection)
        if latest != self._saved_hosts:
            self._db.write(lambda tx: store.save_hosts(tx, hosts))
            self._saved_hosts = latest

    def _snapshot(self) -> float | None:
        try:
            listed = self._metrics.watch(self._nova.list_servers())
            unlisted = self._servers.correct(listed)
        except CloudError as error:
            LOG.warning('Cannot list the servers: %s', error)
            return _RETRY_DELAY
        try:
            self._look_up(unlisted)
        except CloudError as error:
            LOG.warning('Servers that Nova did not list are kept: %s', error)
        self._metrics.snapshot_ended()
        self._servers_loaded.set()
        return None

    def _look_up(self, server_ids: set[str]) -> None:
        for id in server_ids:
            if server := self._nova.get_server(id):
                self._servers.update(server)
            elif not self._servers.was_deleted(id):
                self._servers.delete(id)
                self._metrics.corrected()

    def _save(self) -> float | None:
        was_loaded = self._servers_loaded.is_set()
        with self._servers.saving(_SAVED_AT_ONCE) as changes:
            if changes:
                self._db.write(lambda tx: store.save_servers(tx, changes))
        if len(changes) == _SAVED_AT_ONCE:
            return 0
        if was_loaded:
            self._copy_stored.set()
        return None
