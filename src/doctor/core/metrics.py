"""What the metrics of all services share. Anyone may read them, so no label
names a host or takes its values from a user."""

import enum
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from datetime import datetime

import prometheus_client
import sqlalchemy as sa
from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from doctor.core import clock
from doctor.core.database import Database
from doctor.core.health import Health
from doctor.core.loop import log_failure

# It reads the database when /metrics is asked, so no write pays for it.
Reader = Callable[[sa.Connection], Iterable[Metric]]

_STAGES = prometheus_client.Histogram(
    'doctor_stage_seconds',
    'Time taken by each stage between a report and its webhooks.',
    ['stage'],
    buckets=(0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 60),
)


class Stage(enum.StrEnum):
    STORE = 'store'
    INSPECT = 'inspect'
    EVALUATE = 'evaluate'
    DELIVER = 'deliver'


class Stopwatch:
    """Made at start, so that Prometheus has a zero before the first fault."""

    def __init__(self, stage: Stage) -> None:
        self._histogram = _STAGES.labels(stage)

    def record(self, start: datetime, end: datetime | None = None) -> None:
        self._histogram.observe(seconds_since(start, end))


class Snapshot(Collector):
    """The health of the process, and what `readers` find in the database."""

    def __init__(
        self, db: Database, health: Health, readers: Sequence[Reader]
    ) -> None:
        self._db = db
        self._health = health
        self._readers = readers

    def collect(self) -> Iterator[Metric]:
        yield GaugeMetricFamily(
            'doctor_stalled',
            'Whether a loop of this process has stalled.',
            int(self._health.stall() is not None),
        )
        found = self._read()
        yield GaugeMetricFamily(
            'doctor_database_up',
            'Whether the database answered this process just now.',
            int(found is not None),
        )
        yield from found or ()

    def _read(self) -> list[Metric] | None:
        try:
            with self._db.read() as connection:
                connection.execute(sa.select(1))
                return [m for read in self._readers for m in read(connection)]
        except sa.exc.SQLAlchemyError as error:
            log_failure('Reading the metrics', error)
            return None


def gauge(
    name: str, description: str, label: str, values: Mapping[str, float]
) -> Metric:
    family = GaugeMetricFamily(name, description, labels=[label])
    for key, value in values.items():
        family.add_metric([str(key)], value)
    return family


def count_by(
    connection: sa.Connection,
    column: sa.Column[str],
    values: Iterable[str],
    *conditions: sa.ColumnElement[bool],
) -> dict[str, int]:
    """With zeros, so that a series does not come and go."""
    counts = dict.fromkeys(values, 0)
    query = sa.select(column, sa.func.count()).group_by(column)
    query = query.where(column.in_(counts), *conditions)
    return counts | dict(connection.execute(query).all())


def seconds_since(
    start: datetime | None, end: datetime | None = None
) -> float:
    """Never negative, though the start may be by another machine's clock."""
    if start is None:
        return 0
    return max(((end or clock.now()) - start).total_seconds(), 0)
