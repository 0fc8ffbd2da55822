"""The parts of `doctor-inspector`, in the order in which they start."""

from doctor.core.runtime import Part, Runtime
from doctor.drivers.nova import Nova
from doctor.drivers.session import open_session
from doctor.inspector.addresses import AddressFinder
from doctor.inspector.hearing import Hearing
from doctor.inspector.host_work import HostWork
from doctor.inspector.ledger import Ledger
from doctor.inspector.reconciler import Reconciler
from doctor.inspector.telling import Teller
from doctor.inspector.tracker import Tracker
from doctor.inventory.server_map import ServerMap
from doctor.messages import INSPECTOR, NOTIFIER, FaultChanged, HostReported


def parts(runtime: Runtime) -> list[Part]:
    session = open_session(runtime.conf)
    nova = Nova(session, runtime.conf)
    servers = ServerMap()
    teller = Teller(runtime, servers)
    tracker = Tracker(runtime, nova, servers, on_news=teller.relay)
    reconciler = Reconciler(runtime, HostWork(runtime, nova, servers, teller))

    def wake(host: str, delay: float = 0) -> None:
        teller.wake(delay)
        reconciler.wake(host, delay)

    hearing = Hearing(Ledger(runtime.outbox), teller, wake)
    inbox = runtime.inbox(INSPECTOR)
    inbox.on(HostReported, hearing.hear)
    inbox.on(FaultChanged, lambda _, message: wake(message.host))
    runtime.outbox.connect(NOTIFIER)
    return [
        tracker,
        inbox,
        teller,
        reconciler,
        AddressFinder(runtime, session),
    ]
