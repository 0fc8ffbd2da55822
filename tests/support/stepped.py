"""The inspector's real parts, taking turns by hand, on a clock of the test's.

It has a real database and calls the simulator over HTTP. Nothing happens
between calls, so a seed always gives the same story.
"""

import contextlib
import itertools
import types
from datetime import UTC, datetime, timedelta

from doctor.cmd import options
from doctor.cmd.sandbox import settings_for, write_settings
from doctor.core import clock, migrations
from doctor.core.runtime import Runtime
from doctor.drivers.nova import Nova
from doctor.drivers.nova.moves import Moves
from doctor.drivers.session import open_session
from doctor.inspector import queries
from doctor.inspector.actions.api import ActionsApi
from doctor.inspector.actions.gate import Gate
from doctor.inspector.api import InspectorApi
from doctor.inspector.bmcs import store as enrolment
from doctor.inspector.bmcs.registry import Bmcs
from doctor.inspector.evacuation import evacuator
from doctor.inspector.evacuation.work import EvacuationWork
from doctor.inspector.faults.reports import ReportHandler
from doctor.inspector.faults.timekeeper import Timekeeper
from doctor.inspector.fencing.work import FenceWork
from doctor.inspector.recovery.api import RecoveryApi
from doctor.inspector.recovery.host_work import HostWork
from doctor.inspector.recovery.surveyor import Surveyor
from doctor.inspector.telling.teller import Teller
from doctor.inventory import store as inventory
from doctor.inventory.model import Host
from doctor.inventory.server_map import ServerMap
from doctor.inventory.subjects import Subject
from doctor.messages import Reported
from doctor.simulator import Simulator
from tests.support.simulated_bmcs import bmc_sections

OPERATOR = types.SimpleNamespace(name='user:admin', require=lambda rule: None)


class Killed(BaseException):
    """Nothing in the inspector catches it, so no clean-up runs."""


class _AtOnce:
    def __init__(self, *args):
        pass

    def submit(self, job, *args):
        job(*args)


class Stepped(contextlib.ExitStack):
    def __init__(self, folder, monkeypatch, hosts, per_host, **sections):
        super().__init__()
        self._time = datetime(2030, 1, 1, tzinfo=UTC)
        self._report_ids = itertools.count()
        self._calls_to_live = None
        monkeypatch.setattr(clock, 'now', self.now)
        at_once = types.SimpleNamespace(Pool=_AtOnce)
        monkeypatch.setattr(evacuator, 'liveness', at_once)
        own_time = types.SimpleNamespace(monotonic=self._seconds)
        monkeypatch.setattr(evacuator, 'time', own_time)
        self.sim = self.enter_context(
            Simulator(hosts, per_host, clock=self.now)
        )
        self.cloud = self.sim.cloud
        self.hosts = list(self.sim.bmcs)
        settings = settings_for(self.sim) | bmc_sections(self.sim) | sections
        for host, bmc in self.sim.bmcs.items():
            settings[f'bmc:{host}']['serial'] = bmc.serial
        settings['nova'] = {'report_interval': 10}
        settings['database'] = {'connection': f'sqlite:///{folder}/doctor.db'}
        write_settings(folder / 'doctor.conf', settings)
        self._conf = options.load([f'--config-file={folder}/doctor.conf'])
        self._session = open_session(self._conf)
        self._session.request = self._mortal(self._session.request)
        self._bmcs = Bmcs(self._conf)
        for entry in self._bmcs:
            entry.bmc.power_off = self._mortal(entry.bmc.power_off)
            entry.bmc.power_on = self._mortal(entry.bmc.power_on)
        self.restart()
        migrations.upgrade(self.db)
        self.db.write(self._take_stock)

    def now(self):
        return self._time

    def wait(self, seconds):
        self._time += timedelta(seconds=seconds)

    def restart(self):
        """The leases of the last one are left to expire."""
        runtime, session = Runtime(self._conf), self._session
        self.callback(runtime.db.close)
        self.db, self._calls_to_live = runtime.db, None
        nova, moves = Nova(session, self._conf), Moves(session, self._conf)
        servers, bmcs = ServerMap(), self._bmcs
        teller = Teller(runtime, servers)
        surveyor = Surveyor(runtime, moves, servers, _nothing)
        evacuating = EvacuationWork(runtime, nova, moves, bmcs, servers)
        self._reports = ReportHandler(runtime, teller, None, _nothing)
        self._timekeeper = Timekeeper(runtime, self._reports, teller)
        self._gate = Gate(runtime)
        self._evacuator = evacuator.Evacuator(
            runtime, evacuating, servers, _nothing
        )
        self._works = [
            FenceWork(runtime, nova, bmcs, _nothing),
            HostWork(runtime, nova, surveyor),
        ]
        self.faults_api = InspectorApi(runtime)
        self.actions_api = ActionsApi(runtime)
        self.recovery_api = RecoveryApi(runtime)

    def die_after(self, moments):
        """Each outside call has two: just before it, and just after it."""
        self._calls_to_live = moments

    def report(self, host, witness, status, fenced=False):
        report = Reported(
            report_id=str(next(self._report_ids)),
            witness=witness,
            received_at=self.now(),
            status=status,
            subject=Subject(host=host),
            fenced=fenced,
        )
        self.db.write(lambda tx: self._reports.handle(tx, report))

    def outages(self):
        with self.db.read() as connection:
            return {f.host: f for f in queries.outages(connection)}

    def turns(self):
        """One for each of the inspector's loops, and for each host."""
        return [
            self._gate.brake_if_due,
            self._timekeeper._look,
            self._evacuator._dispatch,
            *(
                lambda work=work, host=host: work.step(host)
                for host in sorted(self.outages())
                for work in self._works
            ),
        ]

    def take(self, turn):
        try:
            turn()
        except Killed:
            self.restart()

    def _seconds(self):
        return self._time.timestamp()

    def _take_stock(self, tx):
        hosts = list(map(Host, self.hosts))
        inventory.save_hosts(tx, hosts)
        enrolment.follow(tx, self._bmcs.assign(hosts))

    def _mortal(self, call):
        def live():
            if self._calls_to_live is not None:
                self._calls_to_live -= 1
                if self._calls_to_live < 0:
                    raise Killed

        def calling(*args, **kwargs):
            live()
            result = call(*args, **kwargs)
            live()
            return result

        return calling


def _nothing(*args):
    pass
