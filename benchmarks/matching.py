"""What one fault costs the notifier, as the number of stored alarms grows.

Each of the fault's servers has one alarm, which names it only in its query.
A tenth of the other alarms belong to the same project, and a tenth are other
projects' that name no resource.
"""

import argparse
import contextlib
import statistics
import tempfile
import time
import uuid
from pathlib import Path

from doctor.core import clock, migrations
from doctor.core.database import Database, in_chunks
from doctor.messages import FailedServer, ServersFailed
from doctor.notifier import fault_events, projects, subscribers, tables
from doctor.notifier.alarm import NewAlarm
from doctor.notifier.api.alarms import new_row
from tests.support import examples, servers
from tests.support.world import alarm_body

SIZES = (1_000, 100_000)
OWNER = examples.server().project_id


def alarm(project_id, server_id):
    body = NewAlarm(**alarm_body('http://127.0.0.1/', server_id))
    return new_row(body, project_id, 'u')


def other_alarms(count):
    for n in range(count):
        id = str(uuid.uuid4())
        if n % 10 == 0:
            yield alarm(OWNER, id)
        else:
            yield alarm(f'project-{n // 100}', None if n % 10 == 1 else id)


def store(db, rows):
    def work(tx):
        for project_id in {row['project_id'] for row in some}:
            projects.lock(tx, project_id)
        tx.insert(tables.alarms, some)

    for some in in_chunks(rows):  # noqa: B007
        db.write(work)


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
        effects, _ = subscribers.effects(connection, fault_events.of(news))
    took = time.perf_counter() - start
    assert len(effects) == len(failed)
    return 1000 * took


def measure(kind, args):
    ids = [str(uuid.uuid4()) for _ in range(args.servers)]
    failed = [FailedServer.of(examples.server(id=id)) for id in ids]
    with contextlib.ExitStack() as stack:
        dbs = []
        for size in SIZES:
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            db = Database(stack.enter_context(servers.database(kind, folder)))
            stack.callback(db.close)
            migrations.upgrade(db)
            own = [alarm(OWNER, id) for id in ids]
            store(db, [*other_alarms(size - len(own)), *own])
            dbs.append(db)
        # In turns, so that a change in the machine's speed meets both.
        rounds = [
            [milliseconds_to_match(db, failed) for db in dbs]
            for _ in range(args.rounds)
        ]
    return map(statistics.median, zip(*rounds, strict=True))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument('--servers', type=int, default=10)
    parser.add_argument('--rounds', type=int, default=300)
    args = parser.parse_args()
    print(f'{"median ms":12}{SIZES[0]:>8,}{SIZES[1]:>9,}{"ratio":>7}')
    for kind in servers.DATABASES:
        few, many = measure(kind, args)
        print(f'{kind:12}{few:8.2f}{many:9.2f}{many / few:7.2f}')


if __name__ == '__main__':
    main()
