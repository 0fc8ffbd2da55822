"""What probing costs, and how soon a dead host's report is stored.

It needs root, for network namespaces. All services run in the one process
that is measured. The cloud is simulated. Run it on an otherwise idle machine.
"""

import argparse
import contextlib
import io
import multiprocessing
import operator
import random
import socket
import statistics
import tempfile
import time
from pathlib import Path

import psutil
import sqlalchemy as sa

from doctor.monitor.tables import reports
from tests.support.deployment import Processes
from tests.support.namespaces import MONITOR, Site, address, rounds_so_far
from tests.support.waiting import wait_until
from tests.support.world import World

FLEET = 'fleet'  # one namespace, which answers for every host
PREFIX = '10.200'
METHODS = {'icmp': 'icmp', 'tcp': 'tcp:22', 'tcp-refused': 'tcp:9'}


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


def measure(args, method, folder):
    database = f'sqlite:///{folder}/doctor.sqlite'
    with (
        Site([FLEET], networks=[1]) as site,
        listening(site),
        World(
            Processes(folder, database, 'doctor-local:///'),
            hosts=args.hosts,
            servers_per_host=0,
        ) as world,
    ):
        site.ip(FLEET, f'route add local {PREFIX}.0.0/16 dev lo')
        site.ip(MONITOR, f'route add {PREFIX}.0.0/16 via {address(1, 1)}')
        if args.ping_socket:
            site.sysctl(MONITOR, 'net.ipv4.ping_group_range', '0 0')
        network = f'one {method} {PREFIX}.{{octet3}}.{{octet4}}'
        world.doctor.configure(
            probes={'network': network}, inspector={'poll_interval': 2}
        )
        world.doctor.start('serve')
        ready = f'Probing {args.hosts} host(s)'
        wait_until(lambda: ready in world.doctor.log('serve'))
        time.sleep(2)

        share, rate = cost(world, args.seconds)
        hosts = [service.host for service in world.cloud.services()]
        dead = random.sample(hosts, args.deaths)
        times = [one_death(world, site, host) for host in dead]
        return share, rate, times, stored(world) - 2 * len(dead)


@contextlib.contextmanager
def listening(site):
    """Connections are made by the kernel, and accepted by a process."""
    with site.inside(FLEET):
        listener = socket.create_server(('', 22), backlog=4096)
    process = multiprocessing.Process(target=accept_all, args=[listener])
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


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument('--hosts', type=int, default=1000)
    parser.add_argument('--method', choices=METHODS, action='append')
    parser.add_argument(
        '--ping-socket', action='store_true', help='in place of a raw one'
    )
    parser.add_argument(
        '--seconds', type=float, default=20, help='for the processor time'
    )
    parser.add_argument('--deaths', type=int, default=20)
    args = parser.parse_args()
    print('method       % of a core  rounds/s  median ms  maximum ms  false')
    for name in args.method or METHODS:
        with (
            tempfile.TemporaryDirectory() as folder,
            contextlib.redirect_stdout(io.StringIO()),  # the services' logs
        ):
            share, rate, times, false = measure(
                args, METHODS[name], Path(folder)
            )
        print(
            f'{name:12}{100 * share:12.1f}{rate:10.2f}'
            f'{statistics.median(times):11.0f}{max(times):12.0f}{false:7}'
        )


if __name__ == '__main__':
    main()
