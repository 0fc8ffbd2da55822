"""Time from a monitor's report to the owners' webhooks.

The four services are separate processes on the RabbitMQ and the database that
the tests use. The cloud is simulated. Run it on an otherwise idle machine.
"""

import argparse
import contextlib
import http.client
import io
import itertools
import json
import random
import statistics
import tempfile
import time
from pathlib import Path

from benchmarks.hung import HungReceivers
from benchmarks.stopwatch import stopwatch
from tests.support import servers
from tests.support.deployment import Processes
from tests.support.waiting import wait_until
from tests.support.world import World, event

HOST = 'compute1'
PROJECTS = ('tenant-a', 'tenant-b')


def one_fault(world, arrivals, hung, args):
    """Milliseconds until the answer, the first webhook and the last."""
    if args.fenced:
        world.cloud.set_power(HOST, on=False)
    world.sim.nova_delay = args.nova_delay
    body = json.dumps(event(HOST, fenced=args.fenced)).encode()
    monitor = http.client.HTTPConnection(
        world.doctor.monitor[len('http://') :]
    )
    time.sleep(args.idle * random.uniform(0.5, 1.5))  # in step with no poll

    start = time.monotonic()
    monitor.request('POST', '/v1/events', body, {'X-Auth-Token': world.token})
    assert monitor.getresponse().status == 200
    answered = time.monotonic()
    times = arrivals(args.servers)

    monitor.close()
    world.sim.nova_delay = 0
    wait_until(hung.are_all_called)
    if not args.stay_hung:
        hung.answer(sum(map(len, watched_by_hung(world, args))))
        wait_until(lambda: not has_pending_deliveries(world))
    if args.fenced:
        world.wait_until_marked(HOST)
    world.mend(HOST)
    if args.fenced:
        world.wait_for_fault(HOST, 'cleared')
    world.wait_for_messages()
    return [1000 * (t - start) for t in (answered, min(times), max(times))]


def watched_by_hung(world, args):
    """For each hung receiver, the servers that it hears of."""
    groups = [world.ids(HOST, project) for project in PROJECTS]
    if not args.hung_on_all:
        groups = [[id] for id in world.ids(HOST)]
    return list(itertools.islice(itertools.cycle(groups), args.hung))


def subscribe(world, server_ids, url):
    owner = world.cloud.server(server_ids[0]).project_id
    (project,) = (p for p in PROJECTS if world.sim.project_id(p) == owner)
    only = server_ids[0] if len(server_ids) == 1 else None
    world.subscribe(project, only, alarm_actions=[url], ok_actions=[])


def has_pending_deliveries(world):
    return world.operator.deliveries(
        state='pending', all_projects=True, limit=1
    )


def measure(args, folder):
    with (
        stopwatch() as (url, arrivals),
        HungReceivers(args.hung) as hung,
        servers.database(args.database, folder) as database_url,
        World(
            Processes(folder, database_url, servers.url_of('rabbitmq')),
            hosts=1,
            servers_per_host=args.servers,
        ) as world,
    ):
        world.doctor.configure(inspector={'poll_interval': 2})  # the default
        world.doctor.start()
        for ids, hung_url in zip(
            watched_by_hung(world, args), hung.urls, strict=True
        ):
            subscribe(world, ids, hung_url)
        for id in world.ids(HOST):
            subscribe(world, [id], url)
        return [
            one_fault(world, arrivals, hung, args) for _ in range(args.rounds)
        ]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument('--servers', type=int, default=10)
    parser.add_argument(
        '--idle',
        type=float,
        default=0,
        metavar='SECONDS',
        help='the mean pause before each report',
    )
    parser.add_argument(
        '--fenced',
        action='store_true',
        help='so that Doctor works on Nova too',
    )
    parser.add_argument(
        '--hung',
        type=int,
        default=0,
        metavar='N',
        help='further receivers, each with an alarm on one of the servers, '
        'that answer only after the round',
    )
    parser.add_argument(
        '--hung-on-all',
        action='store_true',
        help='each hears of all the servers of its project',
    )
    parser.add_argument(
        '--stay-hung', action='store_true', help='they never answer'
    )
    parser.add_argument('--rounds', type=int, default=300)
    parser.add_argument(
        '--nova-delay', type=float, default=0, metavar='SECONDS'
    )
    parser.add_argument(
        '--database', choices=['mysql', 'postgresql'], default='mysql'
    )
    args = parser.parse_args()
    with (
        tempfile.TemporaryDirectory() as folder,
        contextlib.redirect_stdout(io.StringIO()),  # the services' logs
    ):
        rounds = measure(args, Path(folder))
    print(f'{"ms until":14}{"median":>8}{"maximum":>9}{"first round":>13}')
    names = ('answer', 'first webhook', 'last webhook')
    for name, times in zip(names, zip(*rounds, strict=True), strict=True):
        median = statistics.median(times)
        print(f'{name:14}{median:8.1f}{max(times):9.1f}{times[0]:13.1f}')


if __name__ == '__main__':
    main()
