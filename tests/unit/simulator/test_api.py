"""The HTTP APIs, where the drivers' contract does not reach."""

import openstack
import pytest
import requests
from keystoneauth1.exceptions import Unauthorized
from keystoneauth1.identity import v3
from keystoneauth1.session import Session

from tests.support.waiting import wait_until


@pytest.fixture
def server(simulator):
    """A server of tenant-a."""
    return simulator.cloud.servers('compute1')[0]


def test_openstacksdk_follows_pages_and_acts(simulator, server):
    cloud = openstack.connect(
        load_yaml_config=False,
        load_envvars=False,
        **simulator.credentials('admin'),
    )

    listed = [each.id for each in cloud.compute.servers(all_projects=True)]
    cloud.compute.stop_server(server.id)

    assert listed[::-1] == [each.id for each in simulator.cloud.servers()]
    assert len(list(cloud.network.ports())) == 12
    wait_until(lambda: cloud.compute.get_server(server.id).status == 'SHUTOFF')


def test_a_deleted_server_still_works_as_a_marker(simulator, client):
    admin = client('admin')
    first = admin.get('/servers?all_tenants=1&limit=2').json()
    simulator.cloud.delete(first['servers'][-1]['id'])

    second = admin.get(first['servers_links'][0]['href']).json()

    names = [server['name'] for server in second['servers']]
    assert names == ['tenant-b-10', 'tenant-a-9']


@pytest.mark.parametrize('query', ['marker=nothing', 'limit=-1', 'name=('])
def test_a_bad_query_is_refused(client, query):
    assert client('admin').get(f'/servers?{query}').status_code == 400


def test_a_tenant_sees_its_own_servers_and_no_hosts(simulator, client):
    # As in Nova, the filter is dropped rather than refused.
    reply = client('tenant-a').get('/servers/detail?host=compute1')

    servers = reply.json()['servers']
    owners = [server['tenant_id'] for server in servers]
    assert owners == [simulator.project_id('tenant-a')] * 5
    assert not any(f'compute{n}' in str(servers) for n in (1, 2, 3))


def test_a_tenant_sees_its_own_ports_and_no_hosts(simulator, client):
    ports = client('tenant-b', 'network').get('/v2.0/ports').json()['ports']

    owners = {port['project_id'] for port in ports}
    assert owners == {simulator.project_id('tenant-b')}
    assert not any('binding:host_id' in port for port in ports)


def test_another_tenants_server_does_not_exist(simulator, client, server):
    stranger = client('tenant-b')
    path = f'/servers/{server.id}'

    replies = [
        stranger.get(path),
        stranger.delete(path),
        stranger.post(f'{path}/action', json={'os-stop': None}),
    ]

    assert [reply.status_code for reply in replies] == [404] * 3
    assert simulator.cloud.server(server.id) == server


def test_a_tenant_cannot_log_in_to_another_project(simulator):
    credentials = simulator.credentials('tenant-a')
    credentials['project_name'] = 'tenant-b'

    with pytest.raises(Unauthorized):
        Session(v3.Password(**credentials)).get_token()


@pytest.mark.parametrize(
    'path',
    [
        '/compute/v2.1/servers',
        '/compute/v2.1/os-services',
        '/identity/v3/auth/tokens',
        '/network/v2.0/ports',
        '/placement/resource_providers',
    ],
)
def test_a_call_without_a_token_is_refused(simulator, path):
    assert requests.get(simulator.url + path).status_code == 401


@pytest.mark.parametrize(
    'body',
    [
        b'{',
        b'[]',
        b'{"evacuate": {}}',
        b'{"reboot": null}',
        b'{"os-resetState": {"state": "ERROR"}}',
    ],
)
def test_a_bad_action_is_refused(client, server, body):
    reply = client('admin').post(f'/servers/{server.id}/action', data=body)

    assert reply.json()['badRequest']['code'] == reply.status_code == 400


def test_disabling_again_loses_the_reason(simulator, client):
    admin = client('admin')
    path = f'/os-services/{simulator.cloud.service("compute1").id}'

    admin.put(path, json={'status': 'disabled', 'disabled_reason': 'fan'})
    assert simulator.cloud.service('compute1').disabled_reason == 'fan'

    admin.put(path, json={'status': 'disabled'})
    service = simulator.cloud.service('compute1')
    assert (service.disabled, service.disabled_reason) == (True, None)


@pytest.mark.parametrize(
    'body',
    [{}, {'status': 'enabled', 'disabled_reason': 'fan'}, {'colour': 'red'}],
)
def test_a_bad_service_update_is_refused(simulator, client, body):
    path = f'/os-services/{simulator.cloud.service("compute1").id}'

    assert client('admin').put(path, json=body).status_code == 400


def test_the_power_switch_needs_no_token(simulator):
    for power in ('off', 'on'):
        url = f'{simulator.url}/hosts/compute1'

        assert requests.put(url, json={'power': power}).status_code == 200
        assert simulator.cloud.service('compute1').powered == (power == 'on')


@pytest.mark.parametrize(
    ('host', 'body', 'status', 'cause'),
    [
        ('compute9', b'{"power": "off"}', 404, 'compute9'),
        ('compute1', b'{"power": false}', 400, 'power'),
        ('compute1', b'\xff', 400, 'JSON'),
    ],
)
def test_the_power_switch_names_a_mistake(
    simulator, host, body, status, cause
):
    reply = requests.put(f'{simulator.url}/hosts/{host}', data=body)

    assert reply.status_code == status
    assert cause in reply.json()['errors'][0]['detail']
