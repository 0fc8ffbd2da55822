"""Profiles from logs alone, and what logs add to Doctor's own. No I/O."""

from collections.abc import Sequence
from datetime import timedelta

from doctor.client.connection import Json
from doctor.profiler import building, traces
from doctor.profiler.checkpoints import CONVENTIONAL, Mark, Point
from doctor.profiler.logs import grouping, ties
from doctor.profiler.logs.patterns import Pattern
from doctor.profiler.logs.reading import Line
from doctor.profiler.model import Absence, Profile, Status

_WHERE = {
    Point.HOST_DOWN: 'no log says when it failed',
    Point.RAW_FAILURE: "no line of a monitor's",
    Point.FOUND_AFFECTED: "no line of an inspector's",
    Point.MARKED_HOST_DOWN: "no line of nova-api's",
    Point.SET_SERVER_ERROR: "no line of nova-api's",
    Point.NOTIFIED_SERVER_ERROR: 'no notification is logged',
    Point.TRANSFORMED_EVENT: "no DEBUG line of Ceilometer's",
    Point.EVALUATED_EVENT: "no line of aodh-listener's",
    Point.FIRED_ALARM: "no line of aodh-notifier's",
    Point.RECEIVED_ALARM: "no line of a receiver's",
    Point.HANDLED_ALARM: 'no answer is logged',
}
# How much longer one alarm may be on its way than another of the same fault.
_SLACK = timedelta(seconds=1)


def of_lines(lines: Sequence[Line], patterns: Sequence[Pattern]) -> Profile:
    absences = {
        point: Absence(Status.MISSING, _WHERE.get(point, 'no line matches'))
        if point in _WHERE or any(p.point is point for p in patterns)
        else Absence(Status.NOT_APPLICABLE, 'no pattern looks for it')
        for point in Point
    }
    points = [line.point for line in lines]
    fired = points.count(Point.FIRED_ALARM)
    arrived = max(map(points.count, ties.ARRIVALS))
    lost = fired - arrived if arrived else 0
    note = f'Alarms that are not seen to arrive: {lost} of {fired}.'
    return building.build(
        (line.mark for line in lines),
        CONVENTIONAL,
        absences,
        subject=grouping.host_of(lines),
        notes=[note] if lost > 0 else [],
        some_are_lost=lost > 0,
    )


def beside(fault: Json, lines: Sequence[Line], gap: timedelta) -> list[Mark]:
    """What Doctor cannot see of its fault: the start, and the arrivals."""
    own = list(traces.marks_of(fault))
    fired = [mark for mark in own if mark.point is Point.FIRED_ALARM]
    ids = {id for mark in own for id in mark.ids}
    host = fault['host'] and ties.short(fault['host'])
    fitting = [
        line
        for line in lines
        if not (host and line.host and ties.short(line.host) != host)
        and {line.alarm, line.server} <= {None, *ids}
    ]
    start = [mark for mark in own if mark.point is Point.RAW_FAILURE]
    # A failure that has led to an alarm already was another fault's.
    told = (x.at for x in fitting if x.point in ties.ARRIVALS)
    since = max((at for at in told if at < start[0].at - _SLACK), default=None)
    fresh = [line for line in fitting if not since or line.at > since]
    found = _closest(fresh, Point.HOST_DOWN, start, grouping.HORIZON)
    for point in ties.ARRIVALS:
        found += _closest(fitting, point, fired, gap)
    return found


def _closest(
    lines: Sequence[Line],
    point: Point,
    marks: Sequence[Mark],
    within: timedelta,
) -> list[Mark]:
    """At most one for each of `marks`, as the log has other faults too."""
    if not marks:
        return []
    start, end = min(m.at for m in marks), max(m.at for m in marks)

    def distance(line: Line) -> timedelta:
        return max(start - line.at, line.at - end, timedelta())

    near = [x for x in lines if x.point is point and distance(x) <= within]
    near = sorted(grouping.best_of(near), key=distance)[: len(marks)]
    if not near:
        return []
    furthest = distance(near[0]) + (end - start) + _SLACK
    return [line.mark for line in near if distance(line) <= furthest]
