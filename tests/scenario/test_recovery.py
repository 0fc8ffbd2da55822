"""A host returns, and Doctor undoes what it did and nothing else."""

import pytest

from doctor.client import ClientError
from tests.support.waiting import wait_until
from tests.support.world import ids_of, server_actions, steps_of


@pytest.fixture
def marked(world):
    """compute1 is fenced and forced down, and its servers are in error."""
    world.subscribe('tenant-a')
    world.fail('compute1')
    world.wait_until_marked('compute1')
    return world


def test_an_up_report_is_not_enough_for_a_fenced_host(marked):
    marked.report('compute1', 'up')

    marked.wait_for_fault('compute1', 'recovering', 'fresh heartbeat')
    marked.wait_for_looks()
    assert marked.cloud.service('compute1').forced_down
    assert marked.receiver.at('/tenant-a/ok') == []

    marked.cloud.set_power('compute1', on=True)
    marked.wait_for_fault('compute1', 'cleared')
    assert marked.states('compute1') == {'active'}


def test_heartbeats_are_enough_when_no_recovery_is_reported(marked):
    marked.cloud.set_power('compute1', on=True)

    marked.receiver.wait_for(2, '/tenant-a/ok')
    marked.wait_for_fault('compute1', 'cleared')
    assert marked.states('compute1') == {'active'}


def test_an_operators_disable_is_no_heartbeat_and_survives(marked):
    marked.operator.clear(marked.fault('compute1')['id'])
    marked.wait_for_next_second()
    marked.cloud.update_service(
        'compute1', disabled=True, disabled_reason='RMA'
    )
    marked.wait_for_looks()
    assert marked.fault('compute1')['state'] == 'recovering'

    marked.cloud.set_power('compute1', on=True)

    marked.wait_for_fault('compute1', 'cleared')
    service = marked.cloud.service('compute1')
    assert (service.disabled, service.disabled_reason) == (True, 'RMA')


def test_an_operators_forced_down_survives(world):
    world.cloud.set_power('compute1', on=False)
    world.cloud.update_service('compute1', forced_down=True)
    world.report('compute1', fenced=True)
    world.wait_until_marked('compute1')

    world.mend('compute1')

    world.wait_for_fault('compute1', 'restoring', 'whoever forced it down')
    assert world.cloud.service('compute1').forced_down
    assert world.states('compute1') == {'error'}

    world.cloud.update_service('compute1', forced_down=False)
    world.wait_for_fault('compute1', 'cleared')
    assert world.states('compute1') == {'active'}


def test_doctor_does_not_fight_an_operator_who_lifts_forced_down(marked):
    marked.cloud.update_service('compute1', forced_down=False)

    marked.wait_for_fault('compute1', 'awaiting_fence')
    marked.wait_for_looks()
    assert not marked.cloud.service('compute1').forced_down


def test_servers_can_be_stopped_instead(idle):
    world = idle
    world.doctor.configure(inspector={'recovery_action': 'Stop'})
    world.doctor.start()
    world.subscribe('tenant-a')
    world.fail('compute1')
    world.wait_until_marked('compute1')

    world.mend('compute1')

    webhooks = world.receiver.wait_for(2, '/tenant-a/ok')
    assert {webhook.traits['outcome'] for webhook in webhooks} == {'stopped'}
    assert world.states('compute1') == {'stopped'}


def test_only_servers_that_doctor_left_in_error_are_revived(world):
    broken = world.cloud.boot('tenant-a', 'compute1', 'error').id
    paused = world.cloud.boot('tenant-a', 'compute1', 'paused').id
    world.fail('compute1')
    world.wait_until_marked('compute1')
    evacuated, evacuating, deleted, plain = (
        id for id in world.ids('compute1') if id not in (broken, paused)
    )
    world.cloud.move(evacuated, 'compute2')
    world.cloud.set_state(evacuating, 'error', 'rebuilding')
    world.cloud.delete(deleted)

    world.mend('compute1')

    world.wait_for_fault('compute1', 'cleared')
    assert world.actions(plain) == ['os-resetState', 'reboot']
    assert world.actions(paused) == ['os-resetState', 'os-stop']
    assert world.actions(broken) == []
    for id in (evacuated, evacuating, deleted):
        assert world.actions(id) == ['os-resetState']


