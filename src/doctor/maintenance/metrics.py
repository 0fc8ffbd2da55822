"""How many sessions are under way."""

from collections.abc import Iterator

import sqlalchemy as sa
from prometheus_client.core import Metric

from doctor.core import metrics
from doctor.maintenance.rules.session import ENDED, SessionState
from doctor.maintenance.tables import sessions

_OPEN = [state for state in SessionState if state not in ENDED]


def read(connection: sa.Connection) -> Iterator[Metric]:
    yield metrics.gauge(
        'doctor_maintenance_sessions',
        'Maintenance sessions that have not ended.',
        'state',
        metrics.count_by(connection, sessions.c.state, _OPEN),
    )
