"""`doctor-maintenance` as a process of its own, killed at each state."""

from doctor.core.leases import leases
from doctor.maintenance.rules.window import UNDER_WAY
from tests.support.maintenance import Run, hear, service_writes, states_of
from tests.support.waiting import wait_until


def test_sessions_end_rightly_despite_a_kill_at_each_state(make_cluster):
    world = make_cluster(hosts=4, servers_per_host=2)
    doctor, cloud = world.doctor, world.cloud
    doctor.start('notifier', 'api', 'monitor', 'inspector')
    heard = hear(world, 'tenant-a')
    admin = hear(world, 'admin', 'maintenance.host')
    (cold,), (live,) = (world.ids('compute1', f'tenant-{x}') for x in 'ab')
    run = Run(world, 'compute1', reply_timeout=600)
    killed_at = []

    def hold(method, path=''):
        def matches(*call):
            return call[0] == method and path in call[1]

        return world.hold_nova(matches, acted=True)

    def kill_at(host, state, held=None):
        """What Nova had been asked stays without an answer."""
        doctor.start('maintenance')
        if held:
            held.wait_for()
        run.wait_for(host, state)
        kill(state)
        if held:
            held.release(lost=True)

    def kill(state):
        doctor.kill('maintenance')
        killed_at.append(state)
        # Only so as not to wait five seconds each time.
        its_own = leases.delete().where(leases.c.name.like('maintenance:%'))
        doctor.db.write(lambda tx: tx.execute(its_own))

    def agree():
        run.agree('tenant-a', otherwise='MIGRATE')
        run.agree('tenant-b')

    kill_at('compute1', 'disabling', hold('PUT'))
    kill_at('compute1', 'surveying', hold('GET', '/servers/detail'))
    kill_at('compute1', 'asking')
    agree()
    cloud.hold_moves(cold)
    kill_at('compute1', 'moving', hold('POST', cold))
    cloud.release_moves()
    kill_at('compute1', 'moving', hold('POST', cold))  # the confirmation
    doctor.freeze('inspector')
    kill_at('compute1', 'suspending')
    doctor.thaw('inspector')
    kill_at('compute1', 'in_maintenance')
    world.fail('compute1')
    world.wait_for_fault('compute1', 'silenced')
    world.operator.maintenance_done(run.id)
    doctor.start('maintenance')
    run.wait_for('compute1', 'returning', 'waits for a heartbeat')
    kill('returning')
    world.mend('compute1')
    kill_at('compute1', 'enabling', hold('PUT'))
    doctor.start('maintenance')

    assert run.wait_for_session('DONE')['done'] == 1
    assert run.states() == ['done']
    ids = [run.id]

    cloud.hold_moves()
    run = Run(world, 'compute2', 'compute3', reply_timeout=600)
    ids.append(run.id)
    run.wait_for('compute2', 'asking')
    agree()
    wait_until(lambda: len(cloud.migrations(source='compute2')) == 2)
    world.report('compute4')
    run.wait_for_session('PAUSED')
    kill('paused')
    world.operator.cancel_maintenance(run.id)
    kill_at('compute2', 'stopping')
    cloud.release_moves()
    doctor.start('maintenance')

    run.wait_for_session('CANCELLED')
    assert run.states() == ['cancelled', 'cancelled']

    run = Run(world, 'compute3', reply_timeout=600)
    ids.append(run.id)
    run.wait_for('compute3', 'asking')
    kill('asking')
    world.client('tenant-a').refuse_maintenance(run.id, reason='a sale')
    kill_at('compute3', 'enabling', hold('PUT'))
    doctor.start('maintenance')

    assert run.wait_for_session('FAILED')['failed'] == 1
    assert 'refuses: a sale' in run.wait_for('compute3', 'failed')['reason']
    assert set(killed_at) == {*UNDER_WAY, 'paused'}
    assert world.actions(cold)[:2] == ['migrate', 'confirmResize']
    assert world.actions(live)[0] == 'os-migrateLive'
    moves = cloud.migrations()
    assert [m.source for m in moves] == ['compute1'] * 2 + ['compute2'] * 2
    assert {m.status for m in moves} <= {'completed', 'confirmed'}
    confirmations = sum(m.status == 'confirmed' for m in moves)
    assert len(world.writes()) == 4 + confirmations + 6
    assert [body['status'] for body in service_writes(world)] == [
        'disabled',
        'enabled',
    ] * 3
    assert [s for s in states_of(heard) if 'ACTION' not in s] == [
        *['PLANNED_MAINTENANCE', 'MAINTENANCE_COMPLETE'],
        *['MAINTENANCE', 'PLANNED_MAINTENANCE'],
        *['MAINTENANCE_CANCELLED'] * 2,  # the window and the announcement
        *['PLANNED_MAINTENANCE', 'MAINTENANCE_CANCELLED'],
    ]
    assert states_of(admin) == [
        'IN_MAINTENANCE',
        'MAINTENANCE_COMPLETE',
        'MAINTENANCE_CANCELLED',
        'MAINTENANCE_FAILED',
    ]
    assert world.operator.silences() == []
    assert world.fault('compute1')['deliveries'] == []
    about_hosts = [
        line
        for line in doctor.log('maintenance').splitlines()
        if 'compute' in line
    ]
    assert about_hosts
    for line in about_hosts:
        assert any(f'maintenance_session_id={id}' in line for id in ids)
