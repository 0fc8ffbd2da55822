"""What each host costs `doctor-maintenance`, early and late in a session.

The services are separate processes on the RabbitMQ and the database that the
tests use. The cloud is simulated, and the work is a command that does nothing.
"""

import argparse
import contextlib
import io
import multiprocessing
import tempfile
import time
from pathlib import Path

import psutil
import requests
import sqlalchemy as sa

from doctor.cmd import services
from doctor.maintenance import queries
from tests.support import servers
from tests.support.deployment import Processes
from tests.support.waiting import wait_until
from tests.support.world import World

PARTS = 5


def serve(argv, statements, calls):
    """The service as it always runs, but counted."""

    def count(counter):
        with counter.get_lock():
            counter.value += 1

    def send(*arguments, **options):
        count(calls)
        return plain_send(*arguments, **options)

    plain_send, requests.Session.send = requests.Session.send, send
    sa.event.listen(
        sa.Engine, 'before_cursor_execute', lambda *_: count(statements)
    )
    services.serve('doctor-maintenance', ['maintenance'], argv)


@contextlib.contextmanager
def counted_service(doctor):
    """Gives a reader of its milliseconds, statements and requests so far."""
    spawning = multiprocessing.get_context('spawn')
    counters = spawning.Value('q'), spawning.Value('q')
    doctor.configure(DEFAULT={'use_stderr': False})
    argv = [
        f'--config-file={doctor.config_file("maintenance")}',
        f'--log-file={doctor.folder}/maintenance.log',
    ]
    process = spawning.Process(target=serve, args=(argv, *counters))
    process.start()

    def read():
        seconds = sum(psutil.Process(process.pid).cpu_times()[:2])
        return 1000 * seconds, *(counter.value for counter in counters)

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


def measure(args, hosts, folder):
    broker = servers.url_of('rabbitmq')
    with (
        servers.database(args.database, folder) as database_url,
        World(Processes(folder, database_url, broker), hosts) as world,
    ):
        world.doctor.configure(
            maintenance={'command': 'true', 'poll_interval': 2},
            inspector={'poll_interval': 2},
        )
        world.doctor.start('notifier', 'api', 'inspector')
        wait_until(lambda: len(world.operator.hosts()) == hosts)
        populate(world, hosts)
        with counted_service(world.doctor) as read:
            start = time.monotonic()
            marks = roll(world, hosts, args.concurrency, read)
            return marks, time.monotonic() - start


def row(name, before, after):
    done, *costs = (b - a for a, b in zip(before, after, strict=True))
    return f'{name:>18}' + ''.join(f'{cost / done:12.1f}' for cost in costs)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument('--hosts', type=int, nargs='+', default=[100, 500])
    parser.add_argument('--concurrency', type=int, default=10)
    parser.add_argument(
        '--database', choices=['mysql', 'postgresql'], default='mysql'
    )
    args = parser.parse_args()
    heads = 'moves', 'CPU ms', 'statements', 'requests'
    print(f'{"for each host":>18}' + ''.join(f'{h:>12}' for h in heads))
    for hosts in args.hosts:
        with (
            tempfile.TemporaryDirectory() as folder,
            contextlib.redirect_stdout(io.StringIO()),  # the services' logs
        ):
            marks, seconds = measure(args, hosts, Path(folder))
        print(row(f'{hosts} in {seconds:.0f} s', marks[0], marks[-1]))
        for part in range(PARTS):
            print(
                row(f'fifth {part + 1}', *marks[part : part + 2]), flush=True
            )


if __name__ == '__main__':
    main()
