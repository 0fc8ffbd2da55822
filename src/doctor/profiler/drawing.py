"""A profile as lines for a terminal of 80 columns."""

import math
import textwrap
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from doctor.client.text import printable
from doctor.profiler.checkpoints import Lane, Point
from doctor.profiler.model import (
    LIKE_A_TIME_ZONE_MS,
    Checkpoint,
    Profile,
    Skew,
    Span,
    Status,
)

WIDTH = 79
_NAME, _COUNT, _TIME, _BAR = 23, 5, 9, 29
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
_LONG_UNITS = (86_400_000 * 10, 86_400_000, 'd'), (60_000 * 15, 60_000, 'min')


class _Axis(NamedTuple):
    start: float
    end: float

    def cell(self, ms: float) -> int:
        share = (ms - self.start) / (self.end - self.start or 1)
        return min(max(math.floor(share * _BAR), 0), _BAR - 1)

    def __str__(self) -> str:
        left, right = f'{number(self.start)} ', f' {_time(self.end)}'
        return left + right.rjust(_BAR - len(left), '─')


def draw(profile: Profile) -> list[str]:
    """Other people's text in it cannot steer the terminal."""
    warnings = map(_warning, profile.skews)
    return tidy(
        [
            _heading(profile),
            *_lanes(profile),
            list(_components(profile)),
            [line for text in warnings for line in wrapped(text, '! ')],
            [line for text in profile.notes for line in wrapped(text, '* ')],
        ]
    )


def encodable(text: str, encoding: str) -> str:
    if not encoding.lower().startswith('utf'):
        text = text.translate(_ASCII)
    return text.encode(encoding, 'backslashreplace').decode(encoding)


def tidy(blocks: Sequence[Sequence[str]]) -> list[str]:
    lines = [line for block in blocks if block for line in ('', *block)]
    return [printable(line).rstrip() for line in lines[1:]]


def number(ms: float) -> str:
    """It fits a column, and has a unit only if that is not ms."""
    for least, size, unit in _LONG_UNITS:
        if abs(ms) >= least:
            return f'{ms / size:.0f} {unit}'
    return f'{ms:z,.1f}' if abs(ms) < 10_000 else f'{ms:,.0f}'


def _time(ms: float) -> str:
    return number(ms) if ' ' in number(ms) else f'{number(ms)} ms'


def wrapped(text: str, bullet: str = '') -> list[str]:
    return textwrap.wrap(
        printable(text),
        WIDTH,
        initial_indent=bullet,
        subsequent_indent=' ' * len(bullet),
        break_on_hyphens=False,
    )


def _heading(profile: Profile) -> list[str]:
    name = (
        f'Fault {profile.fault_id}' if profile.fault_id else 'A logged fault'
    )
    of = f' of {profile.subject}' if profile.subject else ''
    when = f'{profile.zero:%F %T.%f}'[:-3]
    lines = [*wrapped(name + of), f'Times are ms from {when} UTC.']
    if reach := profile.alarms:
        took = _time(reach.last_ms)
        if reach.count > 1:
            took = f'first {_time(reach.first_ms)}, last {took}'
        if profile.doubt_ms:
            took += ', by clocks that disagree'
        way = f'{reach.start.label} to {reach.end.label}'.capitalize()
        lines += wrapped(f'{way}: {took}.')
    return lines


def _lanes(profile: Profile) -> Iterator[list[str]]:
    spans = {span.end: span for span in profile.spans}
    axes = _axes(profile)
    skewed = {skew.effect for skew in profile.skews}
    for lane, title in _TITLES.items():
        own = [each for each in profile.checkpoints if each.lane is lane]
        if not own:
            continue
        if any(each.count for each in own):
            title = _columns(title, 'count', 'first', 'last', str(axes[lane]))
        rows = [
            _row(each, spans.get(each.name), axes[lane], each.name in skewed)
            for each in own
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


def _columns(name: str, count: str, first: str, last: str, bar: str) -> str:
    return (
        f'{name:{_NAME}} {count:>{_COUNT}} {first:>{_TIME}} {last:>{_TIME}} '
        f'{bar}'
    )


def _row(
    point: Checkpoint, span: Span | None, axis: _Axis, skewed: bool
) -> list[str]:
    name = f'{"!" if skewed else " "} {point.name.label}'
    if point.first_ms is None or point.last_ms is None:
        word = 'missing' if point.status is Status.MISSING else 'n/a'
        start = f'{name:{_NAME}} {word:>{_COUNT + _TIME + 1}}   '
        return wrapped(point.why or '', start) or [start]
    bar = _bar(point.first_ms, point.last_ms, span, axis)
    if point.count == 1:
        return [_columns(name, '', number(point.first_ms), '', bar)]
    first, last = number(point.first_ms), number(point.last_ms)
    return [_columns(name, str(point.count), first, last, bar)]


def _bar(first: float, last: float, span: Span | None, axis: _Axis) -> str:
    cells = [_NOTHING] * _BAR

    def fill(start: float, end: float, sign: str) -> None:
        for cell in range(axis.cell(start), axis.cell(end) + 1):
            cells[cell] = sign

    if axis.start <= last <= axis.end:
        fill(first, last, _OTHERS if last > first else _MOMENT)
    if span and span.ms:
        fill(span.start_ms, span.end_ms, _STEP)
    if min(first, span.start_ms if span else first) < axis.start:
        cells[0] = _BEFORE
    return ''.join(cells)


def _components(profile: Profile) -> Iterator[str]:
    if not profile.components:
        return
    waited = [cost for cost in profile.components if cost.percent is not None]
    reach = profile.alarms
    many = reach and reach.is_of_alarms and reach.count > 1
    title = 'Components, for the last alarm' if many else 'Components'
    yield _cost_columns(title, 'ms', '%')
    for cost in waited:
        percent = cost.percent or 0
        bar = _STEP * round(percent / 100 * _BAR)
        yield from _cost(cost.component, cost.ms, f'{percent:.1f}', bar)
    if len(waited) > 1:
        yield from _cost('total', sum(cost.ms for cost in waited), '100.0')
    for cost in profile.components[len(waited) :]:
        yield from _cost(cost.component, cost.ms, '-', 'not waited for')


def _cost(name: str, ms: float, percent: str, bar: str = '') -> Sequence[str]:
    *start, end = textwrap.wrap(
        name,
        35,
        initial_indent='  ',
        subsequent_indent='    ',
        break_on_hyphens=False,
    )
    return [*start, _cost_columns(end, number(ms), percent, bar)]


def _cost_columns(name: str, ms: str, percent: str, bar: str = '') -> str:
    return f'{name:35} {ms:>7} {percent:>5} {bar}'


def _warning(skew: Skew) -> str:
    return (
        f'Clock skew: {skew.effect.label} ({skew.effect_source}) is dated '
        f'{_time(skew.ms)} before its cause, {skew.cause.label} '
        f'({skew.cause_source}). That step counts as 0, and others may be '
        'off by as much.'
        + (' Is a time zone wrong?' if skew.ms > LIKE_A_TIME_ZONE_MS else '')
    )
