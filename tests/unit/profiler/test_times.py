from datetime import UTC, datetime, timedelta

import pytest

from doctor.profiler import times

NOW = datetime(2026, 3, 5, tzinfo=UTC)
AT = datetime(2026, 3, 4, 5, 6, 7, 250000, UTC)


@pytest.mark.parametrize(
    'line',
    [
        '2026-03-04 05:06:07.250 1234 INFO nova',
        '2026-03-04 05:06:07,250 sample.py 98 INFO',
        '2026/03/04 05:06:07.25 [info]',
        '2026-03-04t05:06:07.250000000z stdout F',
        '2026-03-04T06:06:07.250+01:00 host',
        '2026-03-03T23:06:07.250-0600 host',
        '2026-03-04 14:06:07.250+09 host',
        '2026-03-04 06:06:07.250 +0100 host',
        '2026-03-04 05:06:07.250 UTC host',
        'Mar  4 05:06:07.250000 controller nova[2025]: INFO',
        'MAR 04 05:06:07.250 controller',
        'Mar  4 05:06:08 controller nova[7]: 2026-03-04 05:06:07.250 7 INFO',
        '[Wed Mar 04 05:06:07.250000 2026] [wsgi:error]',
        '10.0.0.1 - - [04/Mar/2026:06:06:07.250 +0100] "POST /"',
        '{"asctime": "2026-03-04 05:06:07,250", "message": "x"}',
        '1772600767.25 got it',
        '[1772600767250] got it',
        '1772600767250000000',
    ],
)
def test_each_spelling_is_the_same_moment(line):
    assert times.find(line, UTC, NOW).at == AT


@pytest.mark.parametrize(
    'line', ['', 'no time', '2026-13-45 05:06:07', '05:06:07', 'id 1772600767']
)
def test_what_is_no_time_is_not_guessed(line):
    assert times.find(line, UTC, NOW) is None


@pytest.mark.parametrize(
    'zone', ['Europe/Paris', ' europe/PARIS', '+01:00', '+0100', 'UTC+1']
)
def test_a_zone_counts_only_for_times_that_name_none(zone):
    lines = '2026-03-04 06:06:07.25', '2026-03-04 05:06:07.25Z'

    assert {times.find(x, times.zone(zone), NOW).at for x in lines} == {AT}


def test_syslogs_december_is_last_years_in_january():
    january = datetime(2027, 1, 2, tzinfo=UTC)

    moment = times.find('Dec 31 23:59:59 host', UTC, january)

    assert (moment.at.year, moment.precision) == (2026, timedelta(seconds=1))
