import uuid
from datetime import UTC, datetime, timedelta

import pytest

from doctor.drivers.errors import RefusedError
from doctor.drivers.nova import Nova
from tests.contract.clouds import connect
from tests.support.waiting import wait_until

NO_SUCH_ID = str(uuid.uuid4())


@pytest.fixture(scope='module')
def nova(cloud):
    return connect(Nova, cloud.credentials('doctor'))


@pytest.fixture
def service(cloud, nova):
    service = nova.get_service(cloud.host)
    yield service
    nova.set_forced_down(service.id, service.forced_down)


def is_recent(moment):
    return abs(datetime.now(UTC) - moment) < timedelta(minutes=1)


def settled_state(nova, server_id):
    def state_if_idle():
        server = nova.get_server(server_id)
        return server.task is None and server.state

    return wait_until(state_if_idle, 'the task to end')


def test_hosts_are_listed_with_their_other_names(cloud, nova):
    hosts = dict(nova.list_hosts())

    assert list(hosts) == ['compute1', 'compute2', 'compute3']
    aliases = hosts[cloud.host]
    assert cloud.host not in aliases
    assert cloud.hypervisor in (cloud.host, *aliases)
    assert any(alias.startswith('127.') for alias in aliases)


def test_a_healthy_service_is_up(cloud, service):
    assert service.host == cloud.host
    assert service.up
    assert not service.forced_down
    assert not service.disabled
    assert service.disabled_reason is None
    assert is_recent(service.updated_at)


@pytest.mark.parametrize('host', ['compute', 'compute30', 'controller', ''])
def test_only_a_compute_hosts_exact_name_finds_a_service(nova, host):
    assert nova.get_service(host) is None


def test_forcing_down_shows_at_once_and_can_be_undone(nova, service):
    forced = nova.set_forced_down(service.id, True)

    assert (forced.forced_down, forced.up) == (True, False)
    assert forced.updated_at >= service.updated_at
    assert nova.get_service(service.host).forced_down
    assert nova.set_forced_down(service.id, True).forced_down

    restored = nova.set_forced_down(service.id, False)

    assert (restored.forced_down, restored.up) == (False, True)


def test_disabling_keeps_its_reason_until_it_is_undone(nova, service):
    def flags():
        now = nova.get_service(service.host)
        return now.disabled, now.disabled_reason

    try:
        for reason in ('Doctor: first', 'Doctor: second'):
            reply = nova.set_disabled(service.id, reason)
            assert (reply.disabled, reply.disabled_reason) == (True, reason)
            assert flags() == (True, reason)
    finally:
        nova.set_disabled(service.id, None)

    assert flags() == (False, None)


def test_only_the_reply_to_a_write_has_microseconds(nova, service):
    forced = nova.set_forced_down(service.id, True)

    assert forced.updated_at.microsecond != 0
    assert nova.get_service(service.host).updated_at.microsecond == 0


def test_a_live_host_goes_on_reporting_while_forced_down(nova, service):
    forced = nova.set_forced_down(service.id, True)

    def later_report():
        current = nova.get_service(service.host)
        return current.updated_at > forced.updated_at and current

    report = wait_until(later_report, 'a heartbeat')

    assert not report.up
    assert report.updated_at.microsecond == 0


def test_forcing_down_an_unknown_service_is_refused(nova):
    with pytest.raises(RefusedError) as refusal:
        nova.set_forced_down(NO_SUCH_ID, True)

    assert refusal.value.status == 404


def test_a_tenants_server_is_shown_and_listed(cloud, nova, server_id):
    server = nova.get_server(server_id)

    assert server.id == server_id
    assert server.name.startswith('tenant-a-')
    assert server.project_id == cloud.project_id('tenant-a')
    assert server.host == cloud.host
    assert (server.state, server.task) == ('active', None)
    assert server.flavor.vcpus == 1
    assert is_recent(server.updated_at)
    assert server in nova.list_servers()
    assert server in nova.list_servers(cloud.host)
    assert server not in nova.list_servers('compute1')
    assert list(nova.list_servers('')) == []


def test_a_deleted_server_is_gone(cloud, nova):
    server_id = cloud.boot('tenant-b')

    cloud.delete(server_id)

    assert nova.get_server(server_id) is None
    assert server_id not in {server.id for server in nova.list_servers()}


@pytest.mark.parametrize('action', ['reset_to_error', 'hard_reboot', 'stop'])
def test_acting_on_an_unknown_server_is_refused(nova, action):
    with pytest.raises(RefusedError, match=NO_SUCH_ID) as refusal:
        getattr(nova, action)(NO_SUCH_ID)

    assert refusal.value.status == 404


def test_a_reset_shows_at_once_and_a_reboot_mends_it(nova, server_id):
    nova.reset_to_error(server_id)
    nova.reset_to_error(server_id)

    server = nova.get_server(server_id)
    assert (server.state, server.task) == ('error', None)

    nova.hard_reboot(server_id)

    assert settled_state(nova, server_id) == 'active'


def test_a_failed_server_can_be_stopped_but_not_twice(nova, server_id):
    nova.reset_to_error(server_id)

    nova.stop(server_id)

    assert settled_state(nova, server_id) == 'stopped'
    with pytest.raises(RefusedError, match='vm_state stopped') as refusal:
        nova.stop(server_id)
    assert refusal.value.status == 409


def test_an_account_without_the_admin_role_is_refused(cloud, server_id):
    nova = connect(Nova, cloud.credentials('tenant-a'))

    for call in (
        nova.list_hosts,
        lambda: nova.get_service(cloud.host),
        lambda: list(nova.list_servers()),
        lambda: nova.reset_to_error(server_id),
    ):
        with pytest.raises(RefusedError) as refusal:
            call()
        assert refusal.value.status == 403
    with pytest.raises(RefusedError, match='needs the admin role'):
        nova.get_server(server_id)


def test_a_wrong_password_is_refused(cloud):
    nova = connect(Nova, cloud.credentials('doctor') | {'password': 'wrong'})

    with pytest.raises(RefusedError, match='refused the login') as refusal:
        nova.list_hosts()

    assert refusal.value.status == 401
