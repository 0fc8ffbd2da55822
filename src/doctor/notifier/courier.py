"""Sending stored deliveries until they arrive, or their time is up.

A delivery names the process that is sending it. When that process's lease
runs out, any other takes the delivery over, so it arrives at least once.
"""

import functools
import logging
import queue
from collections.abc import Sequence
from dataclasses import dataclass, fields
from datetime import datetime, timedelta
from typing import Any

import prometheus_client
import sqlalchemy as sa

from doctor.core import clock, leases
from doctor.core.config import ConfigError
from doctor.core.database import Transaction
from doctor.core.loop import Loop, log_failure
from doctor.core.runtime import Runtime
from doctor.drivers import webhook
from doctor.notifier.destinations import Destinations
from doctor.notifier.lanes import Lanes
from doctor.notifier.tables import DeliveryState, deliveries

LOG = logging.getLogger(__name__)

_BATCH = 500
_FIRST_RETRY, _SLOWEST_RETRY = 0.25, 60

_ATTEMPTS = prometheus_client.Counter(
    'doctor_webhook_attempts', 'Attempts, by the state they left.', ['state']
)
_RECORD = deliveries.update().where(
    deliveries.c.id == sa.bindparam('delivery'),
    deliveries.c.holder == sa.bindparam('sender'),
    deliveries.c.state == DeliveryState.PENDING,
)


@dataclass(frozen=True)
class Delivery:
    id: str
    alarm_id: str
    project_id: str
    resource_id: str
    fault_id: str
    event_type: str
    url: str
    body: bytes
    created_at: datetime
    attempts: int = 0


def next_attempt(
    delivery: Delivery, retry_for: timedelta, now: datetime
) -> datetime | None:
    """When to try again after one more failure; None to give up."""
    if now >= delivery.created_at + retry_for:
        return None
    delay = min(_FIRST_RETRY * 2 ** min(delivery.attempts, 16), _SLOWEST_RETRY)
    return now + timedelta(seconds=delay)


