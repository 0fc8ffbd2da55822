"""From the marks of one fault to its profile. No I/O."""

import collections
import itertools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime, timedelta

from doctor.profiler.checkpoints import Chain, Lane, Mark, Point, causes
from doctor.profiler.following import Marks, way_of
from doctor.profiler.model import (
    LIKE_A_TIME_ZONE_MS,
    Absence,
    Checkpoint,
    Cost,
    Profile,
    Reach,
    Skew,
    Span,
    Status,
)

_ARRIVALS = Point.RECEIVED_ALARM, Point.HANDLED_ALARM
_UNEXPLAINED = Absence(Status.MISSING, '')


def build(
    all_marks: Iterable[Mark],
    chain: Chain,
    absences: Mapping[Point, Absence],
    *,
    fault_id: str | None = None,
    subject: str | None = None,
    notes: Sequence[str] = (),
    some_are_lost: bool = False,
) -> Profile:
    """There must be at least one mark."""
    marks: dict[Point, list[Mark]] = {}
    for mark in sorted(all_marks, key=lambda mark: mark.at):
        marks.setdefault(mark.point, []).append(mark)
    ends = _ends(marks, chain)
    # The last alarm's way is the one that the profile accounts for.
    ways = [way_of(end, marks, chain) for end in (*ends[:1], *ends[-1:])]
    way = ways[-1] if ways else []
    waited_for = {mark.point for mark in way}
    start = next(
        (mark.point for mark in way if mark.point is not Point.HOST_DOWN),
        next(point for point in Point if point in marks),
    )
    zero = marks[start][0].at

    unseen = {*causes(chain, Point.RECEIVED_ALARM)} - marks.keys()

    def lane(point: Point) -> Lane:
        is_alarms = point in waited_for | unseen or point not in chain
        return Lane.ALARM if is_alarms else chain[point].lane

    def span(cause: Mark, effect: Mark, component: str) -> Span:
        times = _ms(cause.at - zero), _ms(effect.at - zero)
        where = lane(effect.point)
        return Span(where, component, cause.point, effect.point, *times)

    spans = [
        span(
            cause, effect, _passed(chain, cause.point, effect.point, absences)
        )
        for cause, effect in itertools.pairwise(way)
    ]
    if spans and way[0].point is start and way[0].at > zero:
        # It set out after other alarms, for a reason that no mark shows.
        spans.insert(0, span(marks[start][0], way[0], 'upstream'))
    spans += [
        span(cause, effect, chain[effect.point].component)
        for cause, effect in _beside(marks, chain, waited_for)
        if lane(effect.point) is not Lane.ALARM
    ]
    alarms = None
    if ends and ends[0].point not in (start, Point.HOST_DOWN):
        end = ends[0].point
        first, last = _ms(ends[0].at - zero), _ms(ends[-1].at - zero)
        complete = end in _ARRIVALS and not some_are_lost
        alarms = Reach(start, end, len(ends), first, last, complete)
    return Profile(
        fault_id,
        subject,
        zero,
        alarms,
        tuple(
            _seen(marks[point], lane(point), zero)
            if point in marks
            else Checkpoint(
                point, lane(point), *absences.get(point, _UNEXPLAINED)
            )
            for point in Point
        ),
        tuple(spans),
        _costs(spans),
        _skews(ways),
        (*notes, *_doubts(way)),
    )


def _ms(time: timedelta) -> float:
    return time / timedelta(milliseconds=1)


def _ends(marks: Marks, chain: Chain) -> Sequence[Mark]:
    """Of the last checkpoint that is known of the alarms' journey."""
    for point in (*_ARRIVALS, *causes(chain, Point.RECEIVED_ALARM)):
        if point in marks:
            return marks[point]
    return []


def _seen(marks: Sequence[Mark], lane: Lane, zero: datetime) -> Checkpoint:
    return Checkpoint(
        marks[0].point,
        lane,
        Status.SEEN,
        count=len(marks),
        first_ms=_ms(marks[0].at - zero),
        last_ms=_ms(marks[-1].at - zero),
        sources=tuple(dict.fromkeys(mark.source for mark in marks)),
    )


def _beside(
    marks: Marks, chain: Chain, waited_for: set[Point]
) -> Iterator[tuple[Mark, Mark]]:
    """Each step that the alarm did not wait for, from its start to its end."""
    for point in Point:
        if point in marks and point not in waited_for:
            last = marks[point][-1]
            firsts = (marks[p][0] for p in causes(chain, point) if p in marks)
            if cause := next((m for m in firsts if m.at <= last.at), None):
                yield cause, last


def _passed(
    chain: Chain, start: Point, end: Point, absences: Mapping[Point, Absence]
) -> str:
    """The components between two checkpoints."""
    between = itertools.takewhile(lambda p: p is not start, causes(chain, end))
    names = [
        chain[point].component
        for point in (*reversed([*between]), end)
        if absences.get(point, _UNEXPLAINED).status is Status.MISSING
        or point is end
    ]
    return ' + '.join(dict.fromkeys(names))


def _costs(spans: Sequence[Span]) -> tuple[Cost, ...]:
    """Only the alarm's own steps share the 100%, so nothing counts twice."""
    sums: dict[tuple[str, Lane], float] = collections.defaultdict(float)
    for span in spans:
        sums[span.component, span.lane] += span.ms
    total = sum(span.ms for span in spans if span.lane is Lane.ALARM)

    def share(ms: float, lane: Lane) -> float | None:
        if lane is not Lane.ALARM:
            return None
        return round(100 * ms / total, 1) if total else 0

    costs = [
        Cost(name, lane, round(ms, 3), share(ms, lane))
        for (name, lane), ms in sums.items()
    ]
    return tuple(sorted(costs, key=lambda c: (c.percent is None, -c.ms)))


def _skews(ways: Sequence[Sequence[Mark]]) -> tuple[Skew, ...]:
    found = [
        Skew(cause.point, cause.source, effect.point, effect.source, _ms(lead))
        for way in ways
        for cause, effect in itertools.pairwise(way)
        # A time that was cut short may seem earlier than it was.
        if (lead := cause.at - effect.at) >= effect.precision
    ]
    worst = {s.effect: s for s in sorted(found, key=lambda skew: skew.ms)}
    return tuple(worst[point] for point in Point if point in worst)


def _doubts(way: Sequence[Mark]) -> Iterator[str]:
    second = timedelta(seconds=1)
    if names := [m.point.label for m in way if m.precision >= second]:
        yield f'Dated only to the second: {", ".join(names)}.'
    for cause, effect in itertools.pairwise(way):
        is_long = _ms(effect.at - cause.at) > LIKE_A_TIME_ZONE_MS
        if is_long and cause.source != effect.source:
            yield (
                f'It is a long way from {cause.point.label} to '
                f'{effect.point.label}. Is a time zone wrong?'
            )
