import ssl
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta, timezone

import psycopg
import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from doctor.core import migrations, schema
from doctor.core.config import ConfigError
from doctor.core.database import Database
from doctor.core.leases import leases
from tests.support import servers

NOON = datetime(2030, 1, 1, 12, 0, 0, 123456, UTC)


def add(tx, name, expires_at=NOON):
    tx.insert(
        leases, [{'name': name, 'holder': 'h', 'expires_at': expires_at}]
    )


def stored(db, column=leases.c.name):
    with db.read() as connection:
        return sorted(connection.scalars(sa.select(column)))


def test_the_migrations_make_the_tables_that_the_code_declares(db):
    with db.read() as connection:
        context = MigrationContext.configure(connection)
        assert compare_metadata(context, schema.METADATA) == []


def test_no_column_has_a_default_that_quick_inserts_would_miss():
    tables = schema.METADATA.tables.values()

    assert tables
    assert [c for table in tables for c in table.c if c.default] == []


def test_an_empty_database_is_refused_until_it_is_upgraded(database_url):
    db = Database(database_url)
    with pytest.raises(ConfigError, match='doctor-manage db upgrade'):
        migrations.require_current(db)

    migrations.upgrade(db)
    db.write(lambda tx: add(tx, 'kept'))
    migrations.upgrade(db)

    migrations.require_current(db)
    assert stored(db) == ['kept']
    db.close()


def test_times_and_letter_case_survive(db):
    tokyo = NOON.astimezone(timezone(timedelta(hours=9)))
    db.write(lambda tx: (add(tx, 'a', tokyo), add(tx, 'A')))

    assert stored(db) == ['A', 'a']
    assert stored(db, leases.c.expires_at) == [NOON, NOON]


def test_rewriting_changes_those_rows_and_no_other(db):
    db.write(lambda tx: [add(tx, name) for name in ('a', 'A', 'b')])
    later = NOON + timedelta(days=1)
    rows = [('a', "it's", later), ('b', '100%', NOON)]

    named = [dict(zip(leases.c.keys(), row, strict=True)) for row in rows]
    db.write(lambda tx: tx.rewrite(leases, named))

    with db.read() as connection:
        found = sorted(map(tuple, connection.execute(leases.select())))
    assert found == [('A', 'h', NOON), *rows]


def test_a_failed_transaction_leaves_nothing_and_calls_nobody(db):
    called = []

    def work(tx):
        add(tx, 'a')
        tx.after_commit(lambda: called.append(True))
        raise KeyError

    with pytest.raises(KeyError):
        db.write(work)
    assert (stored(db), called) == ([], [])


def test_the_loser_of_a_race_runs_again(db):
    start = threading.Barrier(4)

    def insert_if_absent(tx):
        absent = not tx.execute(sa.select(leases)).first()
        if absent:
            add(tx, 'only')
        return absent

    def race(_):
        start.wait()
        return db.write(insert_if_absent)

    with ThreadPoolExecutor(4) as pool:
        assert sorted(pool.map(race, range(4))) == [False, False, False, True]


@pytest.mark.parametrize(
    'database_url', ['mysql', 'postgresql'], indirect=True
)
def test_a_write_outlives_a_connection_that_was_cut(db, database_url):
    cut_connection(db, database_url)

    db.write(lambda tx: add(tx, 'a'))

    assert stored(db) == ['a']


@pytest.mark.parametrize(
    'database_url', ['mysql', 'postgresql'], indirect=True
)
def test_a_peek_fails_once_for_a_connection_that_was_cut(db, database_url):
    cut_connection(db, database_url)

    assert [db.peek('SELECT 7'), db.peek('SELECT 7')] == [None, (7,)]


def cut_connection(db, database_url):
    whoami, kill = {
        'mysql': ('SELECT connection_id()', 'KILL {}'),
        'postgresql': (
            'SELECT pg_backend_pid()',
            'SELECT pg_terminate_backend({}, 5000)',
        ),
    }[db.engine.dialect.name]
    with db.read() as connection:
        victim = connection.exec_driver_sql(whoami).scalar()
    other = Database(database_url)
    other.write(lambda tx: tx.execute(sa.text(kill.format(victim))))
    other.close()


@pytest.mark.parametrize(
    'database_url', ['mysql', 'postgresql'], indirect=True
)
def test_a_writer_that_freezes_loses_its_locks_and_commits_nothing(
    db, database_url
):
    db.write(lambda tx: add(tx, 'a'))
    frozen, rival = Database(database_url, 1), Database(database_url, 60)

    def rename(tx, name):
        tx.changes(leases.update().filter_by(name='a').values(name=name))

    def freeze(tx):
        rename(tx, 'frozen')
        rival.write(lambda tx: rename(tx, 'rival'))

    with pytest.raises(sa.exc.OperationalError):
        frozen.write(freeze)

    assert stored(db) == ['rival']
    frozen.close()
    rival.close()


def test_many_rows_open_no_pipeline_that_could_outlast_a_freeze(
    db, monkeypatch
):
    monkeypatch.delattr(psycopg.Connection, 'pipeline')
    rows = [{'name': n, 'holder': 'h', 'expires_at': NOON} for n in 'ab']
    revise = leases.update().where(leases.c.name == sa.bindparam('of'))
    holders = [{'of': 'a', 'holder': 'x'}, {'of': 'b', 'holder': 'y'}]

    db.write(lambda tx: tx.insert(leases, rows))
    db.write(lambda tx: tx.execute(revise, holders))

    assert stored(db, leases.c.holder) == ['x', 'y']


def test_a_connection_to_mariadb_reads_no_public_authorities(monkeypatch):
    monkeypatch.delattr(ssl.SSLContext, 'load_default_certs')
    db = Database(servers.url_of('mysql'))

    with db.read() as connection:
        assert connection.scalar(sa.select(1)) == 1
    db.close()


def test_tls_options_in_a_mariadb_url_are_heeded(tmp_path):
    url = sa.make_url(servers.url_of('mysql'))
    url = url.update_query_dict({'ssl_ca': str(tmp_path / 'missing.pem')})

    with pytest.raises(FileNotFoundError):
        Database(url.render_as_string(False)).read()
