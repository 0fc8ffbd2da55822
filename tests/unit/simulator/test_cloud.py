"""Hosts and servers, on a clock that the test moves."""

from datetime import UTC, datetime, timedelta

import pytest

from doctor.simulator import actions, state
from doctor.simulator.actions import ConflictError
from doctor.simulator.cloud import Cloud
from doctor.simulator.notifications import Notifier
from doctor.simulator.records import PowerState

START = datetime(2030, 1, 1, tzinfo=UTC)


class Clock:
    now = START

    def advance(self, seconds):
        self.now += timedelta(seconds=seconds)


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def cloud(clock):
    contents = state.populate(hosts=2, servers_per_host=2, now=START)
    return Cloud(contents, Notifier(None), lambda: clock.now)


@pytest.fixture
def server_id(cloud):
    return cloud.servers('compute1')[0].id


def states(cloud, server_id):
    server = cloud.server(server_id)
    return server.vm_state, server.task_state


def test_a_dead_host_looks_up_for_another_minute(cloud, clock, server_id):
    cloud.set_power('compute1', on=False)

    clock.advance(60)
    cloud.heartbeat()
    assert cloud.service('compute1').is_up(clock.now)

    clock.advance(1)
    cloud.heartbeat()
    assert not cloud.service('compute1').is_up(clock.now)
    assert cloud.service('compute1').updated_at == START
    assert cloud.service('compute2').updated_at == clock.now
    assert states(cloud, server_id) == ('active', None)


def test_a_host_reports_as_soon_as_it_has_power(cloud, clock):
    cloud.set_power('compute1', on=False)
    clock.advance(100.5)

    cloud.set_power('compute1', on=True)

    service = cloud.service('compute1')
    assert service.updated_at == START + timedelta(seconds=100)
    assert service.is_up(clock.now)


def test_a_change_moves_updated_at_but_is_no_heartbeat(cloud, clock):
    cloud.set_power('compute1', on=False)
    clock.advance(100)
    changed = cloud.update_service('compute1', disabled=True)
    assert changed.updated_at == clock.now
    assert not changed.is_up(clock.now)

    clock.advance(1)

    assert cloud.update_service('compute1', disabled=True) == changed


@pytest.mark.parametrize(
    ('before', 'after'),
    [('active', 'stopped'), ('paused', 'stopped'), ('error', 'error')],
)
def test_guests_are_off_after_a_power_cycle(cloud, server_id, before, after):
    cloud.set_state(server_id, before)

    cloud.set_power('compute1', on=False)
    cloud.set_power('compute1', on=True)

    assert states(cloud, server_id) == (after, None)
    assert cloud.server(server_id).power_state is PowerState.SHUTDOWN


def test_switching_on_a_live_host_changes_nothing(cloud):
    before = cloud.servers()

    cloud.set_power('compute1', on=True)

    assert cloud.servers() == before


def test_a_reset_clears_the_task_and_boots_nothing(cloud, server_id):
    cloud.set_state(server_id, 'stopped', 'rebuilding')

    cloud.reset_state(server_id, 'active')

    assert states(cloud, server_id) == ('active', None)
    assert cloud.server(server_id).power_state is PowerState.SHUTDOWN


def test_a_reboot_waits_for_the_host_to_have_power(cloud, server_id):
    cloud.set_power('compute1', on=False)
    cloud.reset_state(server_id, 'error')

    cloud.request(server_id, actions.HARD_REBOOT)
    cloud.run_tasks()
    assert states(cloud, server_id) == ('error', 'rebooting_hard')

    cloud.set_power('compute1', on=True)
    cloud.run_tasks()
    assert states(cloud, server_id) == ('active', None)
    assert cloud.server(server_id).power_state is PowerState.RUNNING


def test_a_reset_cancels_a_waiting_task(cloud, server_id):
    cloud.request(server_id, actions.STOP)

    cloud.reset_state(server_id, 'error')
    cloud.run_tasks()

    assert states(cloud, server_id) == ('error', None)


def test_a_task_that_a_test_sets_stays_and_blocks_others(cloud, server_id):
    cloud.set_state(server_id, 'active', 'powering-off')

    cloud.run_tasks()

    with pytest.raises(ConflictError, match='task_state powering-off'):
        cloud.request(server_id, actions.HARD_REBOOT)


def test_a_dead_host_holds_up_a_delete_until_it_is_down(cloud, server_id):
    cloud.set_power('compute1', on=False)

    cloud.request(server_id, actions.DELETE)
    cloud.run_tasks()
    assert states(cloud, server_id) == ('active', 'deleting')

    cloud.update_service('compute1', forced_down=True)
    cloud.request(server_id, actions.DELETE)
    assert states(cloud, server_id) == ('deleted', None)
    assert server_id not in {server.id for server in cloud.servers()}


def test_a_mistaken_boot_leaves_no_server(cloud):
    before = cloud.servers()

    with pytest.raises(KeyError):
        cloud.boot('tenant-a', 'compute9')
    with pytest.raises(ValueError, match='ACTIVE'):
        cloud.boot('tenant-a', 'compute1', vm_state='ACTIVE')

    assert cloud.servers() == before
