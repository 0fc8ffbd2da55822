"""The profiler's picture, as bars. No I/O."""

from typing import NamedTuple

from doctor.profiler.checkpoints import Lane, Point
from doctor.profiler.model import Checkpoint, Profile, Span

_TITLES = {
    Lane.ALARM: 'The alarm',
    Lane.HOST: 'Beside it: the host',
    Lane.SERVERS: 'Beside it: the servers',
    Lane.RECOVERY: 'Afterwards',
}


class Bar(NamedTuple):
    """In percent of the lane's axis."""

    start: float
    width: float


class Row(NamedTuple):
    checkpoint: Checkpoint
    span: Span | None
    step: Bar | None  # the way to it
    spread: Bar | None  # from its first passing to its last


class Track(NamedTuple):
    title: str
    start_ms: float
    end_ms: float
    rows: list[Row]


def tracks(profile: Profile) -> list[Track]:
    """Each has its own scale, as a fence would dwarf an alarm."""
    spans = {span.end: span for span in profile.spans}
    found = []
    for lane, title in _TITLES.items():
        if own := [each for each in profile.checkpoints if each.lane is lane]:
            found.append(_track(title, own, spans))
    return found


def _track(
    title: str, checkpoints: list[Checkpoint], spans: dict[Point, Span]
) -> Track:
    times = [0.0] + [
        ms
        for each in checkpoints
        for ms in (each.first_ms, each.last_ms)
        # By the monitor's clock, and perhaps minutes before all else.
        if ms is not None and each.name is not Point.HOST_DOWN
    ]
    start, end = min(times), max(times)

    def bar(first: float | None, last: float | None) -> Bar | None:
        if first is None or last is None or last < start:
            return None
        left, right = (
            min(max((ms - start) / (end - start or 1), 0), 1) * 100
            for ms in (first, last)
        )
        return Bar(round(left, 2), round(max(right - left, 0), 2))

    rows = []
    for each in checkpoints:
        span = spans.get(each.name)
        step = bar(span.start_ms, span.end_ms) if span else None
        rows.append(Row(each, span, step, bar(each.first_ms, each.last_ms)))
    return Track(title, start, end, rows)
