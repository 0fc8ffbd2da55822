"""A profile as lines for a terminal."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from doctor.profiler.checkpoints import Lane, Point
from doctor.profiler.model import (
    LIKE_A_TIME_ZONE_MS,
    Checkpoint,
    Profile,
    Skew,
    Span,
    Status,
)
from doctor.profiler.page import (
    ROOMY,
    WIDTH,
    duration,
    number,
    row,
    tidy,
    wrapped,
)

_NAME, _COUNT, _TIME = 23, 5, 9
_TITLES = {
    Lane.ALARM: 'The alarm',
    Lane.HOST: 'Beside it: the host',
    Lane.SERVERS: 'Beside it: the servers',
    Lane.RECOVERY: 'Afterwards',
}
_STEP, _OTHERS, _MOMENT, _BEFORE, _NOTHING = '█', '░', '│', '◀', '·'
_ASCII = str.maketrans('█░│◀·─', '#=|<.-')
# A step that is this many times the alarm's would leave it no room.
_DWARFS = 3


class _Axis(NamedTuple):
    start: float
    end: float

    def cell(self, ms: float, cells: int) -> int:
        share = (ms - self.start) / (self.end - self.start or 1)
        return min(max(math.floor(share * cells), 0), cells - 1)

    def ruler(self, cells: int) -> str:
        left, right = f'{number(self.start)} ', f' {duration(self.end)}'
        if len(left + right) > cells:
            left = ''
        return left + right.rjust(cells - len(left), '─')


def draw(profile: Profile, width: int = WIDTH) -> list[str]:
    """Other people's text in it cannot steer the terminal."""
    warnings = map(_warning, profile.skews)
    return tidy(
        [
            _heading(profile, width),
            *_lanes(profile, width),
            list(_components(profile, width)),
            [x for text in warnings for x in wrapped(text, '! ', width)],
            [x for text in profile.notes for x in wrapped(text, '* ', width)],
        ]
    )


def encodable(text: str, encoding: str) -> str:
    if not encoding.lower().startswith('utf'):
        text = text.translate(_ASCII)
    return text.encode(encoding, 'backslashreplace').decode(encoding)


def _heading(profile: Profile, width: int) -> list[str]:
    name = (
        f'Fault {profile.fault_id}' if profile.fault_id else 'A logged fault'
    )
    of = f' of {profile.subject}' if profile.subject else ''
    when = f'{profile.zero:%F %T.%f}'[:-3]
    lines = [name + of, f'Times are ms from {when} UTC.']
    if reach := profile.alarms:
        took = duration(reach.last_ms)
        if reach.count > 1:
            took = f'first {duration(reach.first_ms)}, last {took}'
        if profile.doubt_ms:
            took += ', by clocks that disagree'
        way = f'{reach.start.label} to {reach.end.label}'.capitalize()
        lines.append(f'{way}: {took}.')
    return [line for text in lines for line in wrapped(text, '', width)]


def _lanes(profile: Profile, width: int) -> Iterator[list[str]]:
    spans = {span.end: span for span in profile.spans}
    axes = _axes(profile)
    signs = {skew.effect: '!' for skew in profile.skews}
    for lane, title in _TITLES.items():
        own = [each for each in profile.checkpoints if each.lane is lane]
        if not own:
            continue
        if any(each.count for each in own):
            title = _columns(title, 'count', 'first', 'last', width)
            title += axes[lane].ruler(width - len(title))
        rows = [
            _row(
                c, spans.get(c.name), axes[lane], signs.get(c.name, ' '), width
            )
            for c in own
        ]
        yield [title, *(line for row in rows for line in row)]


