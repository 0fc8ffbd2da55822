"""Who is sending which delivery, and what came of each attempt.

A delivery names the process that is sending it. When that process's lease
runs out, any other takes the delivery over, so it arrives at least once.
"""

import logging
from collections.abc import Collection, Sequence
from datetime import datetime, timedelta
from typing import Any, NamedTuple

import sqlalchemy as sa

from doctor.core import clock, leases
from doctor.core.database import Database, Transaction, in_chunks
from doctor.notifier import projects, tables
from doctor.notifier.sending import lines
from doctor.notifier.sending.delivery import Attempt, Delivery, Queuing
from doctor.notifier.sending.signing import Keys
from doctor.notifier.tables import DeliveryState, deliveries

LOG = logging.getLogger(__name__)

BATCH = 500
# One whose time ran out in line still gets an attempt, unless it is this late.
_GRACE = timedelta(minutes=1)

_RECORD = deliveries.update().where(
    deliveries.c.id == sa.bindparam('delivery'),
    deliveries.c.queued_at == sa.bindparam('since'),
    deliveries.c.holder == sa.bindparam('sender'),
)
_WITH_KEYS = sa.select(*lines.DELIVERY, *projects.KEYS).join(
    tables.projects, tables.projects.c.project_id == deliveries.c.project_id
)


class Result(NamedTuple):
    delivery: Delivery
    attempt: Attempt
    retry_at: datetime | None

    @property
    def state(self) -> DeliveryState:
        if self.retry_at:
            return DeliveryState.PENDING
        failed = self.attempt.error is not None
        return DeliveryState.FAILED if failed else DeliveryState.DELIVERED


class Store:
    def __init__(
        self, db: Database, holder: str, retry_for: timedelta
    ) -> None:
        self._db = db
        self._holder = holder
        self._retry_for = retry_for
        self._mine = lines.PENDING & (deliveries.c.holder == holder)

    def claim_due(self) -> list[tuple[Delivery, Keys]]:
        due = sa.select(deliveries.c.id).where(self._is_free_and_due())
        with self._db.read() as connection:
            ids = connection.scalars(
                due.order_by(deliveries.c.due_at).limit(BATCH)
            ).all()
        return self._db.write(lambda tx: self._claim(tx, ids)) if ids else []

    def still_holds(self, delivery: Delivery) -> bool:
        query = sa.select(1).where(
            self._mine,
            deliveries.c.id == delivery.id,
            deliveries.c.queued_at == delivery.queued_at,
        )
        with self._db.read() as connection:
            return connection.scalar(query) is not None

    def record(self, results: Sequence[Result]) -> None:
        def work(tx: Transaction) -> None:
            tx.execute(_RECORD, [self._outcome(result) for result in results])
            tx.insert(tables.attempts, [_log_entry(r) for r in results])
            for result in results:
                if result.state is DeliveryState.FAILED:
                    self._give_up_behind(tx, result)
            moved = {r.delivery.line for r in results if not r.retry_at}
            lines.make_due(tx, lines.first_in_line(tx.connection, moved))

        self._db.write(work)

    def mend(self, in_hand: Collection[Queuing]) -> None:
        """Free what a lost commit or a race has left with nobody to send."""
        held = sa.select(deliveries.c.id, deliveries.c.queued_at).where(
            self._mine, deliveries.c.due_at < clock.after(-1)
        )
        with self._db.read() as connection:
            strays = [
                id
                for id, queued_at in connection.execute(held)
                if (id, queued_at) not in in_hand
            ]
            stuck = lines.first_in_line(connection)

        def work(tx: Transaction) -> None:
            lines.make_due(tx, stuck)
            for some in in_chunks(strays):
                chosen = self._mine & deliveries.c.id.in_(some)
                tx.changes(deliveries.update().where(chosen), holder=None)

        if strays or stuck:
            self._db.write(work)

    def _is_free_and_due(self) -> sa.ColumnElement[bool]:
        holder = deliveries.c.holder
        orphaned = (holder != self._holder) & holder.not_in(
            leases.live_holders()
        )
        due = lines.PENDING & (deliveries.c.due_at <= clock.now())
        return due & (holder.is_(None) | orphaned)

    def _claim(
        self, tx: Transaction, ids: Sequence[str]
    ) -> list[tuple[Delivery, Keys]]:
        chosen = deliveries.c.id.in_(ids)
        free = deliveries.update().where(chosen, self._is_free_and_due())
        tx.changes(free, holder=self._holder)
        won = _WITH_KEYS.where(chosen, self._mine)
        return [
            (Delivery(*row[: len(lines.DELIVERY)]), projects.keys_of(row))
            for row in tx.execute(won.order_by(deliveries.c.queued_at))
        ]

    def _outcome(self, result: Result) -> dict[str, Any]:
        delivery, attempt, retry_at = result
        return {
            'delivery': delivery.id,
            'since': delivery.queued_at,
            'sender': self._holder,
            'holder': None,
            'state': result.state,
            'line': delivery.line if retry_at else None,
            'attempts': delivery.attempts + 1,
            'last_error': attempt.error,
            'sent_at': attempt.started_at,
            'due_at': retry_at or attempt.ended_at,
            'finished_at': None if retry_at else attempt.ended_at,
        }

    def _give_up_behind(self, tx: Transaction, result: Result) -> None:
        """Or else the line of a receiver that hangs could grow for ever."""
        oldest = result.attempt.started_at - self._retry_for - _GRACE
        id = result.delivery.id
        if count := lines.end(
            tx,
            lines.WAITING
            & (deliveries.c.line == result.delivery.line)
            & (deliveries.c.queued_at < oldest),
            DeliveryState.FAILED,
            f'its time ran out behind delivery {id}',
        ):
            message = '%d more have failed behind delivery %s'
            tx.after_commit(lambda: LOG.error(message, count, id))


def _log_entry(result: Result) -> dict[str, Any]:
    entry = result.attempt._asdict()
    del entry['is_final']
    return entry | {'delivery_id': result.delivery.id}
