"""Forgetting old history, finished deliveries and ended firings."""

from collections.abc import Sequence

import sqlalchemy as sa

from doctor.core import clock
from doctor.core.database import Transaction
from doctor.core.loop import Loop
from doctor.core.runtime import Runtime
from doctor.notifier.events import Sign
from doctor.notifier.tables import (
    DeliveryState,
    attempts,
    deliveries,
    firings,
    history,
)

# Short transactions, since a fault may be waiting to commit.
_BATCH = 500
_PAUSE = 0.05
_LATEST_NEWS = 24 * 3600
_FINISHED = [s for s in DeliveryState if s is not DeliveryState.PENDING]


class Purger:
    def __init__(self, runtime: Runtime) -> None:
        options = runtime.conf.notifier
        self._db = runtime.db
        self._keep_history: int = options.keep_history_for
        self._keep_deliveries: int = options.keep_deliveries_for
        interval = min(60, self._keep_history, self._keep_deliveries)
        self._loops = [
            Loop('purging history', self._purge_history, interval),
            Loop('purging deliveries', self._purge_deliveries, interval),
            Loop('purging firings', self._purge_firings, interval=3600),
        ]

    def start(self) -> None:
        for loop in self._loops:
            loop.start()

    def stop(self) -> None:
        for loop in self._loops:
            loop.stop()

    def _purge_history(self) -> float | None:
        old = history.c.timestamp < clock.after(-self._keep_history)
        ids = self._some(history.c.event_id, old)
        if ids:
            chosen = history.delete().where(history.c.event_id.in_(ids))
            self._db.write(lambda tx: tx.changes(chosen))
        return _PAUSE if ids else None

    def _purge_deliveries(self) -> float | None:
        # A finished delivery was last due when it finished.
        old = deliveries.c.state.in_(_FINISHED) & (
            deliveries.c.due_at < clock.after(-self._keep_deliveries)
        )
        ids = self._some(deliveries.c.id, old)

        def work(tx: Transaction) -> None:
            chosen = deliveries.c.id.in_(ids)
            tx.execute(deliveries.delete().where(chosen, old))
            replayed = sa.select(deliveries.c.id).where(chosen)
            gone = set(ids).difference(tx.execute(replayed).scalars())
            tx.execute(
                attempts.delete().where(attempts.c.delivery_id.in_(gone))
            )

        if ids:
            self._db.write(work)
        return _PAUSE if ids else None

    def _purge_firings(self) -> float | None:
        limit = clock.after(-_LATEST_NEWS)
        old = (firings.c.ended_at < limit) | (
            (firings.c.sign == Sign.GONE) & (firings.c.at < limit)
        )
        ids = self._some(firings.c.alarm_id, old)
        if ids:
            chosen = firings.delete().where(firings.c.alarm_id.in_(ids), old)
            self._db.write(lambda tx: tx.changes(chosen))
        return _PAUSE if ids else None

    def _some(
        self, id: sa.Column[str], old: sa.ColumnElement[bool]
    ) -> Sequence[str]:
        with self._db.read() as connection:
            query = sa.select(id).where(old).limit(_BATCH)
            return connection.scalars(query).all()
