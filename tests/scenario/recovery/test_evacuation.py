"""Servers leave a fenced host, each at most once."""

import json

import pytest

from doctor.client import ClientError
from doctor.simulator import actions
from tests.support.recovery import (
    both_say,
    crash,
    evacuate_calls,
    stages,
    start_evacuating,
    wait_for_stages,
    wait_for_step,
)
from tests.support.servers import DATABASES
from tests.support.waiting import wait_until

HOST = 'compute1'


@pytest.fixture
def empty(make_world):
    return make_world(servers_per_host=0)


def boot(world, state='active', host=HOST, **metadata):
    id = world.cloud.boot('tenant-a', host, state).id
    world.cloud.set_metadata(id, metadata)
    return id


def results(world, path, count):
    webhooks = world.receiver.wait_for(count, path)
    return {webhook.server_id: webhook.traits for webhook in webhooks}


def is_evacuation(_, path):
    return path.endswith('/action')


@pytest.mark.parametrize('database', DATABASES)
def test_those_that_are_opted_in_move_and_the_others_are_reset(
    make_world, database
):
    world = make_world(database, servers_per_host=0)
    opted = [boot(world, HA_Enabled='True'), boot(world, ha_enabled=' yes ')]
    plain = boot(world)
    start_evacuating(world, by_default=False)
    world.subscribe('tenant-a')
    heard = world.listen('tenant-a', 'doctor.instance.*evacuated')
    ports = world.listen('tenant-a', 'doctor.port.cleared')
    crash(world, HOST)

    assert {
        id: (traits['result'], traits['state'])
        for id, traits in results(world, heard, 2).items()
    } == dict.fromkeys(opted, ('done', 'active'))
    ends = results(world, '/tenant-a/ok', 2)
    assert {id: t['outcome'] for id, t in ends.items()} == dict.fromkeys(
        opted, 'moved'
    )
    fault = world.wait_until_marked(HOST)
    for server in fault['servers']:
        id = server['server_id']
        if id in opted:
            host = world.cloud.server(id).host
            assert server['evacuation']['destination'] == host != HOST
            assert world.actions(id) == ['evacuate']
            wait_until(lambda id=id, host=host: id in world.mapped(host))
    assert world.actions(plain) == ['os-resetState']

    def marked():
        everyone = map(world.cloud.server, [*opted, plain])
        return [s.id for s in everyone if s.port.data_plane_status == 'DOWN']

    wait_until(lambda: marked() == [plain], 'the marks to follow')
    assert {w.traits['outcome'] for w in world.receiver.at(ports)} <= {'moved'}
    assert 'compute' not in json.dumps(results(world, heard, 2))

    world.operator.power_on(HOST)
    both_say(world, HOST, 'up')
    world.wait_for_fault(HOST, 'cleared')
    assert world.cloud.server(plain).vm_state == 'active'
    assert sorted(evacuate_calls(world)) == sorted(opted)


def test_each_state_has_its_outcome(empty):
    ends = {
        'active': ('done', 'active'),
        'stopped': ('done', 'stopped'),
        'paused': ('done', 'stopped'),
        'rescued': ('done', 'stopped'),
        'suspended': ('skipped', 'suspended'),
        'resized': ('skipped', 'resized'),
        'error': ('skipped', 'error'),
    }
    ids = {state: boot(empty, state) for state in ends}
    world = start_evacuating(empty)
    heard = world.listen('tenant-a', 'doctor.instance.*evacuated')
    crash(world, HOST)
    told = results(world, heard, len(ids))

    def outcomes():
        return {
            state: (told[id]['result'], world.cloud.server(id).vm_state)
            for state, id in ids.items()
        }

    wait_until(lambda: outcomes() == ends)
    assert world.actions(ids['stopped']) == ['evacuate']
    assert world.actions(ids['paused']) == [
        'os-resetState',
        'evacuate',
        'os-stop',
    ]
    assert 'saved memory' in told[ids['suspended']]['reason']
    assert world.actions(ids['suspended']) == []


def test_priority_and_the_bound_hold_over_all_hosts(make_world):
    world = make_world(hosts=4, servers_per_host=0)
    order = [
        boot(world, host='compute2', **{'doctor:priority': '9'}),
        boot(world, **{'doctor:priority': '5'}),
        boot(world, host='compute2'),
        boot(world, 'stopped', **{'doctor:priority': '99'}),
    ]
    blocker = boot(world, **{'doctor:priority': '10'})
    start_evacuating(world, max_parallel=1)
    world.cloud.hold_moves(blocker)
    crash(world, HOST)
    wait_for_stages(world, HOST, {blocker: 'accepted'})
    crash(world, 'compute2')
    world.wait_for_fault('compute2', reason='evacuating')
    world.wait_for_looks(6)
    assert evacuate_calls(world) == [blocker]
    with pytest.raises(ClientError, match='evacuations are under way'):
        world.operator.power_on(HOST)

    world.cloud.release_moves()
    wait_for_stages(world, HOST, {order[-1]: 'done'})
    assert evacuate_calls(world) == [blocker, *order]


