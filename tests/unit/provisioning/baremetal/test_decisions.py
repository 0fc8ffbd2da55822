"""When a wait is over, and what becomes of its node."""

import itertools
from datetime import UTC, datetime, timedelta

import pytest

from doctor.provisioning.baremetal.handlers import Handler, Outcome, Port
from doctor.provisioning.baremetal.network import HANDLERS
from doctor.provisioning.baremetal.states import (
    WAITING,
    Operation,
    Signal,
    State,
    advance,
)
from doctor.provisioning.baremetal.wait import Sight, Wait, decide

NODE = 'ab0e5f0c-57e5-4f4e-9c5e-1d1a3c0f7a11'
START = datetime(2026, 1, 1, tzinfo=UTC)
END = START + timedelta(seconds=60)


def port(status, host=NODE, vif_type='other', vnic_type='baremetal'):
    return Port(
        id='',
        project_id='',
        network_id='',
        device_id='',
        device_owner='',
        data_plane_status=None,
        name='',
        status=status,
        admin_state_up=True,
        mac_address='',
        host=host,
        vif_type=vif_type,
        vnic_type=vnic_type,
    )


PORTS = {
    'active': port('ACTIVE'),
    'build': port('BUILD'),
    'down': port('DOWN'),
    'error': port('ERROR'),
    'failed': port('DOWN', vif_type='binding_failed'),
    'unbound': port('DOWN', '', 'unbound'),
    'lingering': port('ACTIVE', '', 'unbound'),
    'elsewhere': port('ACTIVE', 'compute1'),
    'shouted': port('ACTIVE', NODE.upper()),
    'smart': port('ACTIVE', 'card1', vnic_type='smart-nic'),
}
SEEN = Sight(PORTS)


def judge(names, vifs, now=START, sight=SEEN, handlers=HANDLERS):
    wait = Wait(
        id='wait',
        node_id=NODE,
        operation=Operation.DEPLOY,
        handlers=names,
        vifs=vifs,
        outcome=Outcome.WAITING,
        reason='',
        started_at=START,
        deadline=END,
        ended_at=None,
    )
    return decide(wait, handlers, sight, {}, now)


CASES = {
    ('configure_tenant_networks',): {
        'done': ['active', 'active smart shouted'],
        'waiting': ['active down', 'build', 'lingering', 'elsewhere'],
        'failed': ['active error', 'down failed', 'active gone'],
    },
    ('add_provisioning_network', 'add_cleaning_network'): {
        'done': ['active', 'active down', 'failed error active'],
        'waiting': ['down', 'failed build', 'unbound', 'elsewhere'],
        'failed': ['failed', 'error', 'failed error gone'],
    },
    ('unconfigure_tenant_networks',): {
        'done': ['down unbound failed', 'gone', 'elsewhere'],
        'waiting': ['down active', 'build', 'lingering', 'smart'],
        'failed': ['active error'],
    },
    ('remove_provisioning_network', 'remove_cleaning_network'): {
        'done': ['gone', 'gone also-gone'],
        'waiting': ['gone down', 'active', 'failed'],
        'failed': ['gone error'],
    },
}


@pytest.mark.parametrize(
    ('handler', 'ports', 'outcome'),
    [
        (handler, ports, outcome)
        for handlers, outcomes in CASES.items()
        for handler in handlers
        for outcome, examples in outcomes.items()
        for ports in examples
    ],
)
def test_each_handler_judges_its_ports(handler, ports, outcome):
    vifs = dict.fromkeys(ports.split(), HANDLERS[handler].network)
    assert judge([handler], vifs).outcome == outcome


def test_a_node_waits_for_the_handlers_that_are_not_content():
    names = ['remove_provisioning_network', 'unconfigure_tenant_networks']

    decision = judge(names, {'gone': 'provisioning', 'active': 'tenant'})

    assert decision.waiting_for == ['unconfigure_tenant_networks']
    assert decision.reason == (
        'unconfigure_tenant_networks: port active is still ACTIVE'
    )


def test_the_deadline_fails_only_a_wait_whose_ports_are_wrong():
    names = ['configure_tenant_networks']
    late = judge(names, {'active': 'tenant', 'down': 'tenant'}, END)

    assert judge(names, {'active': 'tenant'}, END).outcome == 'done'
    assert (late.outcome, late.reason) == (
        'failed',
        'timed out after 60 s; configure_tenant_networks: port down is DOWN',
    )


def test_a_silent_neutron_is_not_taken_for_deleted_ports():
    names, vifs = ['remove_cleaning_network'], {'down': 'cleaning'}
    silence = Sight({}, 'Neutron is out of reach')

    assert judge(names, vifs, START, silence).outcome == 'waiting'
    assert judge(names, vifs, END, silence).outcome == 'failed'


@pytest.mark.parametrize(
    ('handlers', 'reason'),
    [
        ({}, 'lacks the handler'),
        ({'own': Handler('a.b', lambda _: 1 / 0)}, 'ZeroDivisionError'),
        ({'own': Handler('a.b', lambda _: True)}, 'AttributeError'),
    ],
)
def test_a_missing_or_broken_handler_fails_its_wait(handlers, reason):
    decision = judge(['own'], {}, handlers=handlers)

    assert decision.outcome == 'failed'
    assert reason in decision.reason


@pytest.mark.parametrize(
    ('operation', 'working'),
    [('deploy', 'deploying'), ('clean', 'cleaning'), ('delete', 'deleting')],
)
def test_each_operation_has_a_wait_with_two_ways_out(operation, working):
    for state in set(State) - set(WAITING):
        waiting = advance(state, Operation(operation), Signal.WAIT)
        assert waiting == f'{operation} wait'

    ways_out = {
        signal: advance(waiting, signal)
        for signal in (*Operation, *Signal)
        if advance(waiting, signal) is not waiting
    }
    assert ways_out == {'continue': working, 'fail': f'{operation} failed'}


def test_a_late_signal_changes_nothing():
    endings = Signal.CONTINUE, Signal.FAIL
    for state, first, late in itertools.product(WAITING, endings, endings):
        assert advance(state, first, late) is advance(state, first)
