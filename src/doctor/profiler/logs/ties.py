"""What lines have to do with each other, by their ids or else their times."""

import bisect
import collections
import ipaddress
from collections.abc import Sequence
from datetime import datetime, timedelta

from doctor.profiler.checkpoints import Point
from doctor.profiler.logs.reading import Line

ORDER = {point: position for position, point in enumerate(Point)}
ARRIVALS = Point.RECEIVED_ALARM, Point.HANDLED_ALARM


def short(host: str) -> str:
    """One log has a host's domain, and another has not."""
    try:
        return str(ipaddress.ip_address(host))
    except ValueError:
        return host.lower().partition('.')[0]


def nearest(lines: Sequence[Line], at: datetime) -> Line:
    """`lines` are in the order of time."""
    after = bisect.bisect(lines, at, key=lambda line: line.at)
    neighbours = lines[max(after - 1, 0) : after + 1]
    return min(neighbours, key=lambda line: abs(line.at - at))


def origins(lines: Sequence[Line], gap: timedelta) -> dict[Line, Line]:
    """For each, the earliest step that is known to have led to it.

    So an event stays with its fault, however late or wrongly dated it is.
    Answers to alarms that no fault has fired are left out.
    """
    roots: dict[str, Line] = {}
    for line in sorted(lines, key=lambda line: ORDER[line.point]):
        if line.event:
            roots.setdefault(line.event, line)
    firings = collections.defaultdict(list)
    for line in lines:
        if line.point is Point.FIRED_ALARM:
            for alarm in {line.alarm, None}:
                firings[alarm].append(line)
    alarms_are_named = len(firings) > 1
    found = {}
    for line in lines:
        cause = line
        if line.point in ARRIVALS and not line.event:
            if alarms_are_named and line.alarm not in firings:
                continue
            fired = firings.get(line.alarm) or firings.get(None)
            cause = _firing(line, fired, gap) if fired else line
        found[line] = roots[cause.event] if cause.event else cause
    return found


def _firing(arrival: Line, fired: Sequence[Line], gap: timedelta) -> Line:
    before = bisect.bisect(fired, arrival.at, key=lambda line: line.at)
    if before and fired[before - 1].mark.source == arrival.mark.source:
        cause = fired[before - 1]  # by one clock, it cannot be a later one
    else:
        cause = nearest(fired, arrival.at)
    return cause if abs(cause.at - arrival.at) <= gap else arrival


def by_host(
    lines: Sequence[Line], origin: dict[Line, Line]
) -> list[list[Line]]:
    """Tell apart the faults of hosts that failed at about the same time."""
    named = sorted((line for line in lines if line.host), key=lambda x: x.at)
    hosts = {line: short(line.host or '') for line in named}
    if len(set(hosts.values())) < 2:
        return [list(lines)]
    by_id = {id: hosts[line] for line in named for id in line.mark.ids}
    groups = collections.defaultdict(list)
    for line in lines:
        root = origin[line]
        known = (
            hosts.get(line),
            hosts.get(root),
            by_id.get(line.request or ''),
            by_id.get(root.server or ''),
        )
        host = next(filter(None, known), None)
        groups[host or hosts[nearest(named, root.at)]].append(line)
    return list(groups.values())
