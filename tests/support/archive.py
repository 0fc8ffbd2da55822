"""Databases that releases have made, as text that any of the three can load.

Nothing here knows today's tables, as an archive has those of its own day.
"""

import json
from datetime import datetime, timedelta
from pathlib import Path

import sqlalchemy as sa

from doctor.core import migrations, schema

FOLDER = Path(__file__).parents[1] / 'upgrade' / 'databases'
PATHS = sorted(FOLDER.glob('*.jsonl'))
# So that no service forgets an archive's rows as the years go by.
_CENTURY = 36500 * 86400
KEEP_ALL = {
    'monitor': {'keep_reports_for': _CENTURY},
    'notifier': dict.fromkeys(
        ('keep_history_for', 'keep_deliveries_for'), _CENTURY
    ),
    'maintenance': {'keep_sessions_for': _CENTURY},
    'provisioning': {'keep_for': _CENTURY},
    'baremetal': dict.fromkeys(
        ('keep_history_for', 'keep_nodes_for'), _CENTURY
    ),
}
_TYPES = {
    'time': schema.Time,
    'json': sa.JSON,
    'bytes': sa.LargeBinary,
    'plain': sa.types.NullType,
    'serial': sa.types.NullType,
    'boolean': sa.Boolean,
}


def addresses_of(world):
    """An archive has these names, so it leads only to a test's own servers."""
    return {
        'http://receiver.invalid': world.receiver.url,
        'http://api.invalid': world.doctor.api,
        'http://cloud.invalid': world.sim.url,
    }


class Archive:
    """A line is the heading, a table's columns, its next row, or an answer."""

    def __init__(self, text, addresses=()):
        for name, url in dict(addresses).items():
            text = text.replace(name, url)
        heading, *lines = map(json.loads, text.splitlines())
        self.version = heading['schema']
        self.made_at = datetime.fromisoformat(heading['made_at'])
        self.monitor_token = heading['monitor_token']
        self.columns, self.rows, self.answers = {}, {}, {}
        for line in lines:
            match line:
                case {'table': table, 'columns': columns}:
                    self.columns[table], self.rows[table] = columns, []
                case {'user': user, 'get': path, 'answer': answer}:
                    self.answers[user, path] = answer
                case values:
                    row = dict(zip(columns, values, strict=True))
                    self.rows[table].append(row)

    @classmethod
    def read(cls, path, world=None):
        return cls(
            path.read_text('utf-8'), addresses_of(world) if world else {}
        )

    def load(self, db, earlier_by=timedelta()):
        """Into a database that has the archive's schema, or none."""
        migrations.upgrade(db, self.version)
        db.write(lambda tx: self._insert(tx, earlier_by))

    def _insert(self, tx, earlier_by):
        def value(kind, text):
            if text is not None and kind == 'time':
                moment = datetime.fromisoformat(text)
                return moment if moment.year == 9999 else moment - earlier_by
            return text.encode() if kind == 'bytes' else text

        for name, kinds in self.columns.items():
            columns = (sa.column(c, _TYPES[k]) for c, k in kinds.items())
            table = sa.table(name, *columns)
            tx.execute(table.delete())  # a migration may have seeded it
            tx.execute(
                table.insert(),
                [
                    {c: value(kinds[c], text) for c, text in row.items()}
                    for row in self.rows[name]
                ],
            )
            is_postgresql = tx.connection.dialect.name == 'postgresql'
            if is_postgresql and kinds.get('id') == 'serial':
                last = max(row['id'] for row in self.rows[name])
                sequence = sa.func.pg_get_serial_sequence(name, 'id')
                tx.execute(sa.select(sa.func.setval(sequence, last)))


def dump(connection):
    """The lines for every table of an SQLite database."""
    found = sa.MetaData()
    found.reflect(connection)
    for name, table in sorted(found.tables.items()):
        if name == 'alembic_version':
            continue
        yield {'table': name, 'columns': {c.name: _kind(c) for c in table.c}}
        in_order = table.select().order_by(*table.primary_key)
        for row in connection.execute(in_order):
            yield [_as_json(value) for value in row]


def _kind(column):
    if column is column.table.autoincrement_column:
        return 'serial'
    kinds = {
        sa.DateTime: 'time',
        sa.JSON: 'json',
        sa.LargeBinary: 'bytes',
        sa.Boolean: 'boolean',
    }
    found = (k for type, k in kinds.items() if isinstance(column.type, type))
    return next(found, 'plain')


def _as_json(value):
    if isinstance(value, datetime):
        return f'{value.isoformat()}+00:00'
    return value.decode() if isinstance(value, bytes) else value
