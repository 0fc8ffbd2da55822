"""Units of time, as people spell them."""

from collections.abc import Mapping

DAY = 86400


def by_spelling(units: Mapping[int, str]) -> dict[str, int]:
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
    }
)
