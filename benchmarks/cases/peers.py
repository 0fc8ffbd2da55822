"""Doctor beside the two ways that OpenStack has today, on the tests' lab.

The peers' clocks start inside their inspector, so they leave out the taking
and storing of a report, which Doctor's includes.
"""

import contextlib
import subprocess
import sys
from types import SimpleNamespace

from keystoneauth1.identity.generic import Password
from keystoneauth1.session import Session

from benchmarks import alarms
from benchmarks.figures import single
from benchmarks.receiver import Receiver
from benchmarks.stage import OWN_SETTINGS, deployed, inspector_queues, start
from benchmarks.stopwatch import Stopwatch, Timing, figure
from doctor.client import Client
from tests.contract.clouds import LabCloud
from tests.lab.labtool import api, baseline, processes, servers, settings
from tests.support.servers import delete_queues
from tests.support.world import event

CHAINS = 'conventional', 'shortcut', 'Doctor'
_TARGETS = {'shortcut': 20, 'conventional': 40}
_CALLS_IN_FLIGHT = 8


def peers(run):
    """Nova, Ceilometer and Aodh; the shortcut past Nova; and Doctor."""
    figures = []
    with _lab(), Receiver() as receiver:
        project = baseline.PROJECT
        tenant = api.Client(settings.TENANTS[project], project)
        for count in run.size((1, 10, 100), (2,)):
            timings = _all_chains(run, tenant, receiver, count)
            last = {}
            for chain in CHAINS:
                name = f'{chain}, last of {count}'
                last[chain] = figure(
                    name, timings[chain], 'last', cloud='real'
                )
            figures += last.values()
    return figures + [
        single(
            f'last of {count}: {chain} against Doctor',
            last[chain].p50 / last['Doctor'].p50,
            'times',
            at_least=target,
            cloud='real',
        )
        for chain, target in _TARGETS.items()
    ]


def medians(figures):
    """Milliseconds to the last alarm, by number of servers and by chain."""
    found = {}
    for each in figures:
        chain, _, count = each.name.partition(', last of ')
        if chain in CHAINS:
            found.setdefault(int(count), {})[chain] = each.p50
    return found


@contextlib.contextmanager
def _lab():
    """If none of it was running, none is afterwards."""

    def lab(*words):
        argv = [sys.executable, settings.SOURCE / 'lab', *words]
        subprocess.run(argv, stdout=sys.stderr, check=True)

    was_running = any(process.pid for process in processes.ALL.values())
    try:
        if not all(p.pid for p in processes.COMPUTES + processes.TELEMETRY):
            lab('up', 'telemetry')
        yield
    finally:
        if not was_running:
            lab('down')


def _all_chains(run, tenant, receiver, count):
    sizes, timings = (count, _CALLS_IN_FLIGHT, tenant.project_id), {}
    with baseline.shortcut(*sizes) as (ids, fault):
        timings['shortcut'] = _through_aodh(run, tenant, receiver, ids, fault)
    with baseline.conventional(*sizes) as (ids, fault):
        timings['Doctor'] = _through_doctor(run, tenant, receiver, ids)
        timings['conventional'] = _through_aodh(
            run, tenant, receiver, ids, fault
        )
    return timings


def _through_aodh(run, tenant, receiver, ids, fault):
    """After one fault that is not counted, as it fills Aodh's cache."""

    def one_fault():
        baseline.wait_until_idle()
        receiver.hang_up()
        arrivals = []
        began = fault(lambda: arrivals.extend(receiver.arrivals(len(ids))))
        assert sorted(each.path[1:] for each in arrivals) == sorted(ids)
        first, last = (1000 * (arrivals[n].at - began) for n in (0, -1))
        return Timing(None, first, last)

    with _aodh_alarms(tenant, ids, receiver.url):
        return [one_fault() for _ in range(run.rounds + 1)][1:]


@contextlib.contextmanager
def _aodh_alarms(tenant, ids, url):
    made = []

    def create(id):
        body = baseline.alarm_for(id) | {'alarm_actions': [f'{url}/{id}']}
        made.append(tenant('aodh', 'POST', '/v2/alarms', body)['alarm_id'])

    try:
        for id in ids:
            create(id)
        listener = processes.ALL['aodh-listener']
        listener.stop()  # for it has cached the alarms of the chain before
        processes.start([listener])
        yield
    finally:
        servers.parallel(
            lambda id: tenant('aodh', 'DELETE', f'/v2/alarms/{id}'), made
        )


def _through_doctor(run, tenant, receiver, ids):
    """Its own broker and database are durable, which the lab's are not."""
    account = {'auth_type': 'password', **LabCloud().credentials('doctor')}
    cloud = {'notification_transport_url': settings.TRANSPORT_URL}
    admin = Session(Password(**LabCloud().credentials('admin')))
    doomed = [SimpleNamespace(id=i, project_id=tenant.project_id) for i in ids]
    with contextlib.ExitStack() as stack:
        doctor = stack.enter_context(deployed(run))
        stack.callback(_delete_pools, doctor)
        stack.enter_context(doctor)
        doctor.configure(
            service_credentials=account,
            keystone_authtoken=account,
            nova=cloud,
            neutron=cloud,
            **OWN_SETTINGS,
        )
        paths = alarms.one_for_each(doctor.db, doomed, receiver.url)
        token = doctor.add_monitor('watch')
        start(doctor)
        operator = Client(admin, api_url=doctor.api)
        with Stopwatch(doctor, operator, token, receiver, run.gap) as watch:
            # Its faults take less time, so it can afford more.
            return watch.series(event(baseline.HOST), paths, 3 * run.rounds)


def _delete_pools(doctor):
    delete_queues(
        settings.TRANSPORT_URL,
        *inspector_queues(doctor),
        *(f'doctor-notifier.{service}' for service in ('nova', 'neutron')),
    )
