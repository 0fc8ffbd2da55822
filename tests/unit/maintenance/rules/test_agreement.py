from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest

from doctor.inventory.model import Server
from doctor.maintenance.api.forms import NewSession
from doctor.maintenance.reconciling.uptime import Uptime
from doctor.maintenance.rules import agreement
from doctor.maintenance.rules.session import Session
from doctor.maintenance.rules.terms import Action
from doctor.maintenance.rules.window import Answer, State, Window

NOW = datetime(2030, 1, 1, tzinfo=UTC)
TERMS = NewSession(hosts=['here'], type='reboot').terms(
    {'lead_time': 0, 'reply_timeout': 100, 'duration': 1000}, NOW
)
SESSION = Session('s', TERMS, '', 'admin', NOW, '', 1, [])
NEW = Window('w', 's', 0, 'here')
LIVE, COLD, OWN, LEAVE = Action


def at(seconds):
    return NOW + timedelta(seconds=seconds)


def ask(window, seconds, ids='a', mandatory=()):
    servers = [
        Server(id, id, 'p', 'u', 'here', 'active', None, None, NOW)
        for id in ids
    ]
    window = replace(window, state=State.SURVEYING)
    return agreement.asked(window, TERMS, servers, [], mandatory, at(seconds))


def agree(window, **actions):
    return agreement.replied(window, 'p', Answer.AGREED, actions, '')


def weigh(window, seconds, up_since=0):
    return agreement.weighed(window, SESSION, False, at(up_since), at(seconds))


def actions_of(window):
    return {id: move.action for id, move in window.moves.items()}


@pytest.mark.parametrize('chosen', [LIVE, COLD, OWN])
def test_a_choice_outlasts_silence_in_a_later_round(chosen):
    again = ask(agree(ask(NEW, 0), a=chosen), 10, ids='ab')

    assert weigh(again, 109).state is State.ASKING
    settled = weigh(again, 110)
    assert settled.state is State.MOVING
    assert actions_of(settled) == {'a': chosen, 'b': LEAVE}
    assert settled.reason.endswith('where nothing was chosen earlier')


def test_a_reply_replaces_all_that_was_chosen_in_an_earlier_round():
    again = ask(agree(ask(NEW, 0, 'ab'), a=OWN, b=OWN), 10, 'ab')

    settled = weigh(agree(again, a=COLD), 11)

    assert actions_of(settled) == {'a': COLD, 'b': LEAVE}


def test_a_mandatory_agreement_is_needed_in_each_round():
    agreed = agree(ask(NEW, 0, mandatory=['p']), a=LIVE)

    again = ask(agreed, 10, mandatory=['p'])

    assert weigh(again, 110).outcome is State.FAILED


@pytest.mark.parametrize(
    ('up_since', 'seconds', 'then'),
    [
        (50, 50, State.ASKING),
        (50, 100, State.MOVING),
        (51, 51, State.DISABLING),
        (99, 100, State.DISABLING),
        (500, 500, State.DISABLING),
    ],
)
def test_silence_counts_only_if_doctor_was_up_to_hear(up_since, seconds, then):
    assert weigh(ask(NEW, 0), seconds, up_since).state is then


def test_an_outage_neither_fails_a_host_nor_voids_its_replies():
    asked = ask(NEW, 0, mandatory=['p'])

    assert weigh(asked, 500, up_since=500).state is State.DISABLING
    assert weigh(agree(asked), 500, up_since=500).state is State.MOVING


def test_uptime_begins_anew_after_a_gap():
    uptime = Uptime(timedelta(seconds=6))
    for seconds in 1, 7, 13:
        uptime.extend(at(seconds))

    assert uptime.since(at(19)) == at(1)
    assert uptime.since(at(20)) == at(20)  # before anybody has extended it
    uptime.extend(at(21))
    assert uptime.since(at(22)) == at(21)


def test_asking_again_does_not_extend_the_window():
    moving = weigh(agree(ask(NEW, 0)), 10)

    again = ask(replace(moving, overdue=True), 2000)
    again = weigh(agree(again), 2010)

    assert again.state is State.MOVING
    assert (again.ends_at, again.overdue) == (at(1010), True)
