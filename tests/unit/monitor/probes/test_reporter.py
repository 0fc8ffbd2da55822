import contextlib
import uuid

import pytest
import sqlalchemy as sa

from doctor.cmd import options
from doctor.cmd.sandbox import write_settings
from doctor.core.runtime import Runtime, running
from doctor.monitor.intake import Intake
from doctor.monitor.probes.findings import UP, About, Finding
from doctor.monitor.probes.reporter import Reporter
from doctor.monitor.tables import reports
from tests.support.waiting import wait_until

A, B, SIGHT = About('a'), About('b'), About(network='storage')
DOWN = Finding('down', ('mgmt', 'storage'))
SUSPECTED = Finding('suspected', ('storage',))

on_sqlite = pytest.mark.parametrize('database_url', ['sqlite'], indirect=True)


@pytest.fixture
def start(db, database_url, tmp_path):
    settings = {
        'DEFAULT': {'transport_url': f'doctor-local:///{uuid.uuid4()}'},
        'database': {'connection': database_url},
    }
    write_settings(path := tmp_path / 'doctor.conf', settings)
    runtime = Runtime(options.load([f'--config-file={path}']))
    with contextlib.ExitStack() as stack:
        stack.enter_context(running([runtime]))

        def start(name='probe:one', **timing):
            reporter = Reporter(runtime.db, Intake(runtime), name, **timing)
            stack.enter_context(running([reporter]))
            return reporter

        yield start


def stored(db, at_least):
    def read():
        query = sa.select(reports).order_by(reports.c.received_at)
        with db.read() as connection:
            rows = connection.execute(query).all()
        said = [(r.hostname, r.parsed.get('status', 'down')) for r in rows]
        return len(said) >= at_least and said

    return wait_until(read, f'{at_least} reports')


def test_it_takes_back_only_its_own_words_even_after_a_restart(db, start):
    start('probe:other').offer({About('c'): DOWN})
    stored(db, 1)
    first = start()
    first.offer({A: DOWN, B: DOWN, SIGHT: Finding('down'), About('c'): UP})
    stored(db, 4)
    first.offer({A: SUSPECTED, B: UP})
    stored(db, 6)
    first.stop()

    second = start()
    assert second.recall() == {A: SUSPECTED, SIGHT: Finding('down')}
    second.offer({About('c'): UP, B: UP, A: UP, SIGHT: UP})
    assert stored(db, 8)[6:] == [('a', 'up'), (None, 'up')]


@on_sqlite
def test_only_bad_news_is_repeated(db, start):
    reporter = start(repeat_every=0.01)
    reporter.offer({A: DOWN})
    stored(db, 1)
    reporter.offer({A: UP, B: SUSPECTED})
    wait_until(lambda: stored(db, 1).count(('b', 'suspected')) > 1)
    assert stored(db, 1).count(('a', 'up')) == 1


@on_sqlite
def test_what_still_holds_is_stored_when_the_database_is_back(
    db, start, caplog
):
    def rename(old, new):
        statement = sa.text(f'ALTER TABLE {old} RENAME TO {new}')
        db.write(lambda tx: tx.execute(statement))

    reporter = start()
    rename('reports', 'away')
    reporter.offer({A: DOWN, B: SUSPECTED})
    wait_until(lambda: 'reporting probes failed' in caplog.text)
    reporter.offer({A: DOWN, B: DOWN})
    rename('away', 'reports')
    wait_until(lambda: ('b', 'down') in stored(db, 2))
    assert stored(db, 2).count(('a', 'down')) == 1
