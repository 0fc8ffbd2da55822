"""A fenced host goes back into service, or is kept out of it."""

import pytest

from tests.support.recovery import (
    both_say,
    crash,
    start_evacuating,
    start_fencing,
    wait_for_stages,
)
from tests.support.waiting import wait_until

HOST = 'compute1'


def come_back(world):
    world.cloud.set_power(HOST, on=True)
    both_say(world, HOST, 'up')


def test_the_return_waits_for_evacuations_and_for_novas_clean_up(make_world):
    world = start_evacuating(make_world(servers_per_host=1))
    (id,) = world.ids(HOST)
    world.cloud.hold_moves(id)
    crash(world, HOST)
    wait_for_stages(world, HOST, {id: 'accepted'})
    come_back(world)
    world.wait_for_fault(HOST, 'recovering', 'evacuations must first settle')

    # It ends after nova-compute's start, so nothing has cleaned up after it.
    world.cloud.release_moves()
    problem = wait_until(lambda: world.fault(HOST)['problem'])
    assert 'until nova-compute has cleaned up' in problem
    assert world.cloud.service(HOST).forced_down
    for on in False, True:
        world.cloud.set_power(HOST, on)
    world.wait_for_fault(HOST, 'cleared')
    assert not world.cloud.service(HOST).forced_down


def test_a_manual_return_waits_for_its_command(idle):
    world = start_fencing(idle, inspector={'take_back': 'manual'})
    told = world.listen('admin', 'doctor.host.awaits_take_back')
    crash(world, HOST)
    world.wait_until_marked(HOST)
    come_back(world)
    world.receiver.wait_for(1, told)
    world.wait_for_looks()
    assert world.cloud.service(HOST).forced_down
    assert world.states(HOST) == {'error'}

    world.operator.take_back(HOST, 'looks well')
    world.wait_for_fault(HOST, 'cleared')
    assert world.states(HOST) == {'active'}
    assert len(world.receiver.at(told)) == 1


@pytest.mark.parametrize('operators_reason', [None, 'bad memory'])
def test_a_host_that_keeps_failing_stays_disabled(idle, operators_reason):
    world = start_fencing(idle, inspector={'quarantine_after': 2})
    told = world.listen('admin', 'doctor.host.quarantined')
    for _ in range(2):
        assert not world.cloud.service(HOST).disabled
        crash(world, HOST)
        world.wait_until_marked(HOST)
        if operators_reason and len(world.operator.faults(host=HOST)) == 2:
            world.cloud.update_service(
                HOST, disabled=True, disabled_reason=operators_reason
            )
        come_back(world)
        fault = world.wait_for_fault(HOST, 'cleared')

    service = world.cloud.service(HOST)
    assert (service.disabled, service.forced_down) == (True, False)
    assert service.disabled_reason == (
        operators_reason
        or 'Doctor: quarantined, as the host has been fenced 2 times lately '
        f'(fault {fault["id"]})'
    )
    assert len(world.receiver.wait_for(1, told)) == 1
    assert world.states(HOST) == {'active'}
