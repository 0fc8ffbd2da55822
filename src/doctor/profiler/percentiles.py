"""Many faults at a glance. No I/O."""

import collections
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from doctor.profiler.drawing import WIDTH, number, tidy, wrapped
from doctor.profiler.model import Profile

_FOR_P99 = 100


@dataclass(frozen=True)
class Spread:
    """In ms, by nearest rank: each is a time that some fault did take."""

    name: str
    count: int
    p50: float
    p90: float
    p99: float
    max: float

    @classmethod
    def of(cls, name: str, values: Sequence[float]) -> 'Spread':
        ordered, count = sorted(values), len(values)
        ranks = (math.ceil(count * p / 100) for p in (50, 90, 99, 100))
        return cls(name, count, *(ordered[rank - 1] for rank in ranks))


@dataclass(frozen=True)
class Percentiles:
    """The alarms are those of the faults that are timed between like ends."""

    start: str | None
    end: str | None
    alarms: tuple[Spread, ...]
    components: tuple[Spread, ...]
    beside: tuple[Spread, ...]  # not waited for
    skewed: int  # faults that are left out
    untimed: int  # faults that have other ends, or none


def of(profiles: Sequence[Profile]) -> Percentiles:
    sound = [profile for profile in profiles if not profile.doubt_ms]
    reaches = [profile.alarms for profile in sound if profile.alarms]
    # Faults that fired no alarm may be the majority.
    reaches = [reach for reach in reaches if reach.complete] or reaches
    ends = collections.Counter((r.start, r.end) for r in reaches)
    start, end = max(ends, key=ends.__getitem__) if ends else (None, None)
    timed = [r for r in reaches if (r.start, r.end) == (start, end)]
    alarms = {
        'first alarm': [reach.first_ms for reach in timed],
        'last alarm': [reach.last_ms for reach in timed],
    }
    waited: dict[str, list[float]] = collections.defaultdict(list)
    beside: dict[str, list[float]] = collections.defaultdict(list)
    for profile in sound:
        # A monitor's clock spoils only the monitor's own step.
        spoilt = profile.spans[0].component if profile.skews else None
        for cost in profile.components:
            if cost.component != spoilt:
                costs = beside if cost.percent is None else waited
                costs[cost.component].append(cost.ms)
    return Percentiles(
        start,
        end,
        tuple(Spread.of(name, ms) for name, ms in alarms.items() if ms),
        _most_costly_first(waited),
        _most_costly_first(beside),
        skewed=len(profiles) - len(sound),
        untimed=len(sound) - len(timed),
    )


def _most_costly_first(costs: dict[str, list[float]]) -> tuple[Spread, ...]:
    spreads = (Spread.of(name, ms) for name, ms in costs.items())
    return tuple(sorted(spreads, key=lambda spread: -spread.p50))


def draw(profiles: Sequence[Profile]) -> list[str]:
    found = of(profiles)
    way = f'{found.start} to {found.end}'.replace('_', ' ').capitalize()
    return tidy(
        [
            list(_faults(profiles)),
            list(_table(way, found.alarms)),
            list(_table('Components, for the last alarm', found.components)),
            list(_table('Not waited for', found.beside)),
            [line for note in _notes(found) for line in wrapped(note, '* ')],
        ]
    )


def _faults(profiles: Sequence[Profile]) -> Iterator[str]:
    def row(when: str, subject: str, *cells: str) -> str:
        room = WIDTH - 26 - 10 * len(cells)
        if len(subject) > room:
            subject = subject[: room - 3] + '...'
        return f'{when:25} {subject:{room}}' + ''.join(
            f'{c:>10}' for c in cells
        )

    yield row('Faults (UTC)', 'of', 'alarms', 'first ms', 'last ms')
    for each in profiles:
        when = f'{"!" if each.doubt_ms else " "} {each.zero:%F %T.%f}'[:-3]
        cells = '-', '-', '-'
        if (reach := each.alarms) and reach.is_of_alarms:
            first, last = number(reach.first_ms), number(reach.last_ms)
            cells = str(reach.count), first, last
        yield row(when, each.subject or '-', *cells)


def _table(title: str, spreads: Sequence[Spread]) -> Iterator[str]:
    def row(name: str, count: object, *cells: str) -> Iterator[str]:
        if len(name) > 36:
            yield from wrapped(name)
            name = ''
        yield f'{name:36} {count:>6}' + ''.join(f'{c:>9}' for c in cells)

    if spreads:
        yield from row(title, 'faults', 'p50', 'p90', 'p99', 'max ms')
    for each in spreads:
        times = map(number, (each.p50, each.p90, each.p99, each.max))
        yield from row(f'  {each.name}', each.count, *times)


def _notes(found: Percentiles) -> Iterator[str]:
    if found.skewed:
        yield f'Left out for clock skew, and marked "!": {found.skewed}.'
    if found.untimed:
        yield (
            "Left out of the alarms' times, as alarms or checkpoints are "
            f'missing: {found.untimed}.'
        )
    if found.alarms and found.alarms[0].count < _FOR_P99:
        yield f'Of fewer than {_FOR_P99} faults, p99 is the slowest.'
