"""Counting and logging attempts, out of the way of those being made."""

import collections
import logging
from collections.abc import Iterable

import prometheus_client

from doctor.core.metrics import Stage, Stopwatch
from doctor.notifier.sending.store import Result
from doctor.notifier.tables import DeliveryState

LOG = logging.getLogger(__name__)

_WORDS = {
    DeliveryState.DELIVERED: 'delivered',
    DeliveryState.PENDING: 'retried',
    DeliveryState.FAILED: 'failed',
}
_ATTEMPTS = prometheus_client.Counter(
    'doctor_delivery_attempts', 'Attempts at webhooks, by result.', ['result']
)


class Outcomes:
    def __init__(self) -> None:
        self._stopwatch = Stopwatch(Stage.DELIVER)
        self._counters = {s: _ATTEMPTS.labels(w) for s, w in _WORDS.items()}

    def note(self, results: Iterable[Result]) -> None:
        delivered: dict[str, list[str]] = collections.defaultdict(list)
        for result in results:
            delivery, attempt, _ = result
            self._counters[result.state].inc()
            if attempt.error:
                continue
            if not delivery.attempts:
                self._stopwatch.record(delivery.queued_at, attempt.ended_at)
            if delivery.fault_id:
                delivered[delivery.fault_id].append(delivery.event_type)
        for fault_id, types in delivered.items():
            counts = collections.Counter(types).items()
            said = ', '.join(f'{count} of {type}' for type, count in counts)
            LOG.info('Fault %s: webhooks delivered: %s', fault_id, said)
