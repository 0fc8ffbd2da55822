"""What others may ask of the monitors."""

import sqlalchemy as sa

from doctor.core import clock
from doctor.monitor.tables import probe_views

# A monitor renews its view several times in this many seconds.
VIEW_LIFETIME = 10


def probes_answered_by(connection: sa.Connection, host: str) -> list[str]:
    """The running monitors whose probes find the host alive."""
    is_current = probe_views.c.at > clock.after(-VIEW_LIFETIME)
    rows = connection.execute(sa.select(probe_views).where(is_current))
    return [row.witness for row in rows if host in row.answering]
