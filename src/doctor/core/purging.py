"""Deleting old rows, with those that hang on them, in short transactions."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import sqlalchemy as sa

from doctor.core import clock
from doctor.core.database import Database, Transaction
from doctor.core.loop import Loop

# Between transactions, since a fault may be waiting to commit.
PAUSE = 0.05
_LINES_AT_ONCE = 1000

Condition = Callable[[datetime], sa.ColumnElement[bool]]


@dataclass(frozen=True)
class Purge:
    """Each `Condition` is given the time before which things are old."""

    what: str
    key: sa.Column[str]
    # Checked again by the DELETE, so MySQL lets it read no other row of the
    # same table. `settled` may, and must not turn false once it is true.
    old: Condition
    settled: Condition = lambda _: sa.true()
    # Columns that name the key. Their rows go in the same transaction.
    parts: Sequence[sa.Column[str]] = ()
    # Likewise, of tables with an `id` that may have any number of such rows.
    # These go first, so nothing may be able to revive their owner.
    logs: Sequence[sa.Column[str]] = ()
    batch: int = 500

    def count(self, db: Database, before: datetime) -> int:
        query = sa.select(sa.func.count(self.key)).where(self._due(before))
        with db.read() as connection:
            return connection.execute(query).scalar_one()

    def step(self, db: Database, before: datetime) -> int | None:
        """One transaction. Returns how many went; None if all had gone."""
        some = sa.select(self.key).where(self._due(before)).limit(self.batch)
        with db.read() as connection:
            ids = connection.scalars(some).all()
        if not ids:
            return None
        return db.write(lambda tx: self._delete(tx, ids, before))

    def loop(self, db: Database, keep_for: float, interval: float) -> Loop:
        def step() -> float | None:
            gone = self.step(db, clock.after(-keep_for))
            return None if gone is None else PAUSE

        return Loop(f'purging {self.what}', step, interval)

    def _due(self, before: datetime) -> sa.ColumnElement[bool]:
        return self.old(before) & self.settled(before)

    def _delete(
        self, tx: Transaction, ids: Sequence[str], before: datetime
    ) -> int:
        if any(_trim(tx, column, ids) for column in self.logs):
            return 0
        chosen = self.key.in_(ids)
        old = self.key.table.delete().where(chosen, self.old(before))
        count = tx.execute(old).rowcount
        if self.parts:
            revived = tx.execute(sa.select(self.key).where(chosen)).scalars()
            gone = set(ids).difference(revived)
            for column in self.parts:
                tx.execute(column.table.delete().where(column.in_(gone)))
        return count


def _trim(tx: Transaction, column: sa.Column[Any], ids: Sequence[str]) -> bool:
    """Delete some lines of a log, and tell whether more may be left."""
    id = column.table.c.id
    some = sa.select(id).where(column.in_(ids)).limit(_LINES_AT_ONCE)
    if lines := tx.connection.scalars(some).all():
        tx.execute(column.table.delete().where(id.in_(lines)))
    return len(lines) == _LINES_AT_ONCE
