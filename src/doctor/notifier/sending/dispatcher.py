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
from doctor.notifier.sending import actions, lines
from doctor.notifier.sending.burst import Burst
from doctor.notifier.sending.delivery import Delivery, Queuing, next_attempt
from doctor.notifier.sending.outcomes import Outcomes
from doctor.notifier.sending.pool import Caps, FairPool, Receiver
from doctor.notifier.sending.sender import Sender
from doctor.notifier.sending.signing import Keys
from doctor.notifier.sending.store import BATCH, Result, Store
from doctor.notifier.tables import DeliveryState

LOG = logging.getLogger(__name__)

# One that has waited this many seconds for a connection may have been
# cancelled, or taken over.
_LONG_WAIT = 1
_RECORDING_INTERVAL, _MENDING_INTERVAL = 0.25, 1


class Dispatcher:
    def __init__(self, runtime: Runtime, sender: Sender) -> None:
        options = runtime.conf.notifier
        self._leases = runtime.leases
        self._lease = f'dispatcher:{self._leases.holder}'
        self._sender = sender
        self._outcomes = Outcomes()
        self._burst = Burst()
        self._retry_for = timedelta(seconds=options.retry_for)
        self._store = Store(runtime.db, self._leases.holder, self._retry_for)
        self._pool = FairPool(
            Caps(
                options.max_connections,
                options.max_connections_per_project,
                options.max_connections_per_receiver,
            )
        )
        # Each until its result is stored.
        self._in_hand: dict[Queuing, Delivery] = {}
        self._results: queue.SimpleQueue[Result] = queue.SimpleQueue()
        # Results are written in batches, out of the way of those being sent.
        self._recorder = runtime.lookout.loop(
            'deliveries',
            self._record_and_claim,
            _RECORDING_INTERVAL,
            lines.ALL_PENDING,
            leases.missing(self._lease),
        )
        self._mender = runtime.lookout.loop(
            'mending deliveries',
            lambda: self._store.mend(self._in_hand),
            _MENDING_INTERVAL,
            lines.ALL_PENDING,
        )

    def start(self) -> None:
        self._stay_alive()
        self._sender.start()
        self._recorder.start()
        self._mender.start()

    def stop(self) -> None:
        self._mender.stop()
        self._recorder.stop()
        self._pool.close()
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
        tx.after_commit(lambda: self._burst.note(len(batch), time.monotonic()))
        # Left resting, they would be roused in the middle of the sending.
        tx.after_commit(lambda: self._recorder.wake(_RECORDING_INTERVAL))
        tx.after_commit(lambda: self._mender.wake(_MENDING_INTERVAL))
        if len(due) < sum(map(len, rounds)):
            # What they wait for may have arrived, and only not be recorded.
            tx.after_commit(self._recorder.wake)

    def _dispatch(
        self,
        batch: Iterable[tuple[Delivery, Keys]],
        since: float,
        is_polled: bool = False,
    ) -> None:
        """`since` is from before they became this replica's."""
        self._pool.submit(
            [
                (
                    Receiver(
                        delivery.project_id, actions.origin(delivery.url)
                    ),
                    functools.partial(
                        self._try, delivery, keys, since, is_polled
                    ),
                )
                for delivery, keys in batch
                if self._in_hand.setdefault(delivery.queuing, delivery)
                is delivery
            ]
        )

    @liveness.working('sending a webhook')
    def _try(
        self, delivery: Delivery, keys: Keys, since: float, is_polled: bool
    ) -> None:
        waited = time.monotonic() - since
        if waited > _LONG_WAIT and not self._still_holds(delivery):
            del self._in_hand[delivery.queuing]
            return
        attempt = self._sender.attempt(delivery, keys)
        retry_at = next_attempt(delivery, attempt, self._retry_for)
        self._results.put(result := Result(delivery, attempt, retry_at))
        in_the_way = (
            is_polled and not retry_at
        )  # others may be in line behind it
        self._recorder.wake(0 if in_the_way else _RECORDING_INTERVAL)
        if result.state is DeliveryState.FAILED:
            LOG.error('%s has failed: %s', _name(delivery), attempt.error)
        elif attempt.error and not delivery.attempts:
            LOG.warning('%s must wait: %s', _name(delivery), attempt.error)

    def _still_holds(self, delivery: Delivery) -> bool:
        try:
            return self._store.still_holds(delivery)
        except sa.exc.SQLAlchemyError:
            return True  # better twice than late

    def _record_and_claim(self) -> float | None:
        if left := self._burst.seconds_left(time.monotonic()):
            return left
        self._record_results()
        self._stay_alive()
        since = time.monotonic()
        due = self._store.claim_due()
        self._dispatch(due, since, is_polled=True)
        return 0 if len(due) == BATCH else None

    def _stay_alive(self) -> None:
        self._leases.acquire(self._lease)

    def _record_results(self) -> None:
        while count := min(self._results.qsize(), BATCH):
            results = [self._results.get() for _ in range(count)]
            try:
                self._store.record(results)
            except Exception:
                for result in results:
                    self._results.put(result)
                raise
            for result in results:
                del self._in_hand[result.delivery.queuing]
            self._outcomes.note(results)
            if count < BATCH:
                return


def _name(delivery: Delivery) -> str:
    fault = f' of fault {delivery.fault_id}' if delivery.fault_id else ''
    return f'Delivery {delivery.id}{fault}'
