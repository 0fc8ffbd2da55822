"""What Nova can answer, but neither the simulator nor the lab will."""

import json

import pytest

from doctor.drivers.errors import NoAnswerError, RefusedError
from doctor.drivers.nova import Nova
from doctor.simulator import Simulator
from tests.contract.clouds import connect

SERVER_STUB = {'id': 'lost', 'status': 'UNKNOWN', 'tenant_id': 'someone'}
SERVICE_STUB = {'binary': 'nova-compute', 'host': 'lost', 'status': 'UNKNOWN'}


@pytest.fixture
def nova(simulator):
    return connect(Nova, simulator.credentials('doctor'))


@pytest.fixture
def tamper(simulator):
    """Have `edit` change the JSON that Nova answers on one path."""

    def tamper(wanted_path, edit):
        def hook(method, path, body, proceed):
            response = proceed()
            if path == wanted_path:
                reply = response.get_json()
                edit(reply)
                response.set_data(json.dumps(reply))
            return response

        simulator.intercept_nova(hook)

    return tamper


def test_pages_are_fetched_only_as_they_are_needed():
    with Simulator(hosts=5, servers_per_host=1, page_size=2) as simulator:
        nova = connect(Nova, simulator.credentials('doctor'))
        servers = nova.list_servers()

        first = next(servers)

        assert len(simulator.nova_calls) == 1
        assert len({first, *servers}) == 5
        assert len(simulator.nova_calls) == 3
        assert all(host.aliases for host in nova.list_hosts())


def test_hypervisors_are_listed_past_a_page_with_no_link(
    nova, tamper, monkeypatch
):
    monkeypatch.setattr('doctor.drivers.nova.compute._PAGE', '1')
    tamper(
        '/os-hypervisors/detail',
        lambda reply: reply.pop('hypervisors_links', None),
    )

    assert [bool(host.aliases) for host in nova.list_hosts()] == [True] * 3


def test_listing_writes_no_completion_files(nova, tmp_path, monkeypatch):
    monkeypatch.setenv('NOVACLIENT_UUID_CACHE_DIR', str(tmp_path))

    assert nova.list_hosts()
    assert list(nova.list_servers())
    assert list(tmp_path.iterdir()) == []


def test_a_host_that_fronts_for_ironic_is_left_out(nova, tamper):
    def make_first_ironic(reply):
        for node in reply['hypervisors'][:1]:
            node.update(hypervisor_type='ironic', host_ip=None)

    tamper('/os-hypervisors/detail', make_first_ironic)

    assert list(dict(nova.list_hosts())) == ['compute2', 'compute3']


def test_a_down_cells_host_is_listed_but_its_service_unknown(nova, tamper):
    tamper(
        '/os-services', lambda reply: reply['services'].append(SERVICE_STUB)
    )

    assert ('lost', ()) in nova.list_hosts()
    with pytest.raises(NoAnswerError, match='cell of lost is down'):
        nova.get_service('lost')


def test_a_down_cells_servers_are_skipped(simulator, nova, tamper):
    tamper(
        '/servers/detail',
        lambda reply: reply['servers'].insert(0, SERVER_STUB),
    )

    listed = {server.id for server in nova.list_servers()}

    assert listed == {server.id for server in simulator.cloud.servers()}


def test_a_down_cells_server_is_not_taken_for_gone(simulator, nova, tamper):
    server = simulator.cloud.servers()[0]
    tamper(
        f'/servers/{server.id}', lambda reply: reply.update(server=SERVER_STUB)
    )

    with pytest.raises(NoAnswerError, match='is down'):
        nova.get_server(server.id)


def test_a_server_of_another_host_is_not_listed(nova, tamper):
    elsewhere = {'OS-EXT-SRV-ATTR:host': 'compute2'}
    tamper(
        '/servers/detail', lambda reply: reply['servers'][0].update(elsewhere)
    )

    hosts = [server.host for server in nova.list_servers('compute1')]

    assert hosts == ['compute1'] * 3


def test_a_list_without_hosts_asks_for_the_admin_role(nova, tamper):
    tamper(
        '/servers/detail',
        lambda reply: reply['servers'][0].pop('OS-EXT-SRV-ATTR:host'),
    )

    with pytest.raises(RefusedError, match='needs the admin role'):
        list(nova.list_servers('compute1'))


def test_a_service_that_never_reported_has_no_time(nova, tamper):
    tamper(
        '/os-services',
        lambda reply: reply['services'][0].update(updated_at=None),
    )

    assert nova.get_service('compute1').updated_at is None
