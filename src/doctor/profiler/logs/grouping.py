"""Telling apart the faults in logs. No I/O."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime, timedelta

from doctor.profiler.checkpoints import Point
from doctor.profiler.logs import ties
from doctor.profiler.logs.doubtful import Doubtful, is_doubtful
from doctor.profiler.logs.reading import Line

# How long a failure may take to be noticed, or a host to be dealt with.
HORIZON = timedelta(minutes=30)
_OPENING = {Point.HOST_DOWN, Point.RAW_FAILURE}
_SLOW = {Point.FENCED, Point.MARKED_HOST_DOWN, Point.RECOVERED}
_ONCE = {*_OPENING, Point.FOUND_AFFECTED, *_SLOW} - {Point.RECOVERED}


def faults_in(all_lines: Iterable[Line], gap: timedelta) -> list[list[Line]]:
    """The lines of each fault, the oldest fault first."""
    lines = sorted(all_lines, key=lambda line: line.at)
    doubtful = Doubtful([line for line in lines if is_doubtful(line)], gap)
    origin = ties.origins([x for x in lines if not is_doubtful(x)], gap)
    when = {line: root.at for line, root in origin.items()}
    parts = [
        part
        for burst in _bursts(sorted(when, key=when.__getitem__), when, gap)
        for of_a_host in ties.by_host(burst, origin)
        for part in _until_repeated(of_a_host, when)
    ]
    parts.sort(key=lambda part: when[part[0]])
    faults = [
        doubtful.added_to(_without_echoes(best_of(fault)))
        for fault in _joined(parts)
    ]
    # A lone checkpoint times nothing, and is seldom a fault.
    return [fault for fault in faults if len(_points(fault)) > 1] or faults


def best_of(lines: Sequence[Line]) -> list[Line]:
    """Several logs may tell of one step, and it must not count twice."""
    best: dict[Point, int] = {}
    for line in lines:
        best[line.point] = min(line.rank, best.get(line.point, line.rank))
    kept = [line for line in lines if line.rank == best[line.point]]
    return sorted(kept, key=lambda line: line.at)


def host_of(lines: Iterable[Line]) -> str | None:
    return next((line.host for line in lines if line.host), None)


def _without_echoes(lines: Sequence[Line]) -> list[Line]:
    firsts = {line.point: line for line in reversed(lines)}
    return [x for x in lines if x.point not in _ONCE or x is firsts[x.point]]


def _points(lines: Iterable[Line]) -> set[Point]:
    return {line.point for line in lines}


def _bursts(
    lines: Sequence[Line], when: dict[Line, datetime], gap: timedelta
) -> list[list[Line]]:
    bursts: list[list[Line]] = []
    for line in lines:
        if not bursts or when[line] - when[bursts[-1][-1]] > gap:
            bursts.append([])
        bursts[-1].append(line)
    return bursts


def _until_repeated(
    lines: list[Line], when: dict[Line, datetime]
) -> Iterator[list[Line]]:
    """What happens once in a fault, and happens again, is of the next one."""
    start = 0
    while repeat := _repeat(lines, start):
        first, cut = repeat
        if lines[cut].point not in _OPENING:
            cut = max(
                range(first + 1, cut + 1),
                key=lambda i: when[lines[i]] - when[lines[i - 1]],
            )
        while cut > first + 1 and lines[cut - 1].point in _OPENING:
            cut -= 1
        yield lines[start:cut]
        start = cut
    yield lines[start:]


def _repeat(lines: Sequence[Line], start: int) -> tuple[int, int] | None:
    seen: dict[object, int] = {}
    last_effect = -1
    for position in range(start, len(lines)):
        line = lines[position]
        if line.point not in _OPENING:
            last_effect = position
        if line.point not in _ONCE and not line.server:
            continue
        first = seen.setdefault((line.rank, line.server, line.alarm), position)
        # A monitor may repeat itself, and an alarm have several actions.
        is_echo = last_effect <= first or (
            line.event and line.event == lines[first].event
        )
        if not is_echo:
            return first, position
    return None


def _joined(parts: Sequence[list[Line]]) -> list[list[Line]]:
    """Steps that are far from the alarm go to the nearest fault that fits."""
    faults: list[list[Line]] = []
    for part in parts:
        is_late = _points(part) <= _SLOW
        recent = itertools.takewhile(
            lambda fault: part[0].at - fault[-1].at <= HORIZON,  # noqa: B023
            reversed(faults),
        )
        earlier = next((f for f in recent if _fit(f, part)), None)
        if (
            earlier
            and (is_late or _points(earlier) == {Point.HOST_DOWN})
            and not _points(earlier) & _points(part) & _ONCE
        ):
            earlier += part
        else:
            faults.append(part)
    return faults


def _fit(one: Sequence[Line], other: Sequence[Line]) -> bool:
    hosts = filter(None, (host_of(one), host_of(other)))
    return len(set(map(ties.short, hosts))) < 2
