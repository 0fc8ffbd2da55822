"""The parts of `doctor-inspector`, in the order in which they start."""

from doctor.core.runtime import Part, Runtime
from doctor.drivers.nova import Nova
from doctor.drivers.nova.moves import Moves
from doctor.drivers.session import open_session
from doctor.inspector.actions.gate import Gate
from doctor.inspector.bmcs.checker import Checker
from doctor.inspector.bmcs.registry import Bmcs
from doctor.inspector.domains import service as domains
from doctor.inspector.drills import Drills
from doctor.inspector.evacuation.evacuator import Evacuator
from doctor.inspector.evacuation.work import EvacuationWork
from doctor.inspector.faults.reports import ReportHandler
from doctor.inspector.faults.timekeeper import Timekeeper
from doctor.inspector.fencing.work import FenceWork
from doctor.inspector.links.service import Links
from doctor.inspector.maps.addresses import AddressFinder
from doctor.inspector.maps.tracker import Tracker
from doctor.inspector.queries import OPEN_IDS
from doctor.inspector.recovery.disabling import Disabler
from doctor.inspector.recovery.host_work import HostWork
from doctor.inspector.recovery.reconciler import Reconciler
from doctor.inspector.recovery.surveyor import Surveyor
from doctor.inspector.silences.suspensions import Suspensions
from doctor.inspector.telling.teller import Teller
from doctor.inventory.server_map import ServerMap
from doctor.messages import (
    INSPECTOR,
    NOTIFIER,
    DrillReported,
    FaultChanged,
    HostInMaintenance,
    HostMaintenanceOver,
    Reported,
)

_PARALLEL_HOSTS = 8
_PARALLEL_BMCS = 48  # a rack's may all be silent
_BRAKE_INTERVAL = 2


def parts(runtime: Runtime) -> list[Part]:
    session = open_session(runtime.conf)
    nova = Nova(session, runtime.conf)
    bmcs = Bmcs(runtime.conf)
    servers = ServerMap()
    teller = Teller(runtime, servers)
    tracker = Tracker(runtime, nova, servers, on_news=teller.relay)
    links = Links(runtime, session, servers)
    disabler = Disabler(runtime, nova)

    braking = runtime.lookout.loop(
        'braking', Gate(runtime).brake_if_due, _BRAKE_INTERVAL, OPEN_IDS
    )

    def wake(host: str, delay: float = 0) -> None:
        for part in teller, links, disabler, braking, evacuator:
            part.wake(delay)
        for each in reconcilers:
            each.wake(host, delay)

    def surveyed() -> None:
        evacuator.wake()
        teller.wake()

    moves = Moves(session, runtime.conf)
    evacuating = EvacuationWork(runtime, nova, moves, bmcs, servers)
    evacuator = Evacuator(runtime, evacuating, servers, wake)
    hosts = HostWork(
        runtime, nova, Surveyor(runtime, moves, servers, surveyed)
    )
    reconcilers = [Reconciler(runtime, 'reconciling', hosts, _PARALLEL_HOSTS)]
    if any(bmcs):
        fences = FenceWork(runtime, nova, bmcs, wake)
        reconcilers += [Reconciler(runtime, 'fencing', fences, _PARALLEL_BMCS)]

    reports = ReportHandler(runtime, teller, links, wake)
    inbox = runtime.inbox(INSPECTOR)
    inbox.on(Reported, reports.handle)
    inbox.on(FaultChanged, lambda _, message: wake(message.host))
    inbox.on(DrillReported, Drills(runtime.outbox, servers).handle)
    suspensions = Suspensions(runtime.outbox)
    inbox.on(HostInMaintenance, suspensions.begin)
    inbox.on(HostMaintenanceOver, suspensions.end)
    runtime.outbox.connect(NOTIFIER)
    return [
        tracker,
        links,
        inbox,
        teller,
        Timekeeper(runtime, reports, teller),
        braking,
        *reconcilers,
        evacuator,
        disabler,
        *domains.parts(runtime, session),
        Checker(runtime, nova, bmcs),
        AddressFinder(runtime, session, bmcs),
    ]
