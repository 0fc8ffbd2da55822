"""Emptying hosts, and giving up safely when that cannot be done."""

from tests.support.maintenance import Run, hear, service_writes, states_of
from tests.support.waiting import wait_until
from tests.support.world import server_actions


def moving(world):
    return {s.id for s in world.cloud.servers() if s.task_state}


def test_moves_are_bounded_and_a_group_loses_one_member_at_a_time(world):
    # Nova lists the newest first, so these two would be the first to go.
    twins = [world.cloud.boot('tenant-a', 'compute1').id for _ in range(2)]
    world.cloud.create_group('soft-anti-affinity', twins)
    world.cloud.hold_moves()

    run = Run(world, 'compute1')

    wait_until(lambda: len(moving(world)) == 2)
    run.wait_for_turns('compute3')
    assert len(moving(world)) == 2
    assert len(moving(world) & set(twins)) == 1
    world.cloud.release_moves()
    run.wait_for('compute1', 'in_maintenance')
    assert world.ids('compute1') == []


def test_hosts_roll_two_at_a_time_unless_they_share_a_group(make_world):
    world = make_world('postgresql', hosts=4)
    world.doctor.start()
    pair = [world.ids(host)[0] for host in ('compute2', 'compute3')]
    world.cloud.create_group('anti-affinity', pair)
    world.operator.create_domain('Rack 1', hosts=['compute1', 'compute2'])
    world.operator.add_to_domain('Rack 1', 'compute3')

    run = Run(world, domain='rack 1', type='reboot', concurrency=2)

    both = ['in_maintenance', 'in_maintenance', 'pending']
    wait_until(lambda: run.states() == both)
    assert not world.cloud.service('compute3').disabled
    ambiguous = world.call('admin', 'POST', f'/v1/maintenance/{run.id}/done')
    assert (ambiguous.status_code, 'name the' in ambiguous.text) == (409, True)
    run.finish('compute1')
    run.wait_for('compute3', 'surveying', 'waits for compute2, which shares')
    run.finish('compute2')
    run.finish('compute3')
    assert run.wait_for_session('DONE')['done'] == 3


def test_nothing_moves_unless_all_can(world):
    heard = hear(world, 'tenant-a')
    world.cloud.set_capacity('compute2', servers=5)
    world.cloud.set_capacity('compute3', servers=6)
    Run(world, 'compute1').wait_for('compute1', 'failed', 'fit on no other')

    world.cloud.set_capacity('compute3', servers=100)
    world.cloud.set_state(world.ids('compute1')[0], 'suspended')
    Run(world, 'compute1').wait_for('compute1', 'failed', 'is suspended')

    assert world.writes() == [c for c in world.writes() if c.method == 'PUT']
    assert not world.cloud.service('compute1').disabled
    told = ['PLANNED_MAINTENANCE', 'MAINTENANCE_CANCELLED']
    assert states_of(heard) == told * 2


def test_a_host_whose_move_fails_may_be_passed_over(world):
    heard = hear(world, 'tenant-a')
    doomed = world.ids('compute1', 'tenant-a')[0]
    world.cloud.fail_move(doomed, 'compute2 has the wrong CPU')
    stopped = world.cloud.boot('tenant-b', 'compute2', 'stopped').id

    run = Run(world, 'compute1', 'compute2', max_failures=1)

    run.wait_for('compute1', 'failed', 'compute2 has the wrong CPU')
    run.finish('compute2')
    session = run.wait_for_session('FAILED')
    assert (session['done'], session['failed']) == (1, 1)
    assert world.actions(doomed) == ['os-migrateLive']
    assert world.actions(stopped) == ['migrate', 'confirmResize']
    assert world.cloud.server(stopped).vm_state == 'stopped'
    told = [heard(), world.client('tenant-a').maintenance_windows()]
    assert 'MAINTENANCE_CANCELLED' in str(told)
    assert 'compute' not in str(told)


