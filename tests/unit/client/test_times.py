import argparse
from datetime import UTC, datetime

import pytest

from doctor.client.commands import times


@pytest.mark.parametrize(
    'text', ['90m', '1h30m', '1.5 Hours', ' 1 h 30 min', '5400s']
)
def test_a_duration_as_people_type_it(text):
    assert times.duration(text) == times.seconds(text) == 5400


@pytest.mark.parametrize('text', ['90', '1,5h', '1 month', '-1h', '1h30', ''])
def test_an_unclear_duration_is_refused(text):
    with pytest.raises(argparse.ArgumentTypeError, match='with its unit'):
        times.duration(text)


@pytest.mark.parametrize(
    'text',
    [
        '2030-01-31 22:00',
        '2030-01-31T22:00:00Z',
        '2030-01-31 23:00 +0100',
        '2030-01-31T23:00+01:00',
        '31 Jan 2030, 22:00 UTC',
    ],
)
def test_a_moment_as_people_type_it(text):
    assert times.moment(text) == datetime(2030, 1, 31, 22, tzinfo=UTC)
