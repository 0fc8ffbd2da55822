"""How far each service is behind with its messages."""

from collections.abc import Iterator, Sequence

import sqlalchemy as sa
from prometheus_client.core import Metric

from doctor.core import metrics
from doctor.core.bus import messages

_UNCLAIMED = messages.c.claimed_at.is_(None)


def read(
    consumers: Sequence[str], connection: sa.Connection
) -> Iterator[Metric]:
    yield metrics.gauge(
        'doctor_unclaimed_messages',
        'Messages that their service has yet to take.',
        'consumer',
        metrics.count_by(
            connection, messages.c.consumer, consumers, _UNCLAIMED
        ),
    )
    oldest = sa.select(sa.func.min(messages.c.created_at)).where(_UNCLAIMED)
    yield metrics.gauge(
        'doctor_oldest_unclaimed_message_seconds',
        'How long the oldest of them has waited.',
        'consumer',
        {
            name: metrics.seconds_since(
                connection.scalar(oldest.where(messages.c.consumer == name))
            )
            for name in consumers
        },
    )