def test_the_work_waits_for_a_server_that_is_on_its_way_in(make_world):
    world = make_world(hosts=2, servers_per_host=0)
    world.doctor.start()
    arriving = world.cloud.boot('tenant-a', 'compute2').id
    world.cloud.hold_moves(arriving)
    world.cloud.live_migrate(arriving)
    world.cloud.finish_moves()

    run = Run(world, 'compute1', type='reboot')

    run.wait_for('compute1', 'moving', f'live-migration of server {arriving}')
    world.cloud.release_moves()
    ready = run.wait_for('compute1', 'in_maintenance')
    assert [(s['id'], s['step']) for s in ready['servers']] == [
        (arriving, 'left')
    ]


def test_calls_whose_answers_are_lost_are_not_sent_again(world):
    def lose_the_answer(method, path, body, proceed):
        response = proceed()
        return response if method == 'GET' else 504

    world.sim.intercept_nova(lose_the_answer)
    ids = world.ids('compute1')

    run = Run(world, 'compute1', default_action='migrate')

    run.wait_for('compute1', 'in_maintenance')
    run.cancel()
    assert [world.actions(id) for id in ids] == [
        ['migrate', 'confirmResize']
    ] * 4
    assert len(service_writes(world)) == 2


def test_a_move_that_nova_keeps_refusing_is_given_up(start):
    world = start(max_parallel_moves=1)
    world.sim.intercept_nova(
        lambda method, path, body, proceed: (
            409 if server_actions(method, path) else proceed()
        )
    )

    Run(world, 'compute1').wait_for('compute1', 'failed', 'Nova answered 409')

    assert not world.cloud.service('compute1').disabled


def test_an_operators_own_decisions_survive(world):
    own = {'disabled': True, 'disabled_reason': 'noisy fan'}
    world.cloud.update_service('compute1', **own)
    hosts = 'compute1', 'compute2', 'compute3'
    run = Run(world, *hosts, type='reboot', concurrency=3, reply_timeout=600)
    wait_until(lambda: set(run.states()) == {'asking'})
    world.cloud.update_service('compute2', **own)
    world.cloud.update_service(
        'compute3', disabled=False, disabled_reason=None
    )

    window = run.hosts()['compute3']['window_id']
    for project in 'tenant-a', 'tenant-b':
        unnamed = f'/v1/maintenance/{run.id}/{world.sim.project_id(project)}'
        assert 'several windows' in world.call(project, 'PUT', unnamed).text
        run.agree(project, window_id=window)

    run.wait_for('compute3', 'failed', 'somebody else has enabled the host')
    run.wait_for_session('FAILED')
    reasons = [world.cloud.service(host).disabled_reason for host in hosts]
    assert reasons == ['noisy fan', 'noisy fan', None]
    assert len(service_writes(world)) == 2


def test_a_host_whose_operator_lifts_a_disable_is_disabled_anew(world):
    world.cloud.update_service('compute1', disabled=True, disabled_reason='x')
    run = Run(world, 'compute1', type='reboot', reply_timeout=600)
    first = run.wait_for('compute1', 'asking')['reply_at']

    world.cloud.update_service(
        'compute1', disabled=False, disabled_reason=None
    )
    for project in 'tenant-a', 'tenant-b':
        run.agree(project)

    wait_until(lambda: run.hosts()['compute1']['reply_at'] != first)
    assert run.states() == ['asking']
    assert run.id in world.cloud.service('compute1').disabled_reason


def test_a_server_that_is_started_meanwhile_gets_what_was_agreed(start):
    world = start(max_parallel_moves=1)
    stopped = world.cloud.boot('tenant-a', 'compute1', 'stopped').id
    suspended = world.cloud.boot('tenant-a', 'compute1', 'suspended').id
    first = world.cloud.boot('tenant-a', 'compute1').id
    world.cloud.hold_moves(first)
    run = Run(world, 'compute1', type='reboot', default_action='live')
    wait_until(lambda: moving(world) == {first})

    for id in stopped, suspended:
        world.cloud.set_state(id, 'active')
    world.cloud.release_moves()

    run.wait_for('compute1', 'in_maintenance')
    assert world.actions(stopped) == ['os-migrateLive']
    assert world.actions(suspended) == ['os-migrateLive']
