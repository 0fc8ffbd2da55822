"""`doctor-maintenance` as a process of its own, killed at each state."""

from doctor.core.leases import leases
from doctor.maintenance.window import UNDER_WAY
from tests.support.forks import Forks
from tests.support.maintenance import Run, hear, service_writes, states_of
from tests.support.waiting import wait_until


def test_a_session_survives_a_kill_at_each_state(make_cluster):
    world = make_cluster(deployment=Forks, hosts=4, servers_per_host=2)
    doctor, cloud = world.doctor, world.cloud
    doctor.start('notifier', 'api', 'monitor', 'inspector')
    heard = hear(world, 'tenant-a')
    admin = hear(world, 'admin', 'maintenance.host')
    (cold,), (live,) = (world.ids('compute1', f'tenant-{x}') for x in 'ab')
    run = Run(world, 'compute1', 'compute2', 'compute3', reply_timeout=600)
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

    cloud.hold_moves()
    doctor.start('maintenance')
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
    assert set(killed_at) == {*UNDER_WAY, 'paused'}
    assert run.states() == ['done', 'cancelled', 'cancelled']
    assert world.actions(cold)[:2] == ['migrate', 'confirmResize']
    assert world.actions(live)[0] == 'os-migrateLive'
    moves = cloud.migrations()
    assert [m.source for m in moves] == ['compute1'] * 2 + ['compute2'] * 2
    assert {m.status for m in moves} <= {'completed', 'confirmed'}
    confirmations = sum(m.status == 'confirmed' for m in moves)
    assert len(world.writes()) == 4 + confirmations + 4
    assert [body['status'] for body in service_writes(world)] == [
        'disabled',
        'enabled',
    ] * 2
    assert [s for s in states_of(heard) if 'ACTION' not in s] == [
        'MAINTENANCE',
        'PLANNED_MAINTENANCE',
        'MAINTENANCE_COMPLETE',
        'PLANNED_MAINTENANCE',
        'MAINTENANCE_CANCELLED',
        'MAINTENANCE_CANCELLED',
    ]
    assert states_of(admin) == [
        'IN_MAINTENANCE',
        'MAINTENANCE_COMPLETE',
        'MAINTENANCE_CANCELLED',
    ]
    assert world.operator.silences() == []
    assert world.fault('compute1')['deliveries'] == []
    about_hosts = [
        line
        for line in doctor.log('maintenance').splitlines()
        if 'compute' in line
    ]
    assert about_hosts
    assert all(f'maintenance_session_id={run.id}' in x for x in about_hosts)
