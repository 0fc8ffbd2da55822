"""The state of deliveries."""

from collections.abc import Iterator

import sqlalchemy as sa
from prometheus_client.core import GaugeMetricFamily, Metric

from doctor.core import metrics
from doctor.notifier.tables import DeliveryState, deliveries

_STATES = (DeliveryState.PENDING, DeliveryState.FAILED)
_OLDEST = sa.select(sa.func.min(deliveries.c.queued_at)).where(
    deliveries.c.state == DeliveryState.PENDING
)


def read(connection: sa.Connection) -> Iterator[Metric]:
    yield metrics.gauge(
        'doctor_deliveries',
        'Deliveries that are pending, or have failed and are still kept.',
        'state',
        metrics.count_by(connection, deliveries.c.state, _STATES),
    )
    yield GaugeMetricFamily(
        'doctor_oldest_pending_delivery_seconds',
        'How long the oldest pending delivery has waited.',
        metrics.seconds_since(connection.scalar(_OLDEST)),
    )
