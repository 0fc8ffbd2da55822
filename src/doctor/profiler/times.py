"""Timestamps, as logs and monitors write them."""

import contextlib
import re
import zoneinfo
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from typing import NamedTuple

import dateutil.parser
import dateutil.tz

_MONTH = '(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)'
_CLOCK = r'\d\d:\d\d:\d\d(?:[.,]\d+)?'
_ZONE = r'(?:z\b| ?(?:utc|gmt)\b| ?[+-]\d\d:?\d\d\b|[+-]\d\d\b)?'
_EPOCH = r'\d{10}(?:\.\d+|\d{3}|\d{6}|\d{9})?'
_SPELLINGS = re.compile(
    '|'.join(
        [
            rf'\d{{4}}[-/]\d\d[-/]\d\d[t ]{_CLOCK}{_ZONE}',
            rf'\b\d\d?[ /-]{_MONTH}[ /-]\d{{4}}[: ]{_CLOCK}{_ZONE}',  # nginx
            rf'\b{_MONTH} +\d\d? {_CLOCK}(?: (?:utc )?20\d\d\b(?!-))?',
            rf'^\[?{_EPOCH}\b',
        ]
    ),
    re.IGNORECASE,
)
# A journal or a container's runtime puts its own time before the program's.
_HEAD = 160


class Moment(NamedTuple):
    at: datetime
    precision: timedelta


def zone(text: str) -> tzinfo:
    name = text.strip().lower()
    if name in ('utc', 'gmt', 'z'):
        return UTC
    if name == 'local':
        return dateutil.tz.tzlocal()
    offset = r'(?:utc|gmt)? ?([+-])(0?\d|1[0-4])(?::?([0-5]\d))?'
    if found := re.fullmatch(offset, name):
        size = timedelta(hours=int(found[2]), minutes=int(found[3] or 0))
        return timezone(-size if found[1] == '-' else size)
    for known in zoneinfo.available_timezones():
        if known.lower() == name.replace(' ', '_'):
            return zoneinfo.ZoneInfo(known)
    raise ValueError(
        f'{text!r} is no time zone; write one such as Europe/Paris or +01:00'
    )


def find(text: str, zone: tzinfo, not_after: datetime) -> Moment | None:
    """The most precise timestamp at the start of a line."""
    moments = []
    for found in _SPELLINGS.finditer(text):
        if found.start() > _HEAD:
            break
        with contextlib.suppress(ValueError, OverflowError):
            moments.append(_read(found[0].lstrip('['), zone, not_after))
    return min(moments, key=lambda moment: moment.precision, default=None)


def _read(text: str, zone: tzinfo, not_after: datetime) -> Moment:
    """`not_after` gives the year that syslog leaves out."""
    if re.fullmatch(_EPOCH, text):
        digits = text[10:].lstrip('.')[:6]
        at = datetime.fromtimestamp(int(text[:10]), UTC)
        at = at.replace(microsecond=int(digits.ljust(6, '0')))
        return Moment(at, _precision(digits))
    text = re.sub(r'(?<=\d{4}):(?=\d\d:)', ' ', text.upper())
    fraction = re.search(r'[.,](\d+)', text)
    precision = _precision(fraction[1][:6] if fraction else '')
    has_year = re.search(r'(?<![.,\d])\d{4}', text)
    for year in not_after.year + 1, not_after.year, not_after.year - 1:
        with contextlib.suppress(ValueError):  # as for 29 February
            at = dateutil.parser.parse(text, default=datetime(year, 1, 1))
            at = at.replace(tzinfo=at.tzinfo or zone).astimezone(UTC)
            if has_year or at <= not_after + timedelta(days=2):
                return Moment(at, precision)
    raise ValueError(text)


def _precision(digits: str) -> timedelta:
    return timedelta(microseconds=10 ** (6 - len(digits)))
