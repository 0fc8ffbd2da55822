"""The parts of `doctor-inspector`, in the order in which they start."""

from doctor.core.runtime import Part, Runtime
from doctor.drivers.nova import Nova
from doctor.drivers.session import open_session
from doctor.inspector.addresses import AddressFinder
from doctor.inspector.bmcs.checking import Checker
from doctor.inspector.bmcs.registry import Bmcs
from doctor.inspector.domains import service as domains
from doctor.inspector.hearing import Hearing
from doctor.inspector.host_work import HostWork
from doctor.inspector.links.service import Links
from doctor.inspector.reconciler import Reconciler
from doctor.inspector.scheduling import Scheduling
from doctor.inspector.telling import Teller
from doctor.inspector.timekeeper import Timekeeper
from doctor.inspector.tracker import Tracker
from doctor.inventory.server_map import ServerMap
from doctor.messages import INSPECTOR, NOTIFIER, FaultChanged, Reported


def parts(runtime: Runtime) -> list[Part]:
    session = open_session(runtime.conf)
    nova = Nova(session, runtime.conf)
    bmcs = Bmcs(runtime.conf)
    servers = ServerMap()
    teller = Teller(runtime, servers)
    tracker = Tracker(runtime, nova, servers, on_news=teller.relay)
    reconciler = Reconciler(runtime, HostWork(runtime, nova, servers, teller))
    links = Links(runtime, session, servers)
    scheduling = Scheduling(runtime, nova)

    def wake(host: str, delay: float = 0) -> None:
        for part in teller, links, scheduling:
            part.wake(delay)
        reconciler.wake(host, delay)

    hearing = Hearing(runtime, teller, links, wake)
    inbox = runtime.inbox(INSPECTOR)
    inbox.on(Reported, hearing.hear)
    inbox.on(FaultChanged, lambda _, message: wake(message.host))
    runtime.outbox.connect(NOTIFIER)
    return [
        tracker,
        links,
        inbox,
        teller,
        Timekeeper(runtime, hearing, teller),
        reconciler,
        scheduling,
        *domains.parts(runtime, session),
        Checker(runtime, nova, bmcs),
        AddressFinder(runtime, session, bmcs),
    ]
