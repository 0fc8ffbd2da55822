"""Watching the ports that Doctor cannot hold, to alarm on those that stick.

Each is entered under a type of its own, so that no report can complete it.
"""

from doctor.core import clock
from doctor.core.loop import Loop
from doctor.core.runtime import Runtime
from doctor.drivers.neutron import Neutron
from doctor.inventory import queries as inventory
from doctor.provisioning.blocks.entry import Act, Entry, Key
from doctor.provisioning.blocks.ledger import Ledger
from doctor.provisioning.blocks.ports import stuck
from doctor.provisioning.blocks.tables import objects

_TYPE, _ENTITY = 'watched_port', 'neutron'


class Watcher:
    def __init__(
        self, runtime: Runtime, ledger: Ledger, neutron: Neutron
    ) -> None:
        self._db = runtime.db
        self._leases = runtime.leases
        self._ledger = ledger
        self._neutron = neutron
        self._patience: float = runtime.conf.provisioning.stuck_port_after
        interval = self._patience / 5 or 3600
        self._loop = Loop('watching ports', self._watch, interval)

    def start(self) -> None:
        self._loop.start()

    def stop(self) -> None:
        self._loop.stop()

    def _watch(self) -> None:
        if not self._leases.acquire('provisioning:watcher'):
            return
        suspects = self._suspects() if self._patience else {}

        def note(entry: Entry) -> None:
            act = Act(clock.now())
            if entry.key in suspects:
                entry.project_id, guess = suspects[entry.key]
                entry.add(_ENTITY, act.saying(guess), self._patience, 1)
            else:
                entry.delete(act.saying('it no longer looks stuck'))

        watched = self._ledger.keys(objects.c.object_type == _TYPE, None)
        self._ledger.change_each({*watched, *suspects}, note)

    def _suspects(self) -> dict[Key, tuple[str | None, str]]:
        ports = self._neutron.ports_with_status('DOWN', 'BUILD')
        held = {key.id for key in self._ledger.keys(objects.c.held, None)}
        with self._db.read() as connection:
            states = inventory.states(connection, {p.device_id for p in ports})
        return {
            Key(_TYPE, port.id): (port.project_id or None, guess)
            for port in ports
            if port.id not in held and (guess := stuck.suspicion(port, states))
        }
