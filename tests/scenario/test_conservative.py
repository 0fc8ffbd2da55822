"""Alarms that fire from Nova's own notifications."""

import pytest

from tests.support.world import ids_of


def start(world, timeout):
    options = {'notification': 'conservative', 'conservative_timeout': timeout}
    world.doctor.configure(inspector=options)
    world.doctor.start()
    world.subscribe('tenant-a', repeat_actions=True)


def how_told(fault):
    told = [entry for entry in fault['timeline'] if entry['step'] == 'told']
    return {entry['detail'].partition(', ')[2] for entry in told}


def test_owners_hear_only_once_nova_has_reset_their_server(idle):
    world = idle
    start(world, timeout=3600)
    states_on_arrival = []

    def look(webhook):
        states_on_arrival.append(
            world.cloud.server(webhook.server_id).vm_state
        )
        return 200

    world.receiver.answer = look

    world.fail('compute1')

    webhooks = world.receiver.wait_for(2, '/tenant-a')
    world.wait_for_deliveries('compute1')
    assert states_on_arrival == ['error', 'error']
    assert {webhook.traits['old_state'] for webhook in webhooks} == {'active'}
    assert how_told(world.fault('compute1')) == {"by Nova's word"}


def test_with_no_reset_the_shortcut_takes_over(idle):
    world = idle
    start(world, timeout=0.1)

    world.fail('compute1', fenced=False)

    world.receiver.wait_for(2, '/tenant-a')
    assert how_told(world.fault('compute1')) == {'by the shortcut'}
    assert world.writes() == []


@pytest.mark.parametrize('timeout', [0, 0.02, 0.08, 3600])
def test_both_paths_together_reach_an_alarm_once(idle, timeout):
    world = idle
    start(world, timeout)

    world.fail('compute1')
    world.receiver.wait_for(2, '/tenant-a')
    world.wait_until_marked('compute1')
    world.mend('compute1')  # the reboots, too, are announced with state=error
    world.receiver.wait_for(2, '/tenant-a/ok')

    world.wait_for_deliveries('compute1')
    own = world.ids('compute1', 'tenant-a')
    assert ids_of(world.receiver.at('/tenant-a')) == own


def test_a_failure_that_ends_before_the_fallback_is_still_told(idle):
    world = idle
    start(world, timeout=3600)
    world.report('compute1')

    world.report('compute1', 'up')

    world.receiver.wait_for(2, '/tenant-a')
    world.receiver.wait_for(2, '/tenant-a/ok')
