"""What one fault costs the notifier, as the number of stored alarms grows.

Each of the fault's servers has one alarm, which names it only in its query.
A tenth of the other alarms belong to the same project, and a tenth are other
projects' that name no resource.
"""

import contextlib
import time
import uuid

from benchmarks import alarms
from benchmarks.figures import Figure, single
from benchmarks.stage import folder
from doctor.core import clock, migrations
from doctor.core.database import Database
from doctor.messages import FailedServer, ServersFailed
from doctor.notifier.evaluation import subscribers
from doctor.notifier.events import faults
from tests.support import examples, servers

OWNER = examples.server().project_id
NAMES = {'sqlite': 'SQLite', 'mysql': 'MariaDB', 'postgresql': 'PostgreSQL'}


def matching(run):
    """Finding ten servers' alarms among 1,000, and among 100,000."""
    ids = [str(uuid.uuid4()) for _ in range(10)]
    failed = [FailedServer.of(examples.server(id=id)) for id in ids]
    own = [alarm(OWNER, id) for id in ids]
    stocks = [
        [*other_alarms(size - len(own)), *own]
        for size in run.size((1_000, 100_000), (20, 200))
    ]
    figures = []
    for kind, name in NAMES.items():
        few, many = (
            Figure(f'{name}, {len(stock):,} alarms', times, cloud='none')
            for stock, times in zip(
                stocks, in_turns(kind, stocks, failed, run.rounds), strict=True
            )
        )
        ratio = many.p50 / few.p50
        figures += [
            few,
            many,
            single(f'{name}, many against few', ratio, 'times', cloud='none'),
        ]
    return figures


def alarm(project_id, server_id):
    return alarms.row(project_id, server_id, 'http://127.0.0.1/')


def other_alarms(count):
    for n in range(count):
        id = str(uuid.uuid4())
        if n % 10 == 0:
            yield alarm(OWNER, id)
        else:
            yield alarm(f'project-{n // 100}', None if n % 10 == 1 else id)


def milliseconds_to_match(db, failed):
    now = clock.now()
    news = ServersFailed(
        fault_id=str(uuid.uuid4()),
        fault_type='compute.host.down',
        opened_at=now,
        at=now,
        servers=failed,
        listed=failed,
    )
    start = time.perf_counter()
    with db.read() as connection:
        effects, _ = subscribers.effects(connection, faults.of(news))
    took = time.perf_counter() - start
    assert len(effects) == len(failed)
    return 1000 * took


def in_turns(kind, stocks, failed, rounds):
    """So that a change in the machine's speed meets every stock alike."""
    with contextlib.ExitStack() as stack:
        dbs = []
        for stock in stocks:
            path = stack.enter_context(folder())
            db = Database(stack.enter_context(servers.database(kind, path)))
            stack.callback(db.close)
            migrations.upgrade(db)
            alarms.store(db, stock)
            dbs.append(db)
        times = [
            [milliseconds_to_match(db, failed) for db in dbs]
            for _ in range(rounds)
        ]
    return zip(*times, strict=True)
