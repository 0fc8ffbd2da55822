"""Keeping the webhooks' forbidden addresses up with the cloud."""

import itertools

from doctor.core.loop import Loop
from doctor.core.runtime import Runtime
from doctor.drivers import addresses
from doctor.inventory import queries as inventory
from doctor.notifier.sending.destinations import Destinations


class Guard:
    def __init__(self, runtime: Runtime) -> None:
        options = runtime.conf.notifier
        self._db = runtime.db
        self._destinations = Destinations(
            options.allowed_networks, options.denied_networks
        )
        self._version: object = None
        self._loop = Loop("reading the cloud's addresses", self._refresh, 2)

    def start(self) -> None:
        self._refresh()  # before anything is sent
        self._loop.start()

    def stop(self) -> None:
        self._loop.stop()

    def may_reach(self, address: addresses.Address) -> bool:
        return self._destinations.may_reach(address)

    def _refresh(self) -> None:
        local = addresses.of_this_machine()
        with self._db.read() as connection:
            version = local, inventory.addresses_version(connection)
            if version == self._version:
                return
            cloud = inventory.addresses(connection).values()
        self._destinations = self._destinations.keeping_from(
            itertools.chain(local, *cloud)
        )
        self._version = version
