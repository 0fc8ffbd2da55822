"""A world whose database comes from an archive."""

import uuid
from datetime import timedelta

import sqlalchemy as sa

from doctor.core import clock, migrations
from tests.support import archive
from tests.support.deployment import Threads
from tests.support.world import World
from tests.upgrade import story


class Restored(World):
    """Its schema is the archive's, until `upgrade`."""

    def __init__(self, folder, url, path, earlier_by=timedelta()):
        self._source = path, earlier_by
        bus = f'doctor-local:///{uuid.uuid4()}'
        super().__init__(
            Threads(folder, url, bus, schema=False), **story.CLOUD
        )

    def _register_monitor(self):
        path, earlier_by = self._source
        self.archive = archive.Archive.read(path, self)
        self.archive.load(self.doctor.db, earlier_by)
        return self.archive.monitor_token

    def upgrade(self):
        migrations.upgrade(self.doctor.db)

    def rows(self, name, *columns):
        table = sa.table(name, *map(sa.column, columns))
        with self.doctor.db.read() as connection:
            return connection.execute(table.select()).all()

    def counts(self):
        columns = self.archive.columns
        return {n: len(self.rows(n, next(iter(columns[n])))) for n in columns}


def aged(folder, url, days, path=archive.PATHS[-1]):
    """As if the archive had been made so long ago."""
    made_at = archive.Archive.read(path).made_at
    earlier_by = made_at - clock.now() + timedelta(days=days)
    return Restored(folder, url, path, earlier_by)
