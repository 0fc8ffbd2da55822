"""The state of deliveries, read from the database when it is scraped."""

from collections.abc import Iterator

import sqlalchemy as sa
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from doctor.core import clock
from doctor.core.database import Database
from doctor.core.loop import log_failure
from doctor.notifier.tables import DeliveryState, deliveries

_STATES = (DeliveryState.PENDING, DeliveryState.FAILED)
_COUNTS = (
    sa.select(deliveries.c.state, sa.func.count())
    .where(deliveries.c.state.in_(_STATES))
    .group_by(deliveries.c.state)
)
_OLDEST = sa.select(sa.func.min(deliveries.c.queued_at)).where(
    deliveries.c.state == DeliveryState.PENDING
)


class DeliveryMetrics(Collector):
    def __init__(self, db: Database) -> None:
        self._db = db

    def collect(self) -> Iterator[GaugeMetricFamily]:
        try:
            with self._db.read() as connection:
                counts = dict(connection.execute(_COUNTS).all())
                oldest = connection.scalar(_OLDEST)
        except sa.exc.SQLAlchemyError as error:
            log_failure('Counting deliveries', error)
            return
        by_state = GaugeMetricFamily(
            'doctor_deliveries',
            'Deliveries that are pending, or have failed and are still kept.',
            labels=['state'],
        )
        for state in _STATES:
            by_state.add_metric([state.value], counts.get(state, 0))
        yield by_state
        yield GaugeMetricFamily(
            'doctor_oldest_pending_delivery_seconds',
            'How long the oldest pending delivery has waited.',
            (clock.now() - oldest).total_seconds() if oldest else 0,
        )
