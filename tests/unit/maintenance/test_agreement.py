from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest

from doctor.inventory.model import Server
from doctor.maintenance import agreement
from doctor.maintenance.forms import NewSession
from doctor.maintenance.session import Session
from doctor.maintenance.terms import Action
from doctor.maintenance.window import Answer, State, Window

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


def weigh(window, seconds):
    return agreement.weighed(window, SESSION, False, at(seconds))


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
