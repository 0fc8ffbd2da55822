"""Hosts, faults and what both doors have in common."""

import requests

from doctor.inventory import store
from doctor.inventory.model import Host


def test_tenants_see_no_host_and_no_fault(world):
    world.report('compute1')
    fault = f'/v1/faults/{world.fault("compute1")["id"]}'

    for method, path in [
        ('GET', '/v1/hosts'),
        ('GET', '/v1/hosts/compute1'),
        ('GET', '/v1/faults'),
        ('GET', '/v1/reports'),
        ('GET', fault),
        ('POST', f'{fault}/confirm'),
        ('POST', f'{fault}/clear'),
    ]:
        assert world.call('tenant-a', method, path).status_code == 403
        for headers in ({}, {'X-Auth-Token': world.token}):
            url = world.doctor.api + path
            response = requests.request(method, url, headers=headers)
            assert response.status_code == 401
            assert (
                response.json()['errors'][0]['code'] == 'doctor.unauthorized'
            )


def test_a_policy_file_overrides_the_defaults(idle, tmp_path):
    (policy := tmp_path / 'policy.yaml').write_text(
        'doctor:hosts:get: role:member'
    )
    idle.doctor.configure(oslo_policy={'policy_file': policy})
    idle.doctor.start()

    assert idle.call('tenant-a', 'GET', '/v1/hosts').status_code == 200


def test_lists_are_paged_and_filtered(world_on_each_database):
    world = world_on_each_database
    for host in ('compute1', 'compute2', 'compute3'):
        world.report(host)
    world.report('compute2', 'up')
    world.wait_for_messages()

    def listed(kind, field, **query):
        response = world.call('admin', 'GET', f'/v1/{kind}', params=query)
        return [item[field] for item in response.json()[kind]]

    newest, *_ = listed('faults', 'id')
    assert listed('faults', 'host', limit=2) == ['compute3', 'compute2']
    assert listed('faults', 'host', marker=newest) == ['compute2', 'compute1']
    assert listed('faults', 'host', open='true') == ['compute3', 'compute1']
    assert listed('faults', 'host', state='cleared') == ['compute2']
    assert listed('faults', 'host', host='COMPUTE1.example.org') == [
        'compute1'
    ]
    assert listed('hosts', 'state', marker='compute1') == [
        'ok',
        'awaiting_fence',
    ]


def test_mistakes_get_stable_codes(world_on_each_database):
    for method, path, code in [
        ('GET', '/v1/faults?limit=0', 'bad_request'),
        ('GET', '/v1/faults?marker=none', 'bad_request'),
        ('GET', '/v1/faults?colour=red', 'bad_request'),
        ('GET', '/v1/faults?host=%00', 'bad_request'),
        ('GET', '/v1/faults/none', 'not_found'),
        ('GET', '/v1/hosts/%00', 'not_found'),
        ('GET', '/v1/hosts/compute9', 'not_found'),
        ('GET', '/v1/nothing', 'not_found'),
        ('DELETE', '/v1/faults', 'method_not_allowed'),
    ]:
        response = world_on_each_database.call('admin', method, path)

        (error,) = response.json()['errors']
        assert error['code'] == f'doctor.{code}', path
        assert error['status'] == response.status_code


def test_both_doors_describe_themselves_without_a_token(world):
    world.report('compute1')
    world.operator.host('compute1')

    for door, route in [
        (world.doctor.api, '/v1/faults/{fault_id}/confirm'),
        (world.doctor.monitor, '/v1/events'),
    ]:
        assert requests.get(f'{door}/healthcheck').json() == {'status': 'ok'}
        document = requests.get(f'{door}/openapi.json').json()
        assert 'requestBody' in document['paths'][route]['post']
        metrics = requests.get(f'{door}/metrics').text
        assert 'doctor_http_responses_total{' in metrics
        assert 'compute1' not in metrics


def test_a_name_means_the_host_that_has_it_now(idle):
    idle.doctor.start('api')
    operator, address = idle.operator, '192.0.2.7'

    def store_hosts(*hosts):
        idle.doctor.db.write(lambda tx: store.save_hosts(tx, hosts))

    def meant():
        silence = operator.silence('work', 60, host=address)
        shown = idle.call('admin', 'GET', f'/v1/hosts/{address}').json()
        return silence['host'], shown['name']

    store_hosts(Host('old', (address,)), Host('new'))
    assert meant() == ('old', 'old')

    store_hosts(Host('old'), Host('new', (address,)))
    assert meant() == ('new', 'new')
