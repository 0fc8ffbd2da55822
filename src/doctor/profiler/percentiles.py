"""Many faults at a glance. No I/O."""

import collections
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from doctor.client.text import printable
from doctor.profiler import page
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


def draw(profiles: Sequence[Profile], width: int = page.WIDTH) -> list[str]:
    found = of(profiles)
    way = f'{found.start} to {found.end}'.replace('_', ' ').capitalize()
    tables = (
        (way, found.alarms),
        ('Components, for the last alarm', found.components),
        ('Not waited for', found.beside),
    )
    return page.tidy(
        [
            list(_faults(profiles, width)),
            *(list(_table(*table, width)) for table in tables),
            [x for n in _notes(found) for x in page.wrapped(n, '* ', width)],
        ]
    )


def _faults(profiles: Sequence[Profile], width: int) -> Iterator[str]:
    subjects = [printable(each.subject or '-') for each in profiles]
    shown = 1 if width < page.ROOMY else 3
    wanted = max(page.WIDTH, 26 + max(map(len, subjects)) + 10 * shown)
    room = min(width, wanted) - 26 - 10 * shown

    def row(when: str, subject: str, *cells: str) -> str:
        if len(subject) > room:
            subject = subject[: room - 3] + '...'
        right = ''.join(f'{cell:>10}' for cell in cells[-shown:])
        return f'{when:25} {subject:{room}}{right}'

    yield row('Faults (UTC)', 'of', 'alarms', 'first ms', 'last ms')
    for each, subject in zip(profiles, subjects, strict=True):
        when = f'{"!" if each.doubt_ms else " "} {each.zero:%F %T.%f}'[:-3]
        cells = '-', '-', '-'
        if (reach := each.alarms) and reach.is_of_alarms:
            first, last = map(page.number, (reach.first_ms, reach.last_ms))
            cells = str(reach.count), first, last
        yield row(when, subject, *cells)


def _table(title: str, spreads: Sequence[Spread], width: int) -> Iterator[str]:
    def row(name: str, count: object, *cells: str) -> list[str]:
        shown = cells[::2] if width < page.ROOMY else cells
        right = f' {count:>6}' + ''.join(f' {cell:>8}' for cell in shown)
        return page.row(name, min(width, page.WIDTH) - len(right), right)

    if spreads:
        yield from row(title, 'faults', 'p50', 'p90', 'p99', 'max ms')
    for each in spreads:
        times = map(page.number, (each.p50, each.p90, each.p99, each.max))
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
