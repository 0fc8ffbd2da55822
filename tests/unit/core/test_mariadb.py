"""The quick ways to MariaDB must store what SQLAlchemy's would."""

import random
from datetime import UTC, datetime, timedelta

import pytest
import sqlalchemy as sa

from doctor.core import schema
from doctor.core.database import LostRaceError

pytestmark = pytest.mark.parametrize('database_url', ['mysql'], indirect=True)

NOON = datetime(2026, 1, 1, 12, tzinfo=UTC)
PIECES = [*'\'"\\\0\n\r\x1a%_?é€😀 ', "\\'", '%s', '%(id)s', "'); --", '),(']

things = sa.Table(
    'things',
    sa.MetaData(),
    schema.key('id', sa.Integer),
    schema.optional('text', schema.Text),
    schema.optional('at', schema.Time),
    schema.optional('json', sa.JSON),
    schema.optional('flag', sa.Boolean),
    schema.optional('bytes', schema.Bytes),
    mysql_charset='utf8mb4',
)


@pytest.fixture(autouse=True)
def table(db):
    things.create(db.engine)
    yield
    things.drop(db.engine)


def stored(db):
    with db.read() as connection:
        rows = connection.execute(sa.select(things).order_by(things.c.id))
        return [row._asdict() for row in rows]


def add(tx, *ids):
    tx.insert(things, [{'id': id} for id in ids])


@pytest.mark.parametrize('mode', ['', 'NO_BACKSLASH_ESCAPES', 'ANSI_QUOTES'])
def test_values_come_back_as_they_were(db, mode):
    dice = random.Random(1)
    texts = [''.join(dice.choices(PIECES, k=n % 9)) for n in range(200)]
    rows = [
        {
            'id': n + 1,
            'text': text if n % 7 else None,
            'at': NOON + timedelta(microseconds=n % 3 * 500_001),
            'json': {text: [text, n]},
            'flag': (True, False, None)[n % 3],
            'bytes': bytes([n, 255 - n]) + text.encode(),
        }
        for n, text in enumerate(texts)
    ]

    def work(tx):
        tx.execute(sa.text(f"SET sql_mode = '{mode}'"))
        tx.insert(things, rows)
        query = sa.select(things.c.id).where(things.c.text == texts[8])
        return tx.execute(query).scalars().all()

    assert db.write(work) == [9]
    assert stored(db) == rows


def test_bytes_as_older_drivers_write_them(db):
    def work(tx):
        tx.connection.connection.dbapi_connection.post(
            "INSERT INTO things (id, bytes) VALUES (1, _binary'\udcc3\udca9')"
        )

    db.write(work)

    assert stored(db)[0]['bytes'] == 'é'.encode()


def test_json_that_python_takes_for_equal_stays_apart(db):
    rows = [{'id': 1, 'json': [1]}, {'id': 2, 'json': [True]}]

    db.write(lambda tx: tx.insert(things, rows))

    assert [repr(row['json']) for row in stored(db)] == ['[1]', '[True]']


def test_more_rows_than_fit_one_packet(db):
    rows = [{'id': n + 1, 'text': f'{n:60000}'} for n in range(300)]

    db.write(lambda tx: tx.insert(things, rows))

    assert [row['text'] for row in stored(db)] == [r['text'] for r in rows]


@pytest.mark.parametrize(
    'afterwards',
    [
        lambda tx: None,
        lambda tx: add(tx, 3),
        lambda tx: tx.execute(sa.select(things)),
    ],
)
def test_an_insert_that_fails_unseen_commits_nothing(db, afterwards):
    db.write(lambda tx: add(tx, 1))

    def work(tx):
        add(tx, 2)
        add(tx, 1)
        afterwards(tx)

    with pytest.raises(sa.exc.IntegrityError):
        db.write(work)
    db.write(lambda tx: add(tx, 4))
    assert [row['id'] for row in stored(db)] == [1, 4]


def test_an_unseen_failure_does_not_outlive_its_transaction(db):
    attempts = []

    def work(tx):
        attempts.append(None)
        if len(attempts) == 1:
            add(tx, 1, 1)
            raise LostRaceError
        add(tx, 1)

    db.write(work)

    assert (len(attempts), len(stored(db))) == (2, 1)
