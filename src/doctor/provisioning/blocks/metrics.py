"""How many blocks are open, counted when /metrics is read."""

from collections.abc import Iterator

import sqlalchemy as sa
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from doctor.core.database import Database
from doctor.provisioning.blocks.entry import OPEN
from doctor.provisioning.blocks.tables import blocks

_OPEN_BLOCKS = (
    sa.select(blocks.c.state, sa.func.count())
    .where(blocks.c.state.in_(OPEN))
    .group_by(blocks.c.state)
)


class BlockMetrics(Collector):
    def __init__(self, db: Database) -> None:
        self._db = db

    def collect(self) -> Iterator[GaugeMetricFamily]:
        with self._db.read() as connection:
            counts = dict(connection.execute(_OPEN_BLOCKS).all())
        gauge = GaugeMetricFamily(
            'doctor_provisioning_blocks', 'Open blocks.', labels=['state']
        )
        for state in OPEN:
            gauge.add_metric([state.value], counts.get(state, 0))
        yield gauge