def test_recovery_never_looks_like_a_failure(world):
    any_compute = {'event_type': 'compute.*'}
    ends = {'event_type': 'doctor.instance.retracted'}
    world.subscribe(
        'tenant-a', path='/old', event_rule=any_compute, ok_actions=[]
    )
    world.subscribe('tenant-a', path='/ends', event_rule=ends)
    world.report('compute1')
    world.receiver.wait_for(2, '/old')

    world.report('compute1', 'up')

    webhooks = world.receiver.wait_for(2, '/ends')
    assert ids_of(webhooks) == world.ids('compute1', 'tenant-a')
    assert len(world.wait_for_deliveries('compute1')) == 4
    assert len(world.receiver.at('/old')) == 2
    assert world.writes() == []


def test_a_second_failure_is_handled_like_the_first(marked):
    marked.mend('compute1')
    marked.receiver.wait_for(2, '/tenant-a/ok')
    marked.wait_for_fault('compute1', 'cleared')

    marked.fail('compute1')

    second = marked.receiver.wait_for(4, '/tenant-a')[2:]
    assert {webhook.body['previous'] for webhook in second} == {'ok'}
    marked.wait_until_marked('compute1')
    assert marked.states('compute1') == {'error'}
    assert len(marked.operator.faults()) == 2


def test_a_host_that_dies_while_it_is_restored_loses_no_server(marked):
    first = marked.fault('compute1')['id']
    reboots = marked.hold_nova(server_actions)
    marked.mend('compute1')
    reboots.wait_for(4)

    marked.fail('compute1')
    marked.receiver.wait_for(4, '/tenant-a')
    reboots.release(lost=True)

    assert 'took_over' in steps_of(marked.wait_until_marked('compute1'))
    assert marked.operator.fault(first)['state'] == 'cleared'
    assert marked.cloud.service('compute1').forced_down
    assert marked.receiver.at('/tenant-a/ok') == []

    marked.mend('compute1')
    marked.receiver.wait_for(2, '/tenant-a/ok')
    marked.wait_for_fault('compute1', 'cleared')
    assert marked.states('compute1') == {'active'}
    assert not marked.cloud.service('compute1').forced_down


def test_the_end_of_an_old_fault_does_not_calm_a_newer_one(world):
    moved, _ = world.ids('compute1', 'tenant-a')
    alarm = world.subscribe('tenant-a', moved)
    world.report('compute1')
    world.receiver.wait_for(1, '/tenant-a')
    world.cloud.move(moved, 'compute2')
    world.receiver.wait_for(1, '/tenant-a/ok')
    world.report('compute2')
    world.receiver.wait_for(2, '/tenant-a')

    world.report('compute1', 'up')
    world.settle()
    assert world.state_of(alarm) == 'alarm'

    world.report('compute2', 'up')
    world.settle()
    assert world.state_of(alarm) == 'ok'
    assert len(world.receiver.at('/tenant-a/ok')) == 2


def test_a_monitor_takes_back_only_its_own_word(world):
    other = world.doctor.add_monitor('other')
    world.report('compute1')
    world.report('compute1', token=other)

    world.report('compute1', 'up')
    world.wait_for_messages()
    assert world.fault('compute1')['state'] == 'awaiting_fence'

    world.report('compute1', 'up', token=other)
    world.wait_for_fault('compute1', 'cleared')


def test_a_false_alarm_that_nobody_withdraws_expires(idle):
    idle.doctor.configure(inspector={'expire_after': 1})
    idle.doctor.start()

    idle.report('compute1')

    idle.wait_for_fault('compute1', 'cleared', 'nobody has reported it')
    assert idle.writes() == []


def test_a_cleared_fault_cannot_be_confirmed(world):
    world.report('compute1')
    fault = world.operator.clear(world.fault('compute1')['id'], 'a drill')
    assert fault['state'] == 'cleared'

    with pytest.raises(ClientError, match='already cleared') as refusal:
        world.operator.confirm(fault['id'])
    assert (refusal.value.status, refusal.value.code) == (
        409,
        'doctor.conflict',
    )


def test_a_fence_that_is_sent_again_does_not_take_the_host_down(marked):
    marked.cloud.set_power('compute1', on=True)
    marked.wait_for_fault('compute1', 'cleared')
    marked.sim.nova_calls.clear()

    marked.report('compute1', fenced=True)

    wait_until(lambda: len(marked.operator.faults(state='cleared')) == 2)
    assert marked.writes() == []
