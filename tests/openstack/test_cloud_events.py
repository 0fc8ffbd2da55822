"""Alarms on what real Nova and Neutron announce."""

import pytest

from tests.lab.labtool import processes, servers
from tests.support.waiting import wait_until
from tests.support.world import alarm_body

pytestmark = pytest.mark.openstack


def subscribe(lab, tenant, url, event_type, query='', **fields):
    rule = {'event_type': event_type, 'query': query}
    body = alarm_body(url, event_rule=rule, ok_actions=[f'{url}/ok'], **fields)
    lab.login(tenant).post(f'{lab.doctor.api}/v2/alarms', json=body)


def test_a_ports_owner_hears_of_an_administrators_change(lab, receiver):
    (server,) = servers.seed('compute1', 1, 'tenant-a')
    path = f'/v2.0/ports?device_id={server}'
    (port,) = lab.admin('neutron', 'GET', path)['ports']
    lab.doctor.start()
    for tenant in ('tenant-a', 'tenant-b', 'admin'):
        url, query = (
            f'{receiver.url}/{tenant}',
            'traits.data_plane_status=DOWN',
        )
        subscribe(lab, tenant, url, 'port.update.end', query)

    for status in ('DOWN', 'ACTIVE'):
        change = {'port': {'data_plane_status': status}}
        lab.admin('neutron', 'PUT', f'/v2.0/ports/{port["id"]}', change)

    receiver.wait_for(1, '/tenant-a/ok')
    down, well = receiver.webhooks
    assert (down.path, down.traits['device_id']) == ('/tenant-a', server)
    assert (
        well.traits['resource_id'] == down.traits['resource_id'] == port['id']
    )
    assert b'compute1' not in down.raw + well.raw


def test_a_servers_life_is_heard_once_and_names_no_host(lab, receiver):
    lab.doctor.start()
    subscribe(lab, 'tenant-a', f'{receiver.url}/a', '*', repeat_actions=True)

    (id,) = servers.seed('compute1', 1, 'tenant-a')
    for action, status, host in [
        ({'os-stop': None}, 'SHUTOFF', 'compute1'),
        ({'os-start': None}, 'ACTIVE', 'compute1'),
        ({'migrate': {'host': 'compute2'}}, 'VERIFY_RESIZE', 'compute2'),
        ({'confirmResize': None}, 'ACTIVE', 'compute2'),
    ]:
        servers.act(lab.admin, id, action)
        lab.wait_for_server(id, status, host)
    servers.delete(lab.admin, [id])

    def ends():
        return [
            webhook.event['event_type'].removeprefix('compute.instance.')
            for webhook in receiver.at('/a')
            if webhook.traits.get('instance_id') == id
            and webhook.event['event_type'].endswith('.end')
        ]

    wait_until(lambda: 'delete.end' in ends())
    steps = 'create power_off power_on resize.prep resize finish_resize'
    steps += ' resize.confirm shutdown delete'
    assert sorted(ends()) == sorted(f'{step}.end' for step in steps.split())
    for name in (b'compute1', b'compute2', b'controller'):
        assert not any(name in webhook.raw for webhook in receiver.webhooks)


def test_an_evacuation_ends_the_failure_while_the_host_stays_dead(
    lab, receiver
):
    (id,) = servers.seed('compute1', 1, 'tenant-a')
    lab.doctor.start()
    failure = 'compute.instance.update', 'traits.state=error'
    url = f'{receiver.url}/a'
    subscribe(lab, 'tenant-a', url, *failure, repeat_actions=True)
    processes.ALL['compute1'].stop()
    lab.run(
        'admin',
        'doctor',
        'fault',
        'report',
        'compute1',
        '--fenced',
        '-f',
        'json',
    )
    lab.wait_for_fault('compute1', 'fenced', 'waits for the host')

    servers.act(lab.admin, id, {'evacuate': {'host': 'compute2'}})

    lab.wait_for_server(id, 'ACTIVE', 'compute2')
    assert receiver.wait_for(1, '/a/ok')[0].traits['outcome'] == 'moved'
    assert len(receiver.at('/a')) == 1

    servers.act(lab.admin, id, {'os-resetState': {'state': 'error'}})

    again = receiver.wait_for(2, '/a')[1]
    assert again.body['previous'] == 'ok'
    assert 'fault_id' not in again.traits
