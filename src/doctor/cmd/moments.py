"""A moment in the past, from an age or a date as people type them."""

import re
from datetime import UTC, datetime, timedelta

from doctor.client.commands.times import DAY, SECONDS, by_spelling, date_in

_SECONDS = SECONDS | by_spelling(
    {
        # Rounded up, so that no more is purged than was meant.
        31 * DAY: 'mo mos mon month months',
        366 * DAY: 'y yr yrs year years',
    }
)
_WORDS = {'now': '0d', 'yesterday': '1d'}
_TERM = re.compile(r'(\d+(?:\.\d+)?)[ -]?([a-z]+) ?')
_EXAMPLES = 'write an age such as 90d or "6 months", or a date as 2026-01-31'


def moment_before(text: str, now: datetime) -> datetime:
    """A bare number is days, and a date without a zone is in UTC."""
    tidy = ' '.join(text.lower().replace(',', ' ').split())
    try:
        moment = date_in(tidy) or now - _age(tidy)
        moment = moment.astimezone(UTC)
    except OverflowError:
        raise ValueError(f'{text!r} is too long ago') from None
    except ValueError as error:
        raise ValueError(f'{text!r} {error}') from None
    if moment > now:
        raise ValueError(f'{text!r} is in the future')
    return moment


def _age(text: str) -> timedelta:
    text = _WORDS.get(text, text).removesuffix(' ago').replace(' and ', ' ')
    text = re.sub(r'^(an?|one) ', '1 ', text)
    if re.fullmatch(r'\d{1,5}', text):
        text += 'd'
    terms = _TERM.findall(text)
    units = {unit for _, unit in terms}
    if 'm' in units:
        raise ValueError('may be minutes or months; write min or months')
    if re.fullmatch(r'\d\d?[/-]\d\d?[/-]\d+', text):
        raise ValueError('may have the day or the month first; ' + _EXAMPLES)
    if not terms or _TERM.sub('', text) or units - _SECONDS.keys():
        raise ValueError(f'is not understood; {_EXAMPLES}')
    return timedelta(seconds=sum(float(n) * _SECONDS[u] for n, u in terms))
