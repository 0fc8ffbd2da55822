"""How many blocks are open."""

from collections.abc import Iterator

import sqlalchemy as sa
from prometheus_client.core import Metric

from doctor.core import metrics
from doctor.provisioning.blocks.entry import OPEN
from doctor.provisioning.blocks.tables import blocks


def read(connection: sa.Connection) -> Iterator[Metric]:
    yield metrics.gauge(
        'doctor_provisioning_blocks',
        'Open blocks.',
        'state',
        metrics.count_by(connection, blocks.c.state, OPEN),
    )
