"""The inspector's work on ports: tell, check, and then mark."""

from keystoneauth1.session import Session

from doctor.core.database import Transaction
from doctor.core.runtime import Part, Runtime
from doctor.drivers.neutron.topology import NeutronTopology
from doctor.inspector.faults.fault import Fault
from doctor.inspector.links.checker import Checker
from doctor.inspector.links.finder import Finder
from doctor.inspector.links.marker import Marker
from doctor.inspector.links.queries import OPEN_COVERS
from doctor.inspector.links.teller import Teller
from doctor.inspector.links.tracker import Tracker
from doctor.inspector.links.wiring import Wiring
from doctor.inspector.queries import OPEN_IDS
from doctor.inventory.port_map import PortMap
from doctor.inventory.server_map import ServerMap


class Links:
    def __init__(
        self, runtime: Runtime, session: Session, servers: ServerMap
    ) -> None:
        conf = runtime.conf
        neutron, ports = NeutronTopology(session, conf), PortMap(servers)
        finder = Finder(ports, Wiring(conf.links.nic, conf.links.bond))
        checker = Checker(runtime, neutron, ports, self.wake)
        marker = Marker(runtime, neutron, ports)
        self._teller = Teller(runtime, ports, finder, checker, marker.wake)
        interval = min(conf.inspector.poll_interval, 1)
        self._loop = runtime.lookout.loop(
            'telling of ports',
            self._teller.look,
            interval,
            OPEN_IDS,
            OPEN_COVERS,
        )
        tracker = Tracker(runtime, neutron, ports, self.wake)
        self._parts: list[Part] = [tracker, checker, marker, self._loop]

    def start(self) -> None:
        for part in self._parts:
            part.start()

    def stop(self) -> None:
        for part in reversed(self._parts):
            part.stop()

    def changed(self, tx: Transaction, fault: Fault) -> Fault:
        """A link's fault has opened or changed, and is about to be stored."""
        return self._teller.tell(tx, fault)

    def wake(self, delay: float = 0) -> None:
        """Some fault, of any scope, has changed its state."""
        self._loop.wake(delay)
