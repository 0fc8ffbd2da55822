"""Sending stored deliveries until they arrive, or their time is up."""

import functools
import logging
import queue
import time
from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import timedelta

import sqlalchemy as sa

from doctor.core import leases, liveness
from doctor.core.database import Transaction
from doctor.core.runtime import Runtime
from doctor.notifier import actions, lines
from doctor.notifier.books import BATCH, Books, Result
from doctor.notifier.delivery import Delivery, Turn, next_attempt
from doctor.notifier.lanes import Caps, Lane, Lanes
from doctor.notifier.outcomes import Outcomes
from doctor.notifier.rush import Rush
from doctor.notifier.sender import Sender
from doctor.notifier.signing import Keys
from doctor.notifier.tables import DeliveryState

LOG = logging.getLogger(__name__)

# One that has waited this many seconds for a connection may have been
# cancelled, or taken over.
_LONG_WAIT = 1
_BOOKS_INTERVAL, _MENDING_INTERVAL = 0.25, 1


class Courier:
    def __init__(self, runtime: Runtime, sender: Sender) -> None:
        options = runtime.conf.notifier
        self._leases = runtime.leases
        self._lease = f'courier:{self._leases.holder}'
        self._sender = sender
        self._outcomes = Outcomes()
        self._rush = Rush()
        self._retry_for = timedelta(seconds=options.retry_for)
        self._books = Books(runtime.db, self._leases.holder, self._retry_for)
        self._lanes = Lanes(
            Caps(
                options.max_connections,
                options.max_connections_per_project,
                options.max_connections_per_receiver,
            )
        )
        self._in_hand: dict[Turn, Delivery] = {}  # until its result is stored
        self._results: queue.SimpleQueue[Result] = queue.SimpleQueue()
        # Results are written in batches, out of the way of those being sent.
        self._bookkeeper = runtime.lookout.loop(
            'deliveries',
            self._keep_books,
            _BOOKS_INTERVAL,
            lines.ALL_PENDING,
            leases.missing(self._lease),
        )
        self._mender = runtime.lookout.loop(
            'mending deliveries',
            lambda: self._books.mend(self._in_hand),
            _MENDING_INTERVAL,
            lines.ALL_PENDING,
        )

    def start(self) -> None:
        self._stay_alive()
        self._sender.start()
        self._bookkeeper.start()
        self._mender.start()

    def stop(self) -> None:
        self._mender.stop()
        self._bookkeeper.stop()
        self._lanes.close()
        self._sender.stop()
        self._record_results()

    def send(
        self,
        tx: Transaction,
        rounds: Sequence[Sequence[Delivery]],
        keys: Mapping[str, Keys],
        idle_alarms: Collection[str],
    ) -> None:
        """Store deliveries, and send them the moment that `tx` commits."""
        since = time.monotonic()
        due = lines.add(tx, rounds, self._leases.holder, idle_alarms)
        batch = [(delivery, keys[delivery.project_id]) for delivery in due]
        tx.after_commit(lambda: self._dispatch(batch, since))
        tx.after_commit(lambda: self._rush.note(len(batch), time.monotonic()))
        # Left resting, they would be roused in the middle of the sending.
        tx.after_commit(lambda: self._bookkeeper.wake(_BOOKS_INTERVAL))
        tx.after_commit(lambda: self._mender.wake(_MENDING_INTERVAL))
        if len(due) < sum(map(len, rounds)):
            # What they wait for may have arrived, and only not be recorded.
            tx.after_commit(self._bookkeeper.wake)

    def _dispatch(
        self,
        batch: Iterable[tuple[Delivery, Keys]],
        since: float,
        hurry: bool = False,
    ) -> None:
        """`since` is from before they became this replica's."""
        self._lanes.submit(
            [
                (
                    Lane(delivery.project_id, actions.receiver(delivery.url)),
                    functools.partial(self._try, delivery, keys, since, hurry),
                )
                for delivery, keys in batch
                if self._in_hand.setdefault(delivery.turn, delivery)
                is delivery
            ]
        )

    @liveness.working('sending a webhook')
    def _try(
        self, delivery: Delivery, keys: Keys, since: float, hurry: bool
    ) -> None:
        waited = time.monotonic() - since
        if waited > _LONG_WAIT and not self._still_holds(delivery):
            del self._in_hand[delivery.turn]
            return
        attempt = self._sender.attempt(delivery, keys)
        retry_at = next_attempt(delivery, attempt, self._retry_for)
        self._results.put(result := Result(delivery, attempt, retry_at))
        in_the_way = hurry and not retry_at  # others may be in line behind it
        self._bookkeeper.wake(0 if in_the_way else _BOOKS_INTERVAL)
        if result.state is DeliveryState.FAILED:
            LOG.error('%s has failed: %s', _name(delivery), attempt.error)
        elif attempt.error and not delivery.attempts:
            LOG.warning('%s must wait: %s', _name(delivery), attempt.error)

    def _still_holds(self, delivery: Delivery) -> bool:
        try:
            return self._books.still_holds(delivery)
        except sa.exc.SQLAlchemyError:
            return True  # better twice than late

    def _keep_books(self) -> float | None:
        if left := self._rush.seconds_left(time.monotonic()):
            return left
        self._record_results()
        self._stay_alive()
        since = time.monotonic()
        due = self._books.claim_due()
        self._dispatch(due, since, hurry=True)
        return 0 if len(due) == BATCH else None

    def _stay_alive(self) -> None:
        self._leases.acquire(self._lease)

    def _record_results(self) -> None:
        while count := min(self._results.qsize(), BATCH):
            results = [self._results.get() for _ in range(count)]
            try:
                self._books.record(results)
            except Exception:
                for result in results:
                    self._results.put(result)
                raise
            for result in results:
                del self._in_hand[result.delivery.turn]
            self._outcomes.note(results)
            if count < BATCH:
                return


def _name(delivery: Delivery) -> str:
    fault = f' of fault {delivery.fault_id}' if delivery.fault_id else ''
    return f'Delivery {delivery.id}{fault}'
