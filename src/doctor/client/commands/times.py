"""Lengths of time and dates, as people type them."""

import argparse
import contextlib
import re
from collections.abc import Mapping
from datetime import UTC, datetime

DAY = 86400


def by_spelling(units: Mapping[float, str]) -> dict[str, float]:
    return {
        spelling: seconds
        for seconds, spellings in units.items()
        for spelling in spellings.split()
    }


# Without "m", which is a minute only where it cannot be a month.
SECONDS = by_spelling(
    {
        1: 's sec secs second seconds',
        60: 'min mins minute minutes',
        3600: 'h hr hrs hour hours',
        DAY: 'd day days',
        7 * DAY: 'w wk wks week weeks',
    }
)
_UNITS = SECONDS | by_spelling({0.001: 'ms msec', 60: 'm'})
_NUMBER = r'\s*(\d+\.?\d*|\.\d+)\s*'
_TERM = re.compile(rf'{_NUMBER}([a-z]+)\s*')
_DAYS = ('%Y-%m-%d', '%Y/%m/%d', '%Y.%m.%d', '%d.%m.%Y')
_DAYS_IN_WORDS = ('%d %b %Y', '%d %B %Y', '%b %d %Y', '%B %d %Y')
_FORMATS = [
    *(
        day + time
        for day in (*_DAYS, *_DAYS_IN_WORDS)
        for time in ('', ' %H:%M', ' %H:%M:%S', ' %H:%M %z', ' %H:%M:%S %z')
    ),
    '%a %b %d %H:%M:%S %Y',  # what `date -u` prints
    '%a %d %b %Y %H:%M:%S %z',
]


def duration(text: str) -> float:
    """In seconds. A bare number could mean anything, and is refused."""
    terms = _TERM.findall(text.lower())
    understood = terms and not _TERM.sub('', text.lower())
    if not understood or any(unit not in _UNITS for _, unit in terms):
        raise argparse.ArgumentTypeError(
            f'{text!r} is not a time with its unit, as 90s, 20m, 1h30m or 2d'
        )
    return sum(float(count) * _UNITS[unit] for count, unit in terms)


def seconds(text: str) -> float:
    """A duration, for an option whose help says that it counts seconds."""
    return float(text) if re.fullmatch(_NUMBER, text) else duration(text)


def moment(text: str) -> datetime:
    if found := date_in(text):
        return found
    raise argparse.ArgumentTypeError(
        f'{text!r} is not a time like "2030-01-31 22:00" (UTC) or '
        '2030-01-31T22:00+01:00'
    )


def date_in(text: str) -> datetime | None:
    """One without a zone is in UTC."""
    text = ' '.join(text.lower().replace(',', ' ').split())
    text = re.sub(r' (utc|gmt)\b', '', text)
    text = re.sub(r'(?<=\d)(st|nd|rd|th)\b', '', text)
    found = None
    with contextlib.suppress(ValueError):
        found = datetime.fromisoformat(text.upper())
    for format in _FORMATS:
        with contextlib.suppress(ValueError):
            found = found or datetime.strptime(text, format)
    return found and found.replace(tzinfo=found.tzinfo or UTC)
