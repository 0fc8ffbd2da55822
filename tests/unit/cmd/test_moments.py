from datetime import UTC, datetime, timedelta

import pytest

from doctor.cmd.moments import moment_before

NOW = datetime(2026, 6, 1, 12, tzinfo=UTC)


@pytest.mark.parametrize(
    'text', ['14', '14d', '14 Days', '2w', '2 weeks ago', '1 week and 7 days']
)
def test_an_age(text):
    assert moment_before(text, NOW) == NOW - timedelta(days=14)


@pytest.mark.parametrize(
    'text',
    [
        '2026-01-31',
        '20260131',
        '2026/1/31',
        '31.01.2026',
        'January 31st, 2026',
        '31 jan 2026 00:00',
        '2026-01-31T01:00:00+01:00',
        'Sat Jan 31 00:00:00 UTC 2026',
    ],
)
def test_a_date(text):
    assert moment_before(text, NOW) == datetime(2026, 1, 31, tzinfo=UTC)


@pytest.mark.parametrize(
    ('text', 'cause'),
    [
        ('6m', 'minutes or months'),
        ('01/02/2026', 'the day or the month first'),
        ('2027-01-01', 'in the future'),
        ('9999 years', 'too long ago'),
        ('-3d', 'not understood'),
        ('', 'not understood'),
    ],
)
def test_what_is_unclear_is_refused(text, cause):
    with pytest.raises(ValueError, match=cause):
        moment_before(text, NOW)
