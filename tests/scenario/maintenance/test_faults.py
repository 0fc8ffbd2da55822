"""Faults inside a host's window, and outside it."""

import pytest

from doctor.client import ClientError
from tests.support.maintenance import Run, hear, service_writes, states_of
from tests.support.waiting import wait_until
from tests.support.world import ids_of, steps_of


def test_only_the_host_in_its_window_may_go_down_without_a_fault(make_world):
    world = make_world(hosts=4)
    world.doctor.start()
    world.subscribe('tenant-a')
    admin = hear(world, 'admin', 'maintenance.session')
    run = Run(world, 'compute1', 'compute3', type='reboot')
    run.wait_for('compute1', 'in_maintenance')

    world.fail('compute1')
    world.fail('compute2')

    world.wait_until_marked('compute2')
    told = world.receiver.wait_for(2, '/tenant-a')
    assert ids_of(told) == world.ids('compute2', 'tenant-a')
    fault = world.fault('compute1')
    assert (fault['state'], fault['deliveries']) == ('silenced', [])
    assert run.id in str(fault['timeline'])
    assert not world.cloud.service('compute1').forced_down
    assert world.states('compute1') == {'active'}
    assert 'of compute2' in run.wait_for_session('PAUSED')['reason']

    # Nova still calls the host up, but that is not a heartbeat.
    world.operator.maintenance_done(run.id)
    run.wait_for('compute1', 'returning', 'waits for a heartbeat')
    world.wait_for_next_second()
    run.wait_for_turns('compute4')
    assert run.states() == ['returning', 'pending']
    world.mend('compute1')

    run.wait_for('compute1', 'done')
    assert 'established' not in steps_of(world.fault('compute1'))
    run.wait_for_turns('compute4')
    assert run.states() == ['done', 'pending']

    world.mend('compute2')

    run.wait_for('compute3', 'in_maintenance')
    assert states_of(admin).count('MAINTENANCE_PAUSED') == 1
    world.report('compute1')
    world.wait_for_fault('compute1', 'awaiting_fence')


def test_a_monitor_that_sends_no_recovery_raises_no_alarm_afterwards(start):
    world = start(monitor_grace=0)
    run = Run(world, 'compute1', type='reboot')
    run.wait_for('compute1', 'in_maintenance')
    world.fail('compute1')
    world.cloud.set_power('compute1', on=True)

    run.finish('compute1')

    fault = world.wait_for_fault('compute1', 'cleared', 'has had a heartbeat')
    assert 'unsilenced' not in steps_of(fault)


def test_a_host_that_never_returns_is_overdue_and_then_a_fault(world):
    world.subscribe('tenant-a')
    alarm = world.subscribe(
        'admin', event_rule={'event_type': 'maintenance.host'}
    )
    run = Run(world, 'compute1', type='reboot', duration=0.3)
    run.wait_for('compute1', 'in_maintenance')
    world.fail('compute1')

    wait_until(lambda: run.hosts()['compute1']['overdue'])
    world.operator.cancel_maintenance(run.id)
    run.wait_for('compute1', 'returning', 'waits for a heartbeat')
    assert world.fault('compute1')['state'] == 'silenced'

    run.cancel(force=True)

    told = world.receiver.wait_for(2, '/tenant-a')
    assert ids_of(told) == world.ids('compute1', 'tenant-a')
    world.receiver.wait_for(1, '/admin/ok')
    alerts = [w.traits['state'] for w in world.receiver.at('/admin')]
    assert 'MAINTENANCE_OVERDUE' in alerts
    assert world.state_of(alarm) == 'ok'


def test_no_work_starts_before_the_inspector_has_stored_the_suspension(world):
    world.doctor.stop('inspector')
    run = Run(world, 'compute1', type='reboot')
    run.wait_for('compute1', 'suspending', 'waits for the inspector')
    with pytest.raises(ClientError, match='compute1 is suspending, not in'):
        world.operator.maintenance_done(run.id)
    run.cancel()

    world.doctor.start('inspector')

    world.report('compute1')
    world.wait_for_fault('compute1', 'awaiting_fence')
    assert world.operator.silences() == []


