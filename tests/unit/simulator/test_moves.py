"""The traps of Nova's moves, stepped by hand."""

from datetime import UTC, datetime

import pytest

from doctor.simulator import state
from doctor.simulator.actions import BadRequestError, ConflictError
from doctor.simulator.cloud import Cloud
from doctor.simulator.notifications import Notifier

NOW = datetime(2030, 1, 1, tzinfo=UTC)


def cloud_of(contents):
    return Cloud(contents, Notifier(None), lambda: NOW)


@pytest.fixture
def cloud():
    return cloud_of(state.populate(hosts=3, servers_per_host=2, now=NOW))


@pytest.fixture
def server_id(cloud):
    return cloud.servers('compute1')[0].id


@pytest.fixture
def fenced(cloud):
    cloud.set_power('compute1', on=False)
    cloud.update_service('compute1', forced_down=True)


def seen(cloud, server_id):
    server = cloud.server(server_id)
    statuses = [move.status for move in cloud.migrations(server_id)]
    return server.vm_state, server.host, *statuses


@pytest.mark.parametrize(
    ('before', 'after'),
    [('active', 'active'), ('stopped', 'stopped'), ('error', 'active')],
)
def test_how_an_evacuation_ends(cloud, fenced, server_id, before, after):
    cloud.set_state(server_id, before)

    cloud.evacuate(server_id)
    cloud.finish_moves()

    assert seen(cloud, server_id) == (after, 'compute2', 'done')


@pytest.mark.parametrize(
    'vm_state',
    ['paused', 'suspended', 'rescued', 'resized', 'shelved', 'building'],
)
def test_other_states_are_not_evacuated(cloud, fenced, server_id, vm_state):
    cloud.set_state(server_id, vm_state)

    with pytest.raises(ConflictError, match=vm_state):
        cloud.evacuate(server_id)


def test_a_server_is_active_before_its_host_changes(cloud, fenced, server_id):
    cloud.set_state(server_id, 'stopped')
    cloud.hold_moves(server_id, at='arriving')
    cloud.evacuate(server_id)

    cloud.finish_moves()
    assert seen(cloud, server_id) == ('active', 'compute1', 'pre-migrating')

    cloud.release_moves()
    cloud.finish_moves()
    assert seen(cloud, server_id) == ('stopped', 'compute2', 'done')


@pytest.mark.parametrize('steps', [0, 1])
def test_a_late_reset_breaks_an_evacuation(cloud, fenced, server_id, steps):
    cloud.evacuate(server_id)
    for _ in range(steps):
        cloud.step_moves()

    cloud.reset_state(server_id, 'error')
    cloud.finish_moves()

    assert seen(cloud, server_id) == ('error', 'compute1', 'failed')


def test_a_second_call_starts_a_second_evacuation(cloud, fenced, server_id):
    cloud.evacuate(server_id)
    cloud.evacuate(server_id)
    cloud.step_moves()

    targets = [move.destination for move in cloud.migrations(server_id)]
    assert targets == ['compute2', 'compute3']


def test_forced_down_stays_until_compute_starts(cloud, fenced, server_id):
    cloud.evacuate(server_id)
    cloud.finish_moves()
    cloud.hold_boot('compute1')
    cloud.set_power('compute1', on=True)

    with pytest.raises(BadRequestError):
        cloud.update_service('compute1', forced_down=False)

    cloud.release_boot('compute1')
    assert seen(cloud, server_id) == ('active', 'compute2', 'completed')
    assert not cloud.update_service('compute1', forced_down=False).forced_down


def test_an_early_restart_calls_an_evacuation_completed(
    cloud, fenced, server_id
):
    cloud.evacuate(server_id)
    cloud.step_moves()

    cloud.set_power('compute1', on=True)

    assert seen(cloud, server_id) == ('active', 'compute1', 'completed')


@pytest.mark.parametrize(
    ('at_once', 'statuses'),
    [(True, ['done', 'failed']), (False, ['done', 'error'])],
)
def test_members_that_move_at_once_may_choose_one_host(
    cloud, fenced, at_once, statuses
):
    ids = [server.id for server in cloud.servers('compute1')]
    cloud.create_group('anti-affinity', ids)
    cloud.update_service('compute3', disabled=True)

    for id in ids:
        cloud.evacuate(id)
        if not at_once:
            cloud.finish_moves()
    cloud.finish_moves()

    assert [move.status for move in cloud.migrations()] == statuses


@pytest.mark.parametrize(
    ('call', 'outcome'),
    [
        ('live_migrate', ('active', 'compute1', 'error')),
        ('migrate', ('error', 'compute1', 'error')),
        ('evacuate', ('error', 'compute1', 'failed')),
    ],
)
def test_a_move_that_fails_frees_its_target(cloud, server_id, call, outcome):
    cloud.update_service('compute1', forced_down=call == 'evacuate')
    used = cloud.used('compute2')
    cloud.fail_move(server_id)

    getattr(cloud, call)(server_id)
    cloud.finish_moves()

    assert seen(cloud, server_id) == outcome
    assert cloud.used('compute2') == used


def test_a_move_on_its_way_takes_the_last_place(cloud):
    cloud.set_capacity('compute2', servers=3)
    cloud.set_capacity('compute3', servers=2)

    for server in cloud.servers('compute1'):
        cloud.live_migrate(server.id)
    cloud.finish_moves()

    assert [move.status for move in cloud.migrations()] == [
        'completed',
        'error',
    ]


def test_a_cold_move_holds_its_source_until_confirmed(cloud, server_id):
    cloud.set_state(server_id, 'stopped')
    cloud.migrate(server_id)
    cloud.finish_moves()
    assert seen(cloud, server_id) == ('resized', 'compute2', 'finished')
    assert server_id in cloud.allocations('compute1')

    cloud.confirm(server_id)
    cloud.finish_moves()
    assert seen(cloud, server_id) == ('stopped', 'compute2', 'confirmed')
    assert server_id not in cloud.allocations('compute1')


def test_a_move_outlives_the_simulator(cloud, server_id, tmp_path):
    cloud.create_group('anti-affinity', [server_id])
    cloud.live_migrate(server_id)
    cloud.step_moves()
    cloud.save(tmp_path / 'cloud.json')

    again = cloud_of(state.load(tmp_path / 'cloud.json'))
    again.finish_moves()

    assert seen(again, server_id) == ('active', 'compute2', 'completed')
    assert again.groups() == cloud.groups()