class Courier:
    def __init__(self, runtime: Runtime) -> None:
        options = runtime.conf.notifier
        self._db = runtime.db
        self._leases = runtime.leases
        self._retry_for = timedelta(seconds=options.retry_for)
        guard = Destinations(options.allowed_networks, options.denied_networks)
        try:
            self._webhooks = webhook.Webhooks(
                options.timeout, guard.may_reach, options.ca_file
            )
        except OSError as error:
            raise ConfigError('notifier', 'ca_file', error) from None
        self._lanes = Lanes(threads=128, threads_per_key=16)
        self._in_hand: dict[str, Delivery] = {}  # until its result is stored
        self._results: queue.SimpleQueue[dict[str, Any]] = queue.SimpleQueue()
        # Results are written in batches, out of the way of those being sent.
        self._bookkeeper = Loop('deliveries', self._keep_books, interval=0.25)

    def start(self) -> None:
        self._stay_alive()
        self._bookkeeper.start()

    def stop(self) -> None:
        self._bookkeeper.stop()
        self._lanes.close()
        self._record_results()

    def send(self, tx: Transaction, batch: Sequence[Delivery]) -> None:
        """Store deliveries, and send them the moment that `tx` commits."""
        mine = {'state': DeliveryState.PENDING, 'holder': self._leases.holder}
        tx.insert(
            deliveries,
            [vars(d) | mine | {'due_at': d.created_at} for d in batch],
        )
        tx.after_commit(lambda: self._dispatch(batch))

    def _dispatch(self, batch: Sequence[Delivery]) -> None:
        for delivery in batch:
            if self._in_hand.setdefault(delivery.id, delivery) is not delivery:
                continue
            receiver = webhook.parse_url(delivery.url).netloc
            self._lanes.submit(
                receiver, functools.partial(self._try, delivery)
            )

    def _try(self, delivery: Delivery) -> None:
        sent_at = clock.now()
        error, worth_retrying = self._post(delivery)
        now = clock.now()
        retry_at = None
        if worth_retrying:
            retry_at = next_attempt(delivery, self._retry_for, now)
        if retry_at:
            state = DeliveryState.PENDING
        else:
            state = DeliveryState.FAILED if error else DeliveryState.DELIVERED
        if error:
            LOG.warning('Delivery %s is %s: %s', delivery.id, state, error)
        _ATTEMPTS.labels(state).inc()
        self._results.put(
            {
                'delivery': delivery.id,
                'sender': self._leases.holder,
                'holder': None,
                'state': state,
                'attempts': delivery.attempts + 1,
                'last_error': error,
                'sent_at': sent_at,
                'due_at': retry_at or now,
                'finished_at': None if retry_at else now,
            }
        )

    def _post(self, delivery: Delivery) -> tuple[str | None, bool]:
        """What went wrong, and whether another attempt could do better."""
        headers = {
            'Content-Type': 'application/json',
            'User-Agent': 'doctor',
            'webhook-id': delivery.id,
            'x-openstack-request-id': f'req-{delivery.id}',
        }
        try:
            status = self._webhooks.post(delivery.url, delivery.body, headers)
        except webhook.ForbiddenAddressError as error:
            return str(error), False
        except webhook.WebhookError as error:
            return str(error), True
        except Exception as error:  # the delivery must not stay held for good
            log_failure(f'Delivery {delivery.id}', error)
            return 'an unexpected error; the log has the cause', True
        if 200 <= status < 300:
            return None, False
        return f'the receiver answered {status}', True

    def _keep_books(self) -> float | None:
        self._record_results()
        self._release_strays()
        with self._db.read() as connection:
            due = connection.scalars(
                sa.select(deliveries.c.id)
                .where(self._is_free(), deliveries.c.due_at <= clock.now())
                .order_by(deliveries.c.due_at)
                .limit(_BATCH)
            ).all()
        self._stay_alive()
        if due:
            self._dispatch(self._db.write(lambda tx: self._claim(tx, due)))
        return 0 if len(due) == _BATCH else None

    def _stay_alive(self) -> None:
        self._leases.acquire(f'courier:{self._leases.holder}')

    def _is_free(self) -> sa.ColumnElement[bool]:
        holder = deliveries.c.holder
        orphaned = (holder != self._leases.holder) & holder.not_in(
            leases.live_holders()
        )
        pending = deliveries.c.state == DeliveryState.PENDING
        return pending & (holder.is_(None) | orphaned)

    def _claim(self, tx: Transaction, ids: Sequence[str]) -> list[Delivery]:
        chosen, me = deliveries.c.id.in_(ids), self._leases.holder
        tx.execute(
            deliveries.update()
            .where(chosen, self._is_free())
            .values(holder=me)
        )
        won = (
            sa.select(
                *(deliveries.c[field.name] for field in fields(Delivery))
            )
            .where(chosen, deliveries.c.holder == me)
            .order_by(deliveries.c.created_at)
        )
        return [Delivery(*row) for row in tx.execute(won)]

    def _record_results(self) -> None:
        results = [self._results.get() for _ in range(self._results.qsize())]
        if not results:
            return
        try:
            self._db.write(lambda tx: tx.execute(_RECORD, results))
        except Exception:
            for result in results:
                self._results.put(result)
            raise
        for result in results:
            del self._in_hand[result['delivery']]

    def _release_strays(self) -> None:
        """A commit whose answer was lost leaves rows that nobody sends."""
        mine = (deliveries.c.state == DeliveryState.PENDING) & (
            deliveries.c.holder == self._leases.holder
        )
        held = sa.select(deliveries.c.id).where(
            mine, deliveries.c.due_at < clock.after(-1)
        )
        with self._db.read() as connection:
            strays = set(connection.scalars(held)) - self._in_hand.keys()
        if strays:
            release = deliveries.update().where(
                mine, deliveries.c.id.in_(strays)
            )
            self._db.write(lambda tx: tx.changes(release, holder=None))
