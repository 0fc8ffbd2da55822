"""What one alarm makes of a series of events about one server."""

import itertools

import pytest

from doctor.notifier.evaluation.firing import react
from doctor.notifier.events.event import CloudEvent, FaultEvent, Sign
from tests.support.examples import at

ABOUT = {'id': '', 'audience': 'p', 'resource_id': 's'}


def doctor(seconds, sign, fault):
    return FaultEvent(
        **ABOUT,
        type='',
        at=at(seconds),
        traits={},
        sign=sign,
        is_onset=sign is Sign.FAILED,
        fault_id=str(fault),
        fault_opened_at=at(fault),
    )


def opened(seconds):
    """A fault is known by the second in which it opened."""
    return doctor(seconds, Sign.FAILED, fault=seconds)


def cleared(seconds, fault):
    return doctor(seconds, Sign.WELL, fault)


def nova(seconds, sign, onset=False, fault=None, step='update'):
    return CloudEvent(
        **ABOUT,
        type=f'compute.instance.{step}',
        at=at(seconds),
        traits={},
        sign=sign,
        is_onset=onset,
        fault_id=fault and str(fault),
        fingerprint='',
    )


def reset(seconds, fault=None):
    return nova(seconds, Sign.FAILED, onset=True, fault=fault)


def still_in_error(seconds, fault=None):
    return nova(seconds, Sign.FAILED, fault=fault)


def active(seconds):
    return nova(seconds, Sign.WELL)


def heard(*events, repeat=False, wanted=(Sign.FAILED,)):
    """The actions that run, with the second of the event that ran them."""
    last, actions = None, []
    for event in events:
        fires, ends, last = react(event, event.sign in wanted, repeat, last)
        second = (event.at - at(0)).seconds
        actions += [f'alarm {second}'] * fires + [f'ok {second}'] * ends
    return ', '.join(actions)


@pytest.mark.parametrize('repeat', [False, True])
def test_a_fault_is_heard_once_in_whichever_order_it_is_told(repeat):
    news = opened(1), reset(2, fault=1), still_in_error(3, fault=1)

    for order in itertools.permutations(news):
        actions = heard(*order, cleared(9, fault=1), repeat=repeat)

        assert actions == f'alarm {order[0].at.second}, ok 9'


def test_nova_showing_a_dead_hosts_server_as_active_ends_nothing():
    assert heard(opened(1), active(2), cleared(3, 1)) == 'alarm 1, ok 3'


def test_each_fault_fires_again():
    actions = heard(opened(1), cleared(2, 1), opened(3), cleared(4, 3))

    assert actions == 'alarm 1, ok 2, alarm 3, ok 4'


def test_the_end_of_an_older_fault_does_not_end_a_newer_one():
    actions = heard(opened(1), opened(2), cleared(3, 1), cleared(4, 2))

    assert actions == 'alarm 1, alarm 2, ok 4'


def test_novas_late_word_of_an_ended_fault_is_no_new_failure():
    story = opened(1), cleared(5, 1), reset(2, fault=1), still_in_error(6)

    assert heard(*story, repeat=True) == 'alarm 1, ok 5'
    assert heard(*story, reset(7)) == 'alarm 1, ok 5, alarm 7'


def test_a_servers_own_failure_ends_when_it_runs_again():
    story = reset(1), still_in_error(2), active(3), active(4), reset(5)

    assert heard(*story) == 'alarm 1, ok 3, alarm 5'
    assert heard(*story, repeat=True) == 'alarm 1, alarm 2, ok 3, alarm 5'


def test_a_failed_evacuation_is_no_echo_of_the_fault():
    tries = [
        nova(s, Sign.FAILED, fault=1, step='rebuild.error') for s in (2, 3)
    ]

    actions = heard(opened(1), *tries, cleared(4, 1), repeat=True)

    assert actions == 'alarm 1, alarm 2, alarm 3, ok 4'


def test_stale_good_news_ends_nothing():
    assert heard(reset(2), active(1)) == 'alarm 2'


def test_a_deletion_ends_a_failure():
    assert heard(reset(1), nova(2, Sign.GONE)) == 'alarm 1, ok 2'


def test_an_alarm_on_something_harmless_fires_once_or_repeats():
    story = active(1), active(2)

    assert heard(*story, wanted=[Sign.WELL]) == 'alarm 1'
    assert heard(*story, wanted=[Sign.WELL], repeat=True) == 'alarm 1, alarm 2'


def test_a_broad_alarm_that_has_fired_still_reports_a_failure():
    everything = list(Sign)

    assert heard(active(1), reset(2), wanted=everything) == 'alarm 1, alarm 2'
    assert heard(active(1), opened(2), wanted=everything) == 'alarm 1, alarm 2'


def test_an_alarm_that_never_fired_has_nothing_to_end():
    assert heard(active(1), cleared(2, 1)) == ''
