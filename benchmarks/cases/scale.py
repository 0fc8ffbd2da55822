"""A very large cloud, at rest and while the inspector reads all of it."""

import re
from pathlib import Path

from benchmarks import alarms
from benchmarks.figures import single
from benchmarks.receiver import Receiver
from benchmarks.stage import HOST, inspector_queues, staged, start
from benchmarks.stopwatch import Stopwatch, figure
from doctor.inventory import queries
from tests.support import servers
from tests.support.waiting import wait_until
from tests.support.world import event

SERVERS_PER_HOST = 20
PATIENCE = 900


def scale(run):
    """10,000 hosts, 200,000 servers with a port each, 100,000 alarms."""
    with Receiver() as receiver:
        with staged(run, 3, SERVERS_PER_HOST) as world:
            paths = _prepare(world, receiver)
            with Stopwatch.on(world, receiver, run) as stopwatch:
                timings = stopwatch.series(event(HOST), paths, run.rounds)
        small = figure('first alarm of 20, on 3 hosts', timings, 'first')

        hosts = run.size(10_000, 500)
        with staged(run, hosts, SERVERS_PER_HOST, crowd=hosts // 5) as world:
            return [small, *_on_large_cloud(run, world, receiver, small)]


def _on_large_cloud(run, world, receiver, small):
    # So that a snapshot is read when one is asked for, and only then.
    never = {'snapshot_interval': 86400}
    world.doctor.configure(inspector=never, links=never)
    paths = _prepare(world, receiver)
    with Stopwatch.on(world, receiver, run) as stopwatch:
        at_rest = stopwatch.series(event(HOST), paths, run.rounds)
        resident = _megabytes(world, 'VmRSS')
        meanwhile = _during_snapshot(world, stopwatch, paths)
    hosts = len(world.cloud.services())
    large = figure(f'first alarm of 20, on {hosts:,} hosts', at_rest, 'first')
    return [
        large,
        single('large against small', large.p50 / small.p50, 'times', 1.5),
        figure(
            'first alarm during a snapshot',
            meanwhile,
            'first',
            at_most={'p99': 100},
        ),
        single('the inspector at rest', resident, 'MB', 300),
        single('the inspector at its peak', _megabytes(world), 'MB', 300),
    ]


def _prepare(world, receiver):
    """Every other server has an alarm, and so have all that will fail."""
    db, everyone = world.doctor.db, world.cloud.servers()
    spared = [server for server in everyone if server.host != HOST]
    doomed = world.cloud.servers(HOST)
    alarmed = spared[::2][: len(everyone) // 2 - len(doomed)]
    alarms.one_for_each(db, alarmed, receiver.url)
    paths = alarms.one_for_each(db, doomed, receiver.url)
    start(world.doctor, PATIENCE)
    # The list is newest first, and is saved in that order.
    wait_until(lambda: _stored_host(db, everyone[0]), 'the copy', PATIENCE)
    return paths


def _during_snapshot(world, stopwatch, paths):
    """One fault after another, while servers and ports are both read."""
    oldest = world.cloud.servers('compute2')[0]
    world.cloud.notifying = False
    world.cloud.move(oldest.id, 'compute3')  # only the last page tells of it
    world.cloud.notifying = True
    world.sim.nova_calls.clear()
    # An inspector that has lost its queues reads the whole cloud again.
    doctor = world.doctor
    servers.delete_queues(doctor.transport_url, *inspector_queues(doctor))
    wait_until(
        lambda: '/servers/detail' in [c.path for c in world.sim.nova_calls],
        'the snapshot to begin',
    )
    timings = []
    while (
        _stored_host(doctor.db, oldest) != 'compute3'
        or doctor.log('inspector').count(' ports\n') < 2
    ):
        assert len(timings) < PATIENCE, 'the snapshot does not end'
        timings.append(stopwatch.fault(event(HOST), paths))
    return timings


def _stored_host(db, server):
    with db.read() as connection:
        return queries.host_of(connection, server.id)


def _megabytes(world, field='VmHWM'):
    pid = world.doctor.running['inspector'].pid
    status = Path(f'/proc/{pid}/status').read_text()
    return int(re.search(rf'{field}:\s*(\d+) kB', status)[1]) * 1024 / 1e6
