"""Looking at ports through the ML2 driver, which alone knows the truth."""

from collections.abc import Callable, Collection

from doctor.core import clock
from doctor.core.runtime import Runtime
from doctor.drivers.ml2 import Ml2Driver
from doctor.provisioning.blocks import agents, options
from doctor.provisioning.blocks.entry import Act, Entry
from doctor.provisioning.blocks.ports import following
from doctor.provisioning.blocks.ports.rules import PORT

# Brings an entry in line with one look, and may be called more than once.
Update = Callable[[Entry], None]


class PortReader:
    def __init__(self, runtime: Runtime) -> None:
        self._db = runtime.db
        self._rules = options.rules(runtime.conf)
        self.driver = Ml2Driver.if_configured(runtime.conf)

    def look(self, ids: Collection[str]) -> Update:
        if not (self.driver and ids):
            return lambda entry: None
        ports = self.driver.ports(ids)
        with self._db.read() as connection:
            known = agents.for_hosts(connection, {p.host for p in ports})
        found = {port.id: port for port in ports}
        gone = set(ids) - found.keys()

        def apply(entry: Entry) -> None:
            (type, id), act = entry.key, Act(clock.now())
            if type == PORT and id in found:
                needs = list(self._rules.needs(found[id], known))
                following.follow(entry, found[id], needs, act)
            elif type == PORT and id in gone and entry.hold:
                entry.delete(act.saying('the port has been deleted'))

        return apply
