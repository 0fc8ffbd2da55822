"""What probing costs, and how soon a dead host's report is stored.

It needs root, for network namespaces. All services run in the one process
that is measured, on SQLite.
"""

import contextlib
import multiprocessing
import operator
import random
import socket
import time

import psutil
import sqlalchemy as sa

from benchmarks.figures import Figure, single
from benchmarks.stage import folder
from doctor.monitor.tables import reports
from tests.support.deployment import Processes
from tests.support.namespaces import MONITOR, Site, address, rounds_so_far
from tests.support.waiting import wait_until
from tests.support.world import World

FLEET = 'fleet'  # one namespace, which answers for every host
PREFIX = '10.200'
METHODS = {
    'ICMP': 'icmp',
    'TCP, open port': 'tcp:22',
    'TCP, closed port': 'tcp:9',
}


def probes(run):
    """Probing 1,000 hosts, of which ROUNDS die in turn. It needs root."""
    figures = []
    for name, method in METHODS.items():
        with folder() as path:
            share, rate, times, false = measure(run, method, path)
        figures += [
            single(f'{name}: processor', 100 * share, '% of a core'),
            single(f'{name}: rounds', rate, 'a second'),
            Figure(f'{name}: to the stored report', times),
            single(f'{name}: false reports', false, '', at_most=0),
        ]
    return figures


def cost(world, seconds):
    """The share of one core, and the rounds in a second."""
    process = psutil.Process(world.doctor.running['serve'].pid)

    def sample():
        rounds = rounds_so_far(world)
        return time.monotonic(), sum(process.cpu_times()[:2]), rounds

    before = sample()
    time.sleep(seconds)
    elapsed, cpu, rounds = map(operator.sub, sample(), before)
    return cpu / elapsed, rounds / elapsed


def stored(world, **filters):
    query = sa.select(sa.func.count(reports.c.id)).filter_by(**filters)
    with world.doctor.db.read() as connection:
        return connection.scalar(query)


def one_death(world, site, host):
    """Milliseconds until its report can be read from the database."""
    octets = world.cloud.service(host).address.split('.', 2)[2]
    blackhole = f'blackhole {PREFIX}.{octets} table local'
    before = stored(world, host=host)
    time.sleep(random.uniform(0, 0.2))  # in step with no round

    start = time.monotonic()
    site.ip(FLEET, f'route add {blackhole}')
    while stored(world, host=host) == before:
        assert time.monotonic() < start + 30, f'{host} was not missed'
        time.sleep(0.005)
    end = time.monotonic()

    site.ip(FLEET, f'route delete {blackhole}')
    world.wait_for_fault(host, 'cleared')
    return 1000 * (end - start)


def measure(run, method, path):
    database, count = f'sqlite:///{path}/doctor.sqlite', run.size(1000, 20)
    with (
        Site([FLEET], networks=[1]) as site,
        listening(site),
        World(
            Processes(path, database, 'doctor-local:///'),
            hosts=count,
            servers_per_host=0,
        ) as world,
    ):
        site.ip(FLEET, f'route add local {PREFIX}.0.0/16 dev lo')
        site.ip(MONITOR, f'route add {PREFIX}.0.0/16 via {address(1, 1)}')
        network = f'one {method} {PREFIX}.{{octet3}}.{{octet4}}'
        world.doctor.configure(
            probes={'network': network}, inspector={'poll_interval': 2}
        )
        world.doctor.start('serve')
        ready = f'Probing {count} host(s)'
        wait_until(lambda: ready in world.doctor.log('serve'))
        time.sleep(2)

        share, rate = cost(world, run.size(8, 1))
        hosts = [service.host for service in world.cloud.services()]
        dead = random.sample(hosts, run.rounds)
        times = [one_death(world, site, host) for host in dead]
        return share, rate, times, stored(world) - 2 * len(dead)


@contextlib.contextmanager
def listening(site):
    """Connections are made by the kernel, and accepted by a process."""
    with site.inside(FLEET):
        listener = socket.create_server(('', 22), backlog=4096)
    spawning = multiprocessing.get_context('spawn')
    process = spawning.Process(target=accept_all, args=[listener])
    with listener:
        process.start()
    try:
        yield
    finally:
        process.kill()
        process.join()


def accept_all(listener):
    listener.setblocking(False)
    while True:
        with contextlib.suppress(BlockingIOError):
            while True:
                listener.accept()[0].close()
        time.sleep(0.1)  # rarely, as real hosts take no time from the monitor
