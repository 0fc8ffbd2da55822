"""A profile. Its times are milliseconds from its `zero`."""

import enum
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from doctor.profiler.checkpoints import Lane, Point

# Zones are half an hour apart at least.
LIKE_A_TIME_ZONE_MS = 25 * 60_000


class Status(enum.StrEnum):
    SEEN = 'seen'
    MISSING = 'missing'
    NOT_APPLICABLE = 'not_applicable'


class Absence(NamedTuple):
    """What to say of a checkpoint if it has no mark."""

    status: Status
    why: str


@dataclass(frozen=True)
class Checkpoint:
    name: Point
    lane: Lane
    status: Status
    why: str | None = None  # it was not seen
    count: int = 0
    first_ms: float | None = None
    last_ms: float | None = None
    sources: tuple[str, ...] = ()


@dataclass(frozen=True)
class Span:
    """Across missing checkpoints, it belongs to several components."""

    lane: Lane
    component: str
    start: Point
    end: Point
    start_ms: float
    end_ms: float

    @property
    def ms(self) -> float:
        return max(0, round(self.end_ms - self.start_ms, 3))


@dataclass(frozen=True)
class Cost:
    component: str
    lane: Lane
    ms: float
    percent: float | None  # none if the alarm did not wait for it


@dataclass(frozen=True)
class Skew:
    """An effect is dated `ms` before its cause."""

    cause: Point
    cause_source: str
    effect: Point
    effect_source: str
    ms: float


@dataclass(frozen=True)
class Reach:
    """How far the alarms are known to have come, and how soon."""

    start: Point
    end: Point
    count: int
    first_ms: float
    last_ms: float
    complete: bool  # they have arrived, and none is known to be lost

    @property
    def is_of_alarms(self) -> bool:
        """Otherwise it ends before any alarm, and may count servers."""
        order = list(Point)
        return order.index(self.end) >= order.index(Point.EVALUATED_EVENT)


@dataclass(frozen=True)
class Profile:
    fault_id: str | None
    subject: str | None
    zero: datetime  # the raw failure, or the first that is known after it
    alarms: Reach | None
    checkpoints: tuple[Checkpoint, ...]
    spans: tuple[Span, ...]
    components: tuple[Cost, ...]  # the most costly first
    skews: tuple[Skew, ...]
    notes: tuple[str, ...]

    @property
    def doubt_ms(self) -> float:
        """The skew that is known to be in the times of `alarms`."""
        return sum(s.ms for s in self.skews if s.cause is not Point.HOST_DOWN)

    def checkpoint(self, point: Point) -> Checkpoint:
        return next(c for c in self.checkpoints if c.name is point)