def test_the_members_of_a_group_go_one_at_a_time(empty):
    first, second = boot(empty, **{'doctor:priority': '1'}), boot(empty)
    other = boot(empty)
    empty.cloud.create_group('anti-affinity', [first, second])
    world = start_evacuating(empty)
    world.cloud.hold_moves(first)
    crash(world, HOST)
    wait_for_stages(world, HOST, {other: 'done', first: 'accepted'})
    assert stages(world, HOST)[second] == 'queued'
    world.cloud.release_moves()
    wait_for_stages(world, HOST, {first: 'done', second: 'done'})
    assert world.cloud.server(first).host != world.cloud.server(second).host


def test_no_server_holds_up_another(empty):
    urgent = {'doctor:priority': '1'}
    stuck = boot(empty, **{'doctor:priority': '2'})
    deleted, moved, stopping, moving, doomed = (
        boot(empty, **urgent) for _ in range(5)
    )
    last = boot(empty)
    world = start_evacuating(empty, max_parallel=1, timeout=2)
    heard = world.listen('tenant-a', 'doctor.instance.not_evacuated')
    failures = world.listen('admin', 'doctor.host.evacuation_*')
    world.cloud.hold_moves(stuck)
    world.cloud.fail_move(doomed, 'compute2 has no disk')
    world.cloud.set_state(moving, 'active', 'migrating')
    crash(world, HOST)
    wait_for_stages(world, HOST, {stuck: 'accepted'})
    world.cloud.delete(deleted)
    world.cloud.move(moved, 'compute3')
    world.cloud.request(stopping, actions.STOP)

    wait_for_stages(world, HOST, {last: 'done'})
    told = results(world, heard, 6)
    assert {id: traits['reason'] for id, traits in told.items()} == {
        stuck: 'Nova has not finished in 2 s',
        deleted: 'it was deleted',
        moved: 'somebody else has moved it',
        stopping: 'its task is powering-off',
        moving: 'it is in another move, which does not end',
        doomed: 'Nova could not rebuild it, so it waits for its host',
    }
    assert 'has no disk' in results(world, failures, 2)[doomed]['detail']
    with pytest.raises(ClientError, match='overdue'):
        world.operator.power_on(HOST)
    world.cloud.release_moves()
    wait_for_stages(world, HOST, {stuck: 'done'})
    assert evacuate_calls(world) == [stuck, doomed, last]


def test_one_that_fits_nowhere_is_revived_as_it_was(empty):
    running, stopped = boot(empty), boot(empty, 'stopped')
    for host in 'compute2', 'compute3':
        empty.cloud.set_capacity(host, servers=0)
    world = start_evacuating(empty)
    crash(world, HOST)
    wait_for_stages(world, HOST, {running: 'failed', stopped: 'failed'})
    assert world.states(HOST) == {'error'}
    world.operator.power_on(HOST)
    world.wait_for_fault(HOST, 'cleared')
    assert world.actions(running) == ['evacuate', 'reboot']
    assert world.actions(stopped) == ['evacuate', 'os-stop']


@pytest.mark.parametrize('acted', [True, False])
def test_a_call_without_an_answer_is_looked_up_not_repeated(empty, acted):
    id = boot(empty)
    empty.doctor.configure(service_credentials={'timeout': 2})
    world = start_evacuating(empty)
    world.cloud.hold_moves(id)
    hold = world.hold_nova(is_evacuation, acted)
    crash(world, HOST)
    hold.wait_for()
    hold.release(lost=True)
    world.doctor.restart('inspector')
    wait_for_stages(world, HOST, {id: 'accepted'})
    world.cloud.release_moves()
    wait_for_stages(world, HOST, {id: 'done'})
    assert len(world.cloud.migrations(id)) == 1
    assert len(evacuate_calls(world)) == (1 if acted else 2)


def test_a_kill_midway_evacuates_nothing_twice(make_cluster):
    world = start_evacuating(make_cluster(servers_per_host=6), max_parallel=3)
    ids = world.ids(HOST)
    hold = world.hold_nova(is_evacuation, acted=True)
    crash(world, HOST)
    hold.wait_for(3)
    world.doctor.kill('inspector')
    hold.release()
    world.doctor.start('inspector')
    wait_for_stages(world, HOST, dict.fromkeys(ids, 'done'))
    assert sorted(evacuate_calls(world)) == ids


def test_a_host_that_gets_power_again_stops_its_evacuations(empty):
    first, waiting = boot(empty, **{'doctor:priority': '1'}), boot(empty)
    # So that only the last look before each evacuation can see it in time.
    empty.doctor.configure(inspector={'poll_interval': 1})
    world = start_evacuating(empty, max_parallel=1)
    world.cloud.hold_moves(first)
    crash(world, HOST)
    wait_for_stages(world, HOST, {first: 'accepted'})
    world.cloud.hold_boot(HOST)
    world.cloud.set_power(HOST, on=True)
    world.cloud.release_moves()
    wait_for_stages(world, HOST, {first: 'done'})
    wait_for_step(world, HOST, 'proof_void')

    world.cloud.release_boot(HOST)
    both_say(world, HOST, 'up')
    world.wait_for_fault(HOST, 'cleared')
    assert stages(world, HOST)[waiting] == 'skipped'
    assert world.actions(waiting) == ['reboot']
    assert world.cloud.server(waiting).vm_state == 'active'
