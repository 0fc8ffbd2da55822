"""States, counts and times as a person reads them. No I/O."""

import enum
import re
from collections.abc import Iterable
from datetime import datetime, timedelta


class Tone(enum.StrEnum):
    """From the least alarming to the most."""

    IDLE = 'idle'
    OK = 'ok'
    BUSY = 'busy'
    WARN = 'warn'
    UNKNOWN = 'unknown'
    BAD = 'bad'


_STATES = {
    Tone.OK: 'ok up active done delivered agreed evacuated rebooted moved '
    'recovered',
    Tone.BUSY: 'recovering restoring maintenance in_maintenance scheduled '
    'running disabling surveying asking moving suspending returning stopping '
    'enabling waiting queued asked accepted reviving revival_accepted '
    'deploy_wait clean_wait delete_wait',
    Tone.WARN: 'suspected silenced degraded impaired paused overdue refused '
    'pending stranded',
    Tone.BAD: 'open awaiting_fence fenced down stalled failed error reset',
}
_TONES = {s: tone for tone, states in _STATES.items() for s in states.split()}
HOUR, DAY = 3600, 24 * 3600
_UNITS = ('d', DAY), ('h', HOUR), ('min', 60)
_NAMED = 3
_DIGITS = re.compile('[0-9]+')


def tone_of(state: str) -> Tone:
    return _TONES.get(state.lower().replace(' ', '_'), Tone.IDLE)


def worst(tones: Iterable[Tone]) -> Tone:
    return max(tones, key=list(Tone).index, default=Tone.OK)


def label(state: str) -> str:
    return state.lower().replace('_', ' ')


def session_state(state: str) -> str:
    return state.partition('_')[2].lower() or 'running'


def count(number: int, one: str, many: str | None = None) -> str:
    return f'{number:,} {one if number == 1 else many or one + "s"}'


def natural(name: str) -> str:
    """A key that puts compute2 before compute10."""
    return _DIGITS.sub(lambda digits: digits[0].zfill(12), name)


def some(names: list[str]) -> str:
    rest = len(names) - _NAMED
    return ', '.join(names[:_NAMED]) + (rest > 0) * f' and {rest:,} more'


def seconds_since(moment: str, now: datetime) -> float:
    return (now - datetime.fromisoformat(moment)).total_seconds()


def relative(moment: str, now: datetime) -> str:
    seconds = seconds_since(moment, now)
    length = abs(seconds)
    unit, size = next((u for u in _UNITS if length >= 2 * u[1]), ('s', 1))
    span = f'{length // size:.0f} {unit}'
    return f'{span} ago' if seconds >= 0 else f'in {span}'


def offset(moment: str, start: str) -> str:
    seconds = seconds_since(start, datetime.fromisoformat(moment))
    if seconds < 100:
        return f'{seconds:+.3f} s'
    return f'+{timedelta(seconds=round(seconds))}'


def utc(moment: str) -> str:
    return f'{datetime.fromisoformat(moment):%F %T} UTC'
