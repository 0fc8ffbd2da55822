"""Faults while Nova talks without pause about the rest of the cloud."""

import contextlib
import itertools
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import kombu

from benchmarks import alarms
from benchmarks.figures import Figure, single
from benchmarks.publisher import Publisher
from benchmarks.receiver import Receiver
from benchmarks.stage import HOST, staged, start
from benchmarks.stopwatch import Stopwatch, figure
from doctor.inventory import queries
from doctor.simulator import actions
from tests.support import servers
from tests.support.waiting import wait_until
from tests.support.world import event

RATE = 510  # a little over the target, so that it can be reached
PER_TURN = 26  # notifications, half of them legacy and half versioned


def flood(run):
    """500 notifications a second, of 2,000 servers that each have an alarm."""
    with (
        Receiver() as receiver,
        Publisher(servers.url_of('rabbitmq')) as nova,
        staged(run, run.size(100, 4), 20, transport=nova) as world,
    ):
        db = world.doctor.db
        marker, *busy = (s for s in world.cloud.servers() if s.host != HOST)
        alarms.one_for_each(db, busy, receiver.url)
        doomed = world.cloud.servers(HOST)
        paths = alarms.one_for_each(db, doomed, receiver.url)
        start(world.doctor)
        timings, delays = [], []
        with Stopwatch.on(world, receiver, run) as stopwatch:
            stopwatch.fault(event(HOST), paths)  # not counted
            with _flooding(world.cloud, busy):
                began, before = time.monotonic(), nova.count
                for _ in range(run.rounds):
                    timings.append(stopwatch.fault(event(HOST), paths))
                    delays.append(_time_to_map(world, marker.id))
                published = nova.count - before
                rate = published / (time.monotonic() - began)
                waiting = _queued(world, 'doctor-notifier.nova')
        world.cloud.run_tasks()
        _time_to_map(world, marker.id)  # and so has all before it
        wrong = _wrongly_mapped(world)
    return [
        single('notifications published', rate, 'a second', at_least=500),
        figure('first alarm of 20', timings, 'first', at_most={'p99': 100}),
        figure('last alarm of 20', timings, 'last'),
        Figure(
            'from a migration to the stored map',
            delays,
            at_most={'p99': 1000},
            faults=0,
        ),
        single('servers wrong in the map afterwards', wrong, '', at_most=0),
        single('left in the queue of the notifier', waiting, '', RATE),
    ]


@contextlib.contextmanager
def _flooding(cloud, busy):
    """Each turn migrates a server, changes its metadata and reboots it."""
    hosts = sorted({server.host for server in busy})
    ended = threading.Event()

    def work():
        began = time.monotonic()
        for turn, server in enumerate(itertools.cycle(busy)):
            if ended.wait(began + turn * PER_TURN / RATE - time.monotonic()):
                return
            here = hosts.index(cloud.server(server.id).host)
            cloud.move(server.id, hosts[here - 1])
            cloud.set_metadata(server.id, {'turn': str(turn)})
            cloud.request(server.id, actions.HARD_REBOOT)

    with ThreadPoolExecutor(1) as pool:
        working = pool.submit(work)
        try:
            yield
        finally:
            ended.set()
        working.result()


def _time_to_map(world, server_id):
    def stored_host():
        with world.doctor.db.read() as connection:
            return queries.host_of(connection, server_id)

    host = 'compute3' if stored_host() == 'compute2' else 'compute2'
    began = time.monotonic()
    world.cloud.move(server_id, host)
    wait_until(lambda: stored_host() == host, 'the map', 300, pause=0.01)
    return 1000 * (time.monotonic() - began)


def _wrongly_mapped(world):
    with world.doctor.db.read() as connection:
        stored = queries.servers(connection)
        mapped = {(s.id, s.host, s.state, s.task) for s in stored}
    return sum(
        (s.id, s.host, s.vm_state, s.task_state) not in mapped
        for s in world.cloud.servers()
    )


def _queued(world, name):
    url = world.doctor.transport_url.replace('rabbit', 'amqp', 1)
    with kombu.Connection(url) as connection:
        channel = connection.default_channel
        return channel.queue_declare(name, passive=True).message_count
