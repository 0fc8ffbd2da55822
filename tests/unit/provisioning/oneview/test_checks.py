"""The three checks, over every state that a node can be found in."""

import itertools

import pytest

from doctor.drivers.ironic import Node
from doctor.drivers.oneview.claim import LOST_RACE, UNCLEAN
from doctor.drivers.oneview.ownership import Owner
from doctor.provisioning.oneview.checks import REASON, decide

ASIDE = {'maintenance': True, 'maintenance_reason': REASON}
RACE = {'driver_internal_info': {LOST_RACE: True}}
MARKED = {'driver_info': {UNCLEAN: True}}
FAN = {'maintenance': True, 'maintenance_reason': 'a new fan'}
MANUAL = {'target_provision_state': 'manageable'}


def step(state, owner, owed=False, **fields):
    decision = decide(Node('id', state, **fields), Owner(owner), owed)
    return decision and decision.step and decision.step.name


@pytest.mark.parametrize(
    ('state', 'owner', 'owed', 'fields', 'expected'),
    [
        ('available', 'oneview', False, {}, 'SET_MAINTENANCE'),
        ('available', 'oneview', False, ASIDE, 'MANAGE'),
        ('available', 'free', True, {}, 'SET_MAINTENANCE'),
        ('available', 'free', False, ASIDE, 'MANAGE'),
        ('available', 'free', False, MARKED, 'SET_MAINTENANCE'),
        ('available', 'oneview', False, FAN, 'MARK_UNCLEAN'),
        ('available', 'free', True, FAN, 'MARK_UNCLEAN'),
        ('available', 'free', False, FAN, None),
        ('available', 'free', False, {}, None),
        ('available', 'ironic', False, {}, None),
        ('available', 'unsettled', False, {}, None),
        ('manageable', 'free', False, ASIDE, 'LIFT_MAINTENANCE'),
        ('manageable', 'ironic', False, ASIDE, 'LIFT_MAINTENANCE'),
        ('manageable', 'free', True, {}, 'PROVIDE'),
        ('manageable', 'oneview', True, {}, 'SET_MAINTENANCE'),
        ('manageable', 'free', False, {}, None),
        ('manageable', 'oneview', False, {}, None),
        ('manageable', 'oneview', False, ASIDE, None),
        ('manageable', 'unsettled', False, ASIDE, None),
        ('manageable', 'free', False, ASIDE | {'retired': True}, None),
        ('clean failed', 'oneview', False, RACE, 'SET_MAINTENANCE'),
        ('clean failed', 'free', False, RACE, 'SET_MAINTENANCE'),
        ('clean failed', 'oneview', False, RACE | ASIDE, 'MANAGE'),
        ('clean failed', 'oneview', False, {}, None),
        ('clean failed', 'oneview', False, RACE | MANUAL, None),
    ],
)
def test_the_next_step(state, owner, owed, fields, expected):
    assert step(state, owner, owed, **fields) == expected


@pytest.mark.parametrize(
    'fields',
    [
        {'maintenance': True},
        FAN,
        ASIDE | {'fault': 'power failure'},
        {'reservation': 'conductor'},
    ],
)
def test_a_node_in_other_hands_is_left_alone(fields):
    states = ['available', 'manageable', 'clean failed']
    for case in itertools.product(states, Owner, [False, True]):
        assert step(*case, **RACE, **MARKED, **fields) is None, case


def test_nodes_in_other_states_are_left_alone():
    states = ['enroll', 'active', 'deploy failed', 'clean wait', 'error']
    for case in itertools.product(states, Owner, [False, True]):
        assert step(*case, **RACE) is step(*case, **RACE, **ASIDE) is None
