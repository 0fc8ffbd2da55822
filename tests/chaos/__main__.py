"""Send reports through two replicas of everything, upset them, and account.

The broker and the database are the run's own. The cloud is simulated. A seed
fixes the upsets and the callers' choices, but not the timing.
"""

import argparse
import contextlib
import logging
import shutil
import sys
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tests.chaos import accounts, figures, upsets
from tests.chaos.cluster import PATIENCE, Cluster
from tests.chaos.memory import Memory
from tests.chaos.stories import FLAKY, MORTAL, SERVERS_PER_HOST, Stories
from tests.support import private_servers
from tests.support.waiting import wait_until
from tests.support.world import World

DATABASES = {
    'mariadb': private_servers.MariaDb,
    'postgresql': private_servers.PostgreSql,
    'galera': private_servers.Galera,
}


def run(args, folder):
    """Returns the breaches."""
    with contextlib.ExitStack() as stack:
        broker = private_servers.RabbitMq(args.rabbitmq, args.quorum)
        stack.enter_context(broker)
        database = stack.enter_context(DATABASES[args.database]())
        cluster = Cluster(folder, database.urls, broker.url)
        world = World(cluster, len(MORTAL + FLAKY), SERVERS_PER_HOST)
        stack.enter_context(world)
        stories = Stories(world, args.reports, args.rate, args.seed)
        stories.set_up()
        print(f'seed {args.seed}, {args.database}, {broker.version}')

        trouble = upsets.Upsets(
            cluster, broker, database, args.seed, stories.wait_for_owed
        )
        memory, is_over = Memory(cluster), threading.Event()
        with ThreadPoolExecutor(1) as pool, contextlib.ExitStack() as ending:
            ending.callback(is_over.set)
            if args.soak:
                beside = pool.submit(memory.watch, is_over)
            else:
                beside = pool.submit(trouble.make, args.upsets, is_over)

            def may_end():
                had_all = len(trouble.log) >= len(args.upsets)
                return args.soak or had_all or beside.done()

            found = list(_breach_of(lambda: stories.play(may_end)))
            is_over.set()
            found += _breach_of(beside.result)
        _settle(world)

        print(*figures.lines(world, stories, trouble.log), sep='\n')
        if args.soak:
            for replica, thirds in memory.thirds().items():
                print(f'{replica:15} MB:', *(f'{mb:6.1f}' for mb in thirds))
            found += memory.breaches()
        if not args.untimed:
            found += figures.breaches(stories, trouble.log)
        return [*found, *accounts.breaches(world, stories, trouble.log)]


def _breach_of(action):
    try:
        action()
    except AssertionError as error:
        yield f'stuck: {error}'


def _settle(world):
    def is_quiet():
        return (
            not world.unclaimed_messages()
            and not world.operator.deliveries(
                state='pending', all_projects=True
            )
        )

    world.doctor.db.close()  # its connections may be older than a restart
    wait_until(is_quiet, 'the last deliveries', PATIENCE, pause=0.2)


def _arguments():
    parser = argparse.ArgumentParser('tox -e chaos --', description=__doc__)
    add = parser.add_argument
    add('--seed', type=int, default=1)
    add('--reports', type=int, default=2000, help='at least')
    add('--rate', type=float, default=8, help='reports a second, at most')
    add('--database', choices=DATABASES, default='mariadb')
    add('--rabbitmq', metavar='PREFIX', help="where it is, if not Debian's")
    add('--quorum', action='store_true', help='use quorum queues')
    add('--upsets', nargs='+', choices=upsets.KINDS, default=upsets.KINDS)
    add('--untimed', action='store_true', help='let alarms take any time')
    add(
        '--soak',
        type=float,
        metavar='MINUTES',
        help='upset nothing for so long, and watch the memory',
    )
    args = parser.parse_args()
    if args.soak:
        args.reports = int(args.soak * 60 * args.rate)
    if args.database == 'galera':
        args.upsets = [kind for kind in args.upsets if kind != 'database']
    return args


def main():
    args = _arguments()
    logging.disable()  # the simulated Nova's, of notifications that it lost
    folder = Path(tempfile.mkdtemp(prefix='doctor-chaos-'))
    if found := run(args, folder):
        print(*found, sep='\n')
        sys.exit(f'{len(found)} breaches; the logs are in {folder}')
    shutil.rmtree(folder)
    print('all is accounted for')


if __name__ == '__main__':
    main()
