"""Lines that a busy cloud writes all day, and that make no fault alone."""

import bisect
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta

from doctor.profiler.checkpoints import Point
from doctor.profiler.logs.reading import Line


def is_doubtful(line: Line) -> bool:
    is_named = line.event or line.server
    is_any_events = line.point is Point.TRANSFORMED_EVENT and not is_named
    return line.tentative or is_any_events


class Doubtful:
    def __init__(self, lines: Sequence[Line], gap: timedelta) -> None:
        """`lines` are in the order of time."""
        self._actions = [line for line in lines if line.tentative]
        self._events = [line for line in lines if not line.tentative]
        self._gap = gap

    def added_to(self, fault: Sequence[Line]) -> list[Line]:
        lines = list(fault)
        if not _times(lines, Point.SET_SERVER_ERROR):
            lines += self._resets(fault)
        if not _times(lines, Point.TRANSFORMED_EVENT):
            lines += self._transformations(lines)
        return lines

    def _resets(self, fault: Sequence[Line]) -> Iterator[Line]:
        """The last action on each server before it was seen in error."""
        seen = {x.server: x.at for x in reversed(fault) if x.server}
        start, end = fault[0].at - self._gap, fault[-1].at
        for action in reversed(_between(self._actions, start, end)):
            if action.server in seen and action.at <= seen[action.server]:
                del seen[action.server]
                yield action

    def _transformations(self, fault: Sequence[Line]) -> Sequence[Line]:
        """Those between Nova's lines and Aodh's, or else the nearest."""
        events, gap = self._events, self._gap
        before = _times(
            fault, Point.NOTIFIED_SERVER_ERROR, Point.SET_SERVER_ERROR
        )
        after = _times(fault, Point.EVALUATED_EVENT, Point.FIRED_ALARM)
        if not (before or after):
            return []
        if not after:
            return _between(events, before[0], before[-1] + gap)[: len(before)]
        if not before:
            return _between(events, after[0] - gap, after[-1])[-len(after) :]
        start, end = before[0], max(before[-1], after[-1])
        inside, due = (
            _between(events, start, end),
            min(len(before), len(after)),
        )
        if len(inside) >= due:
            return inside
        around = _between(events, start - gap, end + gap)
        return sorted(around, key=lambda x: max(start - x.at, x.at - end))[
            :due
        ]


def _times(lines: Sequence[Line], *points: Point) -> list[datetime]:
    """Of the first of `points` that has any."""
    found = (sorted(x.at for x in lines if x.point is p) for p in points)
    return next(filter(None, found), [])


def _between(
    lines: Sequence[Line], start: datetime, end: datetime
) -> Sequence[Line]:
    low = bisect.bisect_left(lines, start, key=lambda line: line.at)
    high = bisect.bisect_right(lines, end, key=lambda line: line.at)
    return lines[low:high]
