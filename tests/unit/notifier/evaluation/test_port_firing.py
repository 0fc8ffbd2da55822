"""What one alarm makes of Doctor's and Neutron's news of one port."""

import itertools

import pytest

from doctor.notifier.events.event import CloudEvent, Sign
from doctor.notifier.events.ports import PORT_FAILED, PortEvent
from tests.support.examples import at
from tests.unit.notifier.evaluation.test_firing import ABOUT, heard


def doctor(seconds, sign, fault, told, stays_down=False):
    return PortEvent(
        **ABOUT,
        type='',
        at=at(seconds),
        traits={},
        sign=sign,
        is_onset=sign is Sign.FAILED,
        fault_id=fault,
        fault_opened_at=at(told),
        stays_down=stays_down,
    )


def opened(seconds, fault='a'):
    return doctor(seconds, Sign.FAILED, fault, told=seconds)


def cleared(seconds, told, fault='a', **fields):
    return doctor(seconds, Sign.WELL, fault, told, **fields)


def neutron(seconds, sign=Sign.FAILED, fault=None):
    return CloudEvent(
        **ABOUT,
        type=PORT_FAILED,
        at=at(seconds),
        traits={},
        sign=sign,
        fault_id=fault,
        fingerprint='',
    )


@pytest.mark.parametrize('repeat', [False, True])
def test_a_port_fails_once_in_whichever_order_it_is_told(repeat):
    news = opened(1), neutron(2, fault='a'), opened(3, 'b')

    for order in itertools.permutations(news):
        actions = heard(*order, cleared(9, told=3), repeat=repeat)

        assert actions == f'alarm {order[0].at.second}, ok 9'


def test_good_news_does_not_end_a_fault_that_it_did_not_know_of():
    story = opened(1), opened(2, 'b'), cleared(3, told=1)

    assert heard(*story, cleared(4, 2, 'b')) == 'alarm 1, ok 4'


def test_after_a_fault_only_a_new_mark_is_a_new_failure():
    story = opened(1), cleared(2, told=1), neutron(3, fault='a')

    assert heard(*story, neutron(4), repeat=True) == 'alarm 1, ok 2, alarm 4'


def test_a_port_that_is_left_down_is_well_when_neutron_says_so():
    story = opened(1), cleared(2, 1, stays_down=True), neutron(3, Sign.WELL)

    assert heard(*story) == 'alarm 1, ok 3'
