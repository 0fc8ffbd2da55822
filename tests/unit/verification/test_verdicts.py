"""The outcomes that are hard to bring about with real services."""

from datetime import UTC, datetime, timedelta

import pytest

from doctor.client import ClientError
from doctor.verification.places import Place
from doctor.verification.receiver import Arrival
from doctor.verification.summary import Summary
from doctor.verification.trial import FailedCall, Trial

URL = 'http://192.0.2.7:8000'
START = datetime(2027, 1, 1, tzinfo=UTC)


def at(ms):
    return (START + timedelta(milliseconds=ms)).isoformat()


def trial(ms, ahead=0, **delivery):
    progress = {
        'waits_for': None,
        'server_count': 2,
        'received_at': at(ahead + 1),
        'inspected_at': at(ahead + 2),
        'delivery': {
            'state': 'delivered',
            'last_error': None,
            'created_at': at(ahead + 3),
            'sent_at': at(ahead + 4),
            'finished_at': at(ahead + (ms or 0) + 1),
        }
        | delivery,
    }
    arrival = ms and Arrival(datetime.fromisoformat(at(ms)), 0, True)
    return Trial(URL, START, 'id', 'compute1', arrival, ms, progress)


def problem(*trials):
    return Summary.of(trials, 1000).worst.problem


def test_one_late_drill_of_several_fails_them_all():
    summary = Summary.of([trial(10), trial(1001), trial(1000)], 1000)

    assert [bool(each.problem) for each in summary.drills] == [0, 1, 0]
    assert not summary.passed
    assert summary.verdict.endswith('the most went to network (997.0 ms).')
    assert list(summary.lines())[-1] == (
        '3 drills came: fastest 10.0 ms, median 1,000.0 ms, 1 past the limit.'
    )


@pytest.mark.parametrize('ahead', [-5000, 5000])
def test_the_services_clocks_do_not_decide(ahead):
    assert problem(trial(10, ahead)) is None
    assert problem(trial(1500, ahead)).detail == (
        'it took 1,500.0 ms, and the limit is 1,000 ms'
    )


def test_a_webhook_that_a_firewall_drops():
    cause, detail = problem(trial(None, state='pending', sent_at=None))

    assert cause == 'unreachable' and f'it has not come to {URL}' in detail


def test_a_drill_that_vanishes():
    assert problem(Trial(URL, START, 'id', 'compute1')).cause == 'expired'


@pytest.mark.parametrize(
    ('status', 'step'),
    [
        (None, 'in the catalog or in --monitor-url'),
        (401, 'check its [keystone_authtoken]'),
        (404, 'too old for drills; upgrade it'),
        (429, 'wait a minute'),
        (503, 'run `doctor check`'),
    ],
)
def test_trouble_at_a_door_ends_in_the_next_step(status, step):
    failed_call = FailedCall('monitor', ClientError('no', status))

    assert problem(Trial(URL, failed_call=failed_call)).detail.endswith(step)


@pytest.mark.parametrize(
    ('text', 'place'),
    [
        (' 192.0.2.7 ', ('192.0.2.7', 0)),
        ('Jump.example:8000', ('jump.example', 8000)),
        (':8000', ('', 8000)),
        ('2001:DB8::7', ('2001:db8::7', 0)),
        ('[2001:db8::7]:8000', ('2001:db8::7', 8000)),
    ],
)
def test_places_as_people_write_them(text, place):
    assert Place.parse(text) == place
