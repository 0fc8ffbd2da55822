"""Nova refuses, fails, or never says what it did."""

import collections

import pytest

from tests.support.waiting import wait_until
from tests.support.world import steps_of


@pytest.fixture
def world(idle):
    # The outcome of a call counts as unknown for twice this long.
    idle.doctor.configure(service_credentials={'timeout': 1})
    idle.doctor.start()
    return idle


def test_a_write_whose_answer_is_lost_is_not_sent_again(world):
    def lose_answers(method, path, body, proceed):
        response = proceed()
        return response if method == 'GET' else 504

    world.sim.intercept_nova(lose_answers)

    world.fail('compute1')
    world.wait_until_marked('compute1')
    world.mend('compute1')
    world.wait_for_fault('compute1', 'cleared')

    for id in world.ids('compute1'):
        assert world.actions(id) == ['os-resetState', 'reboot']
    assert len(world.writes()) == 2 + 2 * 4
    assert world.states('compute1') == {'active'}
    assert not world.cloud.service('compute1').forced_down


def test_a_write_that_is_seen_never_to_have_landed_is_made_afresh(world):
    seen = collections.Counter()

    def lose_first_requests(method, path, body, proceed):
        seen[call := (path, str(body))] += 1
        return 502 if method != 'GET' and seen[call] == 1 else proceed()

    world.sim.intercept_nova(lose_first_requests)

    world.fail('compute1')
    world.wait_until_marked('compute1')
    assert world.states('compute1') == {'error'}
    world.mend('compute1')
    world.wait_for_fault('compute1', 'cleared')
    assert world.states('compute1') == {'active'}


@pytest.mark.parametrize('refused', ['PUT', 'POST'])
def test_a_refusal_is_shown_once_and_outlived(world, refused):
    world.sim.intercept_nova(
        lambda method, path, body, go: 403 if method == refused else go()
    )

    world.fail('compute1')

    assert '403' in wait_until(lambda: world.fault('compute1')['problem'])
    world.wait_for_looks()
    assert world.states('compute1') == {'active'}
    world.sim.intercept_nova(None)
    world.wait_until_marked('compute1')
    wait_until(lambda: not world.fault('compute1')['problem'])
    assert steps_of(world.fault('compute1')).count('nova_error') == 1
    assert world.states('compute1') == {'error'}


def test_one_server_that_nova_cannot_show_holds_up_no_other(world):
    odd, *others = world.ids('compute1')
    world.sim.intercept_nova(
        lambda method, path, body, go: 500 if odd in path else go()
    )

    world.fail('compute1')

    wait_until(
        lambda: {world.cloud.server(id).vm_state for id in others} == {'error'}
    )
    assert world.actions(odd) == []


def test_servers_wait_while_nova_will_not_lift_forced_down(world):
    world.fail('compute1')
    world.wait_until_marked('compute1')
    world.sim.intercept_nova(
        lambda method, path, body, go: 400 if method == 'PUT' else go()
    )

    world.mend('compute1')

    wait_until(lambda: world.fault('compute1')['problem'])
    assert world.states('compute1') == {'error'}
    world.sim.intercept_nova(None)
    world.wait_for_fault('compute1', 'cleared')
    assert world.states('compute1') == {'active'}


def test_a_reboot_that_nova_rejects_is_reported_to_the_owner(world):
    world.subscribe('tenant-a')
    world.fail('compute1')
    world.wait_until_marked('compute1')
    bad, good = world.ids('compute1', 'tenant-a')
    world.sim.intercept_nova(
        lambda method, path, body, go: 409 if body and bad in path else go()
    )

    world.mend('compute1')

    webhooks = world.receiver.wait_for(2, '/tenant-a/ok')
    outcomes = {w.server_id: w.traits['outcome'] for w in webhooks}
    assert outcomes == {bad: 'failed', good: 'rebooted'}


def test_a_force_down_that_lands_after_the_hosts_return_is_lifted(world):
    world.doctor.stop('inspector')
    world.doctor.configure(service_credentials={'timeout': 3})
    world.doctor.start('inspector')
    late = []

    def answer_now_and_act_later(method, path, body, proceed):
        if body == {'forced_down': True}:
            late.append(proceed)
            return 504
        return proceed()

    world.sim.intercept_nova(answer_now_and_act_later)
    world.fail('compute1')
    wait_until(lambda: late)
    world.mend('compute1')
    world.wait_for_fault('compute1', 'restoring', 'unanswered call')

    late[0]()

    world.wait_for_fault('compute1', 'cleared')
    assert not world.cloud.service('compute1').forced_down
