"""How old a map is, and how often Nova's or Neutron's list corrects it."""

import time
from collections.abc import Callable, Iterable, Iterator
from typing import Generic, Protocol, TypeVar

from prometheus_client import Counter, Gauge

_AGE = Gauge(
    'doctor_map_age_seconds',
    'Since the last whole snapshot, or else since the start.',
    ['map'],
)
_INTERVAL = Gauge(
    'doctor_map_snapshot_interval_seconds',
    'The configured time between snapshots.',
    ['map'],
)
_DRIFT = Counter(
    'doctor_map_drift',
    'Changes that a snapshot found, and no notification had told of.',
    ['map'],
)


class Entry(Protocol):
    @property
    def id(self) -> str: ...


E = TypeVar('E', bound=Entry)


class MapMetrics(Generic[E]):
    def __init__(
        self,
        name: str,
        interval: float,
        look_up: Callable[[str], E | None],
        gist: Callable[[E], object],
    ) -> None:
        """`gist` is the part of an entry that notifications keep current."""
        self._name = name
        self._interval = interval
        self._look_up = look_up
        self._gist = gist
        self._read_at = time.monotonic()
        self._is_first = True
        self._drift = _DRIFT.labels(name)
        _INTERVAL.labels(name).set(interval)
        _AGE.labels(name).set_function(
            lambda: time.monotonic() - self._read_at
        )

    def watch(self, snapshot: Iterable[E]) -> Iterator[E]:
        """Pass it on, and see what the map makes of each entry."""
        for entry in snapshot:
            before = self._known(entry.id)
            yield entry
            if self._known(entry.id) != before:
                self.corrected()

    def corrected(self) -> None:
        if not self._is_first:  # that one fills the map
            self._drift.inc()

    def snapshot_ended(self) -> None:
        self._read_at, self._is_first = time.monotonic(), False

    def staleness(self) -> str | None:
        if self._is_first:
            return f'the map of {self._name} has not been read from the cloud'
        if time.monotonic() - self._read_at > 3 * self._interval:
            return f'the map of {self._name} has missed three snapshots'
        return None

    def _known(self, id: str) -> object:
        entry = self._look_up(id)
        return entry and self._gist(entry)
