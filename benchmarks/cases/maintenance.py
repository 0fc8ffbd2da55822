"""What each host costs `doctor-maintenance`, early and late in a session.

The work is a command that does nothing.
"""

import contextlib
import multiprocessing
import time

import psutil
import requests

from benchmarks.figures import single
from benchmarks.stage import staged
from doctor.cmd import services
from doctor.maintenance import queries
from tests.support.waiting import wait_until

PARTS = 5
CONCURRENCY = 10
COSTS = {'moves': '', 'processor': 'ms', 'HTTP requests': ''}


def maintenance(run):
    """The cost for each host of one session, which rolls over ROUNDS hosts."""
    hosts = max(run.rounds, PARTS)
    with staged(run, hosts, 4, heartbeat_interval=0.1) as world:
        world.doctor.configure(
            maintenance={'command': 'true', 'settle_time': 0},
            nova={'report_interval': 1},
        )
        world.doctor.start('notifier', 'api', 'inspector')
        wait_until(lambda: len(world.operator.hosts()) == hosts)
        populate(world, hosts)
        with counted_service(world.doctor) as read:
            began = time.monotonic()
            marks = roll(world, hosts, min(CONCURRENCY, hosts // 3), read)
            seconds = time.monotonic() - began
    return [
        single(f'a session of {hosts} hosts', seconds, 's'),
        *costs('each host', marks[0], marks[-1]),
        *costs('each of the first fifth', *marks[:2]),
        *costs('each of the last fifth', *marks[-2:]),
    ]


def costs(which, before, after):
    done, *spent = (b - a for a, b in zip(before, after, strict=True))
    return [
        single(f'{which}: {name}', total / done, unit)
        for (name, unit), total in zip(COSTS.items(), spent, strict=True)
    ]


def serve(argv, calls):
    """The service as it always runs, but counted."""

    def send(*arguments, **options):
        with calls.get_lock():
            calls.value += 1
        return plain_send(*arguments, **options)

    plain_send, requests.Session.send = requests.Session.send, send
    services.serve('doctor-maintenance', ['maintenance'], argv)


@contextlib.contextmanager
def counted_service(doctor):
    """Gives a reader of its milliseconds and its requests so far."""
    spawning = multiprocessing.get_context('spawn')
    calls = spawning.Value('q')
    doctor.configure(DEFAULT={'use_stderr': False})
    argv = [
        f'--config-file={doctor.config_file("maintenance")}',
        f'--log-file={doctor.folder}/maintenance.log',
    ]
    process = spawning.Process(target=serve, args=(argv, calls))
    process.start()

    def read():
        seconds = sum(psutil.Process(process.pid).cpu_times()[:2])
        return 1000 * seconds, calls.value

    try:
        wait_until(lambda: ' is ready' in doctor.log('maintenance'), '', 120)
        yield read
    finally:
        process.kill()
        process.join()


def populate(world, hosts):
    """One server on each host has a twin half the cloud away."""
    firsts = [world.ids(f'compute{n + 1}')[0] for n in range(hosts)]
    for pair in zip(firsts[: hosts // 2], firsts[hosts // 2 :], strict=False):
        world.cloud.create_group('anti-affinity', pair)
    for project in 'tenant-a', 'tenant-b':
        world.listen(project, 'maintenance.scheduled')


def roll(world, hosts, concurrency, read):
    """The totals at the start, and after each fifth of the hosts."""
    marks = [(0, 0, *read())]
    id = world.operator.create_maintenance(
        [f'compute{n + 1}' for n in range(hosts)],
        concurrency=concurrency,
        reply_timeout=0,
    )['session_id']
    while len(marks) <= PARTS:
        time.sleep(0.1)
        with world.doctor.db.read() as connection:
            session = queries.session(connection, id)
        assert not session.failed, world.operator.maintenance_timeline(id)[-9:]
        if session.done >= hosts * len(marks) // PARTS:
            marks.append(
                (session.done, len(world.cloud.migrations()), *read())
            )
    wait_until(lambda: world.operator.maintenance(id)['ended_at'])
    assert not any(service.disabled for service in world.cloud.services())
    return marks