def _axes(profile: Profile) -> dict[Lane, _Axis]:
    """Lanes share the alarm's scale, if that leaves both readable."""
    times: dict[Lane, list[float]] = {lane: [0] for lane in Lane}
    for each in profile.checkpoints:
        if each.name is not Point.HOST_DOWN:
            times[each.lane] += filter(None, (each.first_ms, each.last_ms))
    length = max(times[Lane.ALARM]) - min(times[Lane.ALARM])
    down = profile.checkpoint(Point.HOST_DOWN).first_ms
    if down is not None and (abs(down) <= _DWARFS * length or not length):
        times[Lane.ALARM].append(down)
    groups = [[Lane.ALARM]]
    for group in [Lane.HOST, Lane.SERVERS], [Lane.RECOVERY]:
        if max(max(times[lane]) for lane in group) <= _DWARFS * length:
            groups[0] += group
        else:
            groups.append(group)
    axes: dict[Lane, _Axis] = {}
    for group in groups:
        shared = [ms for lane in group for ms in times[lane]]
        axes |= dict.fromkeys(group, _Axis(min(shared), max(shared)))
    return axes


def _columns(name: str, count: str, first: str, last: str, width: int) -> str:
    """All that is left of the bar."""
    if width < ROOMY:
        return f'{name:{_NAME}} {last or first:>{_TIME}} '
    return (
        f'{name:{_NAME}} {count:>{_COUNT}} {first:>{_TIME}} {last:>{_TIME}} '
    )


def _row(
    point: Checkpoint, span: Span | None, axis: _Axis, sign: str, width: int
) -> list[str]:
    name = f'{sign} {point.name.label}'
    if point.first_ms is None or point.last_ms is None:
        word = 'missing' if point.status is Status.MISSING else 'n/a'
        start = _columns(name, '', word, '', width).rstrip() + '   '
        why = wrapped(point.why or '', start, width)
        if len(why) > 1 and width < ROOMY:
            why = [start, *wrapped(point.why or '', '    ', width)]
        return why or [start]
    first, last = number(point.first_ms), number(point.last_ms)
    cells = (str(point.count), first, last)
    start = _columns(
        name, *cells if point.count > 1 else ('', first, ''), width
    )
    times = point.first_ms, point.last_ms
    return [start + _bar(*times, span, axis, width - len(start))]


def _bar(
    first: float, last: float, span: Span | None, axis: _Axis, size: int
) -> str:
    cells = [_NOTHING] * size

    def fill(start: float, end: float, sign: str) -> None:
        for cell in range(axis.cell(start, size), axis.cell(end, size) + 1):
            cells[cell] = sign

    if axis.start <= last <= axis.end:
        fill(first, last, _OTHERS if last > first else _MOMENT)
    if span and span.ms:
        fill(span.start_ms, span.end_ms, _STEP)
    if min(first, span.start_ms if span else first) < axis.start:
        cells[0] = _BEFORE
    return ''.join(cells)


def _components(profile: Profile, width: int) -> Iterator[str]:
    if not profile.components:
        return
    room = _NAME if width < ROOMY else _NAME + _TIME + 1

    def line(name: str, ms: str, percent: str, bar: str = '') -> list[str]:
        return row(name, room, f' {ms:>{_TIME}} {percent:>5} {bar}')

    size = width - len(line('-', '', '')[0])
    waited = [cost for cost in profile.components if cost.percent is not None]
    reach = profile.alarms
    many = reach and reach.is_of_alarms and reach.count > 1
    title = 'Components, for the last alarm' if many else 'Components'
    yield from line(title, 'ms', '%')
    for cost in waited:
        share = cost.percent or 0
        bar = _STEP * round(share / 100 * size)
        name = f'  {cost.component}'
        yield from line(name, number(cost.ms), f'{share:.1f}', bar)
    if len(waited) > 1:
        yield from line('  total', number(sum(c.ms for c in waited)), '100.0')
    aside = 'aside' if width < ROOMY else 'not waited for'
    for cost in profile.components[len(waited) :]:
        yield from line(f'  {cost.component}', number(cost.ms), '-', aside)


def _warning(skew: Skew) -> str:
    return (
        f'Clock skew: {skew.effect.label} ({skew.effect_source}) is dated '
        f'{duration(skew.ms)} before its cause, {skew.cause.label} '
        f'({skew.cause_source}). That step counts as 0, and others may be '
        'off by as much.'
        + (' Is a time zone wrong?' if skew.ms > LIKE_A_TIME_ZONE_MS else '')
    )
