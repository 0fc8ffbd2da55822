"""Finding the cloud's own addresses, which webhooks are kept away from."""

import logging
import time

from keystoneauth1.session import Session

from doctor.core import transport
from doctor.core.loop import Loop
from doctor.core.runtime import Runtime
from doctor.drivers import addresses, notifications
from doctor.drivers.errors import CloudError
from doctor.drivers.session import catalog_hosts
from doctor.inspector.bmcs.registry import Bmcs
from doctor.inventory import queries, store

LOG = logging.getLogger(__name__)

_INTERVAL = 2
_RESOLVE_EVERY = 300


class AddressFinder:
    def __init__(self, runtime: Runtime, session: Session, bmcs: Bmcs) -> None:
        self._db = runtime.db
        self._session = session
        self._own = _infrastructure(runtime) | {
            entry.bmc.settings.address.host for entry in bmcs
        }
        self._resolve_names: bool = runtime.conf.inspector.resolve_host_names
        self._version: object = None
        self._fresh_until = 0.0
        self._loop = Loop(
            "finding the cloud's addresses", self._find, _INTERVAL
        )

    def start(self) -> None:
        self._loop.start()

    def stop(self) -> None:
        self._loop.stop()

    def _find(self) -> float | None:
        try:
            apis = catalog_hosts(self._session)  # read from the cached token
        except CloudError as error:
            LOG.warning('Cannot read the catalog: %s', error)
            return 10
        with self._db.read() as connection:
            version = apis, queries.hosts_version(connection)
            fresh = time.monotonic() < self._fresh_until
            if version == self._version and fresh:
                return None
            hosts = queries.hosts(connection)
        computes = {name for h in hosts for name in (h.name, *h.aliases)}
        if not self._resolve_names:
            computes = set(filter(addresses.literal, computes))
        found = addresses.resolve_all(apis | computes | self._own)
        self._db.write(lambda tx: store.save_addresses(tx, found))
        self._version = version
        self._fresh_until = time.monotonic() + _RESOLVE_EVERY
        return None


def _infrastructure(runtime: Runtime) -> set[str]:
    """The machines of the database and the brokers."""
    conf = runtime.conf
    urls = [
        u for s in notifications.OPTIONS for u in notifications.urls(conf, s)
    ]
    hosts = {runtime.db.engine.url.host}
    for url in (
        conf.transport_url,
        conf.provisioning.rpc_transport_url,
        *urls,
    ):
        hosts.update(transport.hosts_in(conf, url))
    return set(filter(None, hosts))
