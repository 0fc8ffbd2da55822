"""From one report to its webhooks, on a cloud where nothing else happens."""

from benchmarks import alarms
from benchmarks.receiver import Receiver
from benchmarks.stage import HOST, QUICK_RETURN, staged, start
from benchmarks.stopwatch import Stopwatch, figure
from tests.support.world import event


def one(run):
    """A host with one server."""
    timings = host_fails(run, servers=1)
    return [
        figure('answer to the monitor', timings, 'answer'),
        figure('alarm', timings, 'last', at_most={'p50': 15, 'p99': 30}),
    ]


def ten(run):
    """A host with ten servers."""
    timings = host_fails(run, servers=10)
    return [
        figure('first alarm', timings, 'first'),
        figure('last alarm', timings, 'last'),
    ]


def hundred(run):
    """A host with 100 servers."""
    timings = host_fails(run, servers=100)
    return [
        figure('first alarm', timings, 'first', at_most={'p50': 30}),
        figure('last alarm', timings, 'last', at_most={'p50': 80}),
    ]


def project_wide(run):
    """One webhook that lists a project's 100 servers."""
    with Receiver() as receiver, staged(run, 3, 0) as world:
        for _ in range(100):
            world.cloud.boot('tenant-a', HOST)
        whole = {
            'field': 'traits.instance_count',
            'type': 'integer',
            'value': 100,
        }
        rule = {'event_type': 'doctor.fault.opened', 'query': [whole]}
        project_id = world.sim.project_id('tenant-a')
        url = f'{receiver.url}/all'
        alarm = alarms.row(project_id, None, url, event_rule=rule)
        alarms.store(world.doctor.db, [alarm])
        start(world.doctor)
        with Stopwatch.on(world, receiver, run) as stopwatch:
            timings = stopwatch.series(event(HOST), ['/all'], run.rounds)
    return [figure('alarm', timings, 'last', at_most={'p99': 40})]


def rack(run):
    """20 hosts with 800 servers, reported as a domain and host by host."""
    hosts = [f'compute{n + 1}' for n in range(run.size(20, 2))]
    reports = {
        'one report of the rack': {
            'type': 'domain.down',
            'details': {'domain': 'rack1', 'status': 'down'},
        },
        'a report of each host, in one POST': [event(h) for h in hosts],
    }
    figures = []
    with Receiver() as receiver, staged(run, 3 * len(hosts), 40) as world:
        doomed = [s for host in hosts for s in world.cloud.servers(host)]
        paths = alarms.one_for_each(world.doctor.db, doomed, receiver.url)
        start(world.doctor)
        world.operator.create_domain('rack1', kind='rack', hosts=hosts)
        with Stopwatch.on(world, receiver, run) as stopwatch:
            for how, report in reports.items():
                timings = stopwatch.series(report, paths, run.rounds)
                limit = {'p99': 800}
                figures += [
                    figure(f'{how}: first alarm', timings, 'first'),
                    figure(
                        f'{how}: last alarm', timings, 'last', at_most=limit
                    ),
                ]
    return figures


def slow_nova(run):
    """A fenced host with 50 servers, while Nova answers no call at all."""
    with (
        Receiver() as receiver,
        staged(run, 3, run.size(50, 2), heartbeat_interval=0.1) as world,
        Stopwatch.on(world, receiver, run) as stopwatch,
    ):
        world.doctor.configure(**QUICK_RETURN)
        doomed = world.cloud.servers(HOST)
        paths = alarms.one_for_each(world.doctor.db, doomed, receiver.url)
        start(world.doctor)
        timings = []
        for _ in range(run.rounds + 1):
            world.cloud.set_power(HOST, on=False)
            receiver.hang_up()
            hold = world.hold_nova(lambda method, path: True)
            timings.append(stopwatch.time(event(HOST, fenced=True), paths))
            hold.wait_for()
            hold.release()
            world.wait_until_marked(HOST)
            world.mend(HOST)
            world.wait_for_fault(HOST, 'cleared')
            stopwatch.clear()
    return [
        figure('first alarm', timings[1:], 'first'),
        figure('last alarm', timings[1:], 'last'),
    ]


def host_fails(run, servers):
    with Receiver() as receiver, staged(run, 3, servers) as world:
        doomed = world.cloud.servers(HOST)
        paths = alarms.one_for_each(world.doctor.db, doomed, receiver.url)
        start(world.doctor)
        with Stopwatch.on(world, receiver, run) as stopwatch:
            return stopwatch.series(event(HOST), paths, run.rounds)
