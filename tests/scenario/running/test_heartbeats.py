"""`GET /v1/services` tells which of Doctor's own services live."""

from datetime import timedelta

from doctor.cmd.assembly import SERVICES
from doctor.core import clock, liveness
from doctor.core.heartbeats import heartbeats
from tests.support.waiting import wait_until


def replicas(world, service):
    listed = world.call('admin', 'GET', '/v1/services').json()['services']
    return [each for each in listed if each['service'] == service]


def wait_for(world, service, *states):
    def reached():
        found = replicas(world, service)
        return tuple(each['state'] for each in found) == states and found

    return wait_until(reached, f'{service} to be {states}')


def leave_heartbeat(world, host, age):
    """As a replica does that is killed."""
    at = clock.now() - age
    row = {'service': 'notifier', 'host': host, 'state': 'up'}
    row |= dict.fromkeys(('started_at', 'seen_at', 'expires_at'), at)
    world.doctor.db.write(lambda tx: tx.insert(heartbeats, [row]))


def test_replicas_come_and_go(world_on_each_database):
    world = world_on_each_database
    for service in SERVICES:
        wait_for(world, service, 'up')

    world.doctor.start('notifier.2')
    world.doctor.stop('notifier')

    def states():
        return sorted(each['state'] for each in replicas(world, 'notifier'))

    wait_until(lambda: states() == ['stopped', 'up'])
    world.doctor.start('notifier')
    wait_for(world, 'notifier', 'up', 'up')


def test_a_silent_replica_is_down_and_a_day_later_forgotten(idle):
    leave_heartbeat(idle, 'lately', timedelta(minutes=1))
    leave_heartbeat(idle, 'long-ago', timedelta(hours=25))

    idle.doctor.start('api')

    (replica,) = wait_for(idle, 'notifier', 'down')
    assert replica['host'] == 'lately'
    assert wait_for(idle, 'inspector', 'absent')[0]['host'] is None
    assert idle.call('tenant-a', 'GET', '/v1/services').status_code == 403


def test_a_stall_is_told(idle):
    idle.doctor.configure(DEFAULT={'heartbeat_interval': 0.2})
    idle.doctor.start('api', 'notifier')

    with liveness.working('a jammed loop'):
        liveness._current.work.last_sign -= 3600
        (replica,) = wait_for(idle, 'notifier', 'stalled')

    assert 'a jammed loop' in replica['problem']
    wait_for(idle, 'notifier', 'up')


def test_an_inspector_whose_map_is_stale_is_impaired(idle):
    idle.doctor.configure(
        DEFAULT={'heartbeat_interval': 0.2},
        inspector={'snapshot_interval': 0.5},
    )
    idle.doctor.start('api', 'inspector')

    hold = idle.hold_nova(lambda _, path: path.startswith('/servers'))

    def problem():
        return ''.join(r['problem'] or '' for r in replicas(idle, 'inspector'))

    hold.wait_for()
    wait_until(lambda: 'map of servers has missed' in problem())
    hold.release()
    wait_for(idle, 'inspector', 'up')