def test_projects_are_asked_again_after_a_pause(make_world):
    world = make_world(hosts=4)
    world.doctor.start()
    world.report('compute4')
    world.wait_for_fault('compute4', 'awaiting_fence')  # known, so no pause
    heard = hear(world, 'tenant-a')
    run = Run(world, 'compute1', reply_timeout=600)
    run.wait_for('compute1', 'asking')
    run.agree('tenant-a')

    world.report('compute2')

    run.wait_for('compute1', 'asking', 'the session is paused')
    run.agree('tenant-b')
    world.operator.resume_maintenance(run.id)
    run.wait_for('compute1', 'asking', 'waits for replies')
    assert states_of(heard) == ['PLANNED_MAINTENANCE'] * 2
    assert len(world.writes()) == 1

    world.report('compute1')

    run.wait_for('compute1', 'failed', 'the host has fault')
    assert world.fault('compute1')['state'] == 'awaiting_fence'


def test_a_suspicion_must_end_before_the_work_begins(world):
    world.report('compute1', 'suspected')
    world.wait_for_fault('compute1', 'suspected')

    run = Run(world, 'compute1', type='reboot')

    run.wait_for('compute1', 'moving', 'waits for the end of fault')
    world.report('compute1', 'up')
    run.wait_for('compute1', 'in_maintenance')


def test_a_fault_and_a_session_do_not_enable_each_others_host(start, idle):
    idle.doctor.configure(rules={'rule': 'fan host moderate disable'})
    world = start()

    def reason(host):
        return world.cloud.service(host).disabled_reason or ''

    world.say('fan', hostname='compute1')
    wait_until(lambda: 'fault' in reason('compute1'))
    terms = {'type': 'reboot', 'reply_timeout': 600}
    first = Run(world, 'compute1', type='reboot')
    second = Run(world, 'compute2', **terms)
    first.wait_for('compute1', 'in_maintenance')
    second.wait_for('compute2', 'asking')

    world.say('fan', 'up', hostname='compute1')
    world.say('fan', hostname='compute2')

    world.wait_for_fault('compute1', reason='waits for the end of maintenance')
    world.wait_for_fault('compute2', reason='maintenance has the host')
    assert 'fault' in reason('compute1')
    first.cancel()
    second.cancel()
    wait_until(lambda: not reason('compute1'))
    wait_until(lambda: 'fault' in reason('compute2'))


@pytest.mark.parametrize('state', ['suspending', 'in_maintenance'])
def test_a_cancel_ends_the_suspension_while_nova_is_down(world, state):
    world.subscribe('tenant-a')
    world.doctor.stop('inspector')
    run = Run(world, 'compute1', type='reboot')
    run.wait_for('compute1', 'suspending')
    if state == 'suspending':  # the last look before the work fails
        world.sim.intercept_nova(
            lambda method, path, body, proceed: (
                503 if 'os-migrations' in path else proceed()
            )
        )
    world.doctor.start('inspector')
    wait_until(world.operator.silences)
    run.wait_for('compute1', state)
    world.sim.intercept_nova(lambda *call: 503)
    world.fail('compute1')
    world.wait_for_fault('compute1', 'silenced')

    world.operator.cancel_maintenance(run.id, force=state != 'suspending')

    told = world.receiver.wait_for(2, '/tenant-a')
    assert ids_of(told) == world.ids('compute1', 'tenant-a')


def test_a_suspicion_just_ahead_of_the_suspension_holds_the_work(world):
    last_look = world.hold_nova(lambda _, path: 'os-migrations' in path)
    run = Run(world, 'compute1', type='reboot')
    last_look.wait_for()
    world.report('compute1', 'suspected')
    world.wait_for_fault('compute1', 'suspected')

    last_look.release()

    run.wait_for('compute1', 'suspending', 'waits for the end of fault')
    world.report('compute1')
    run.wait_for('compute1', 'failed', 'the host has fault')
    wait_until(lambda: world.operator.silences() == [])


def test_a_fenced_host_is_left_to_its_fault(world):
    world.fail('compute1')
    world.wait_until_marked('compute1')

    run = Run(world, 'compute1', type='reboot')

    run.wait_for('compute1', 'failed', 'the host has fault')
    assert not any('status' in body for body in service_writes(world))
    assert world.operator.silences() == []
