from keystoneauth1.session import Session

from doctor.core.database import Transaction
from doctor.core.runtime import Runtime
from doctor.inspector.fault import Fault
from doctor.inventory.server_map import ServerMap


class Links:
    def __init__(
        self, runtime: Runtime, session: Session, servers: ServerMap
    ) -> None:
        pass

    def start(self) -> None:
        pass

    def stop(self) -> None:
        pass

    def changed(self, tx: Transaction, fault: Fault) -> Fault:
        """A link's fault has opened or changed, and is about to be stored."""
        return fault

    def wake(self, delay: float = 0) -> None:
        """Some fault, of any scope, has changed its state."""
