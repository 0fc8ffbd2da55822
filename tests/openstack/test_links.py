"""A link's fault, on real Neutron and Nova."""

import pytest
import requests

from tests.contract.clouds import LabCloud
from tests.lab.labtool import api, servers
from tests.support.links import PORT_DOWN, ends_in, link_event, ports_in
from tests.support.waiting import wait_until
from tests.support.world import alarm_body

pytestmark = pytest.mark.openstack


@pytest.fixture
def networks():
    cloud = LabCloud()
    with cloud.network('left') as left, cloud.network('right') as right:
        yield left, right


def test_a_physical_networks_fault_marks_only_its_own_ports(
    networks, lab, receiver
):
    left, right = networks
    owner = api.Client(project='tenant-a')

    def create(kind, **fields):
        reply = owner('neutron', 'POST', f'/v2.0/{kind}s', {kind: fields})
        return reply[kind]['id']

    def bound(network, host):
        return create('port', network_id=network, **{'binding:host_id': host})

    def ports():
        found = lab.admin('neutron', 'GET', '/v2.0/ports')['ports']
        return {port['id']: port for port in found}

    def down():
        return {
            i for i, p in ports().items() if p['data_plane_status'] == 'DOWN'
        }

    def report(status):
        requests.post(
            f'{lab.doctor.monitor}/v1/events',
            json=link_event('compute1', status, physnet='left'),
            headers={'X-Auth-Token': token},
        ).raise_for_status()

    (server,) = servers.seed('compute1', 1, 'tenant-a')  # on a tunnel
    create('subnet', network_id=left, cidr='10.77.0.0/24', ip_version=4)
    stays = bound(left, 'compute1')
    bound(left, 'compute2')
    bound(right, 'compute1')
    token = lab.doctor.add_monitor('switch')
    lab.doctor.start('serve')
    wait_until(lambda: ' ports\n' in lab.doctor.log('serve'), 'the map')
    attachment = {'interfaceAttachment': {'net_id': left}}
    moves = owner(
        'nova', 'POST', f'/servers/{server}/os-interface', attachment
    )['interfaceAttachment']['port_id']
    url = f'{receiver.url}/a'
    alarm = alarm_body(
        url,
        event_rule=PORT_DOWN,
        ok_actions=[f'{url}/ok'],
        repeat_actions=True,
    )
    lab.login('tenant-a').post(f'{lab.doctor.api}/v2/alarms', json=alarm)

    report('down')

    wait_until(lambda: down() == {stays, moves}, 'two ports to be marked')
    marked = ports()[stays]
    assert (marked['status'], marked['admin_state_up']) == ('ACTIVE', True)
    fault = lab.wait_for_fault('compute1', 'open')
    told = [
        n['detail'] for n in fault['timeline'] if n['step'] == 'ports_told'
    ]
    assert told == ['the owners of 2 port(s), by the map']
    shown = lab.run('tenant-a', 'doctor', 'port', 'show', stays, '-f', 'json')
    assert (shown['data_plane_status'], shown['host']) == ('DOWN', None)

    migration = {'host': 'compute2', 'block_migration': 'auto'}
    servers.act(lab.admin, server, {'os-migrateLive': migration})

    lab.wait_for_server(server, 'ACTIVE', 'compute2')
    wait_until(lambda: down() == {stays}, 'the port that moved to be restored')

    report('up')

    wait_until(lambda: not down(), 'the last port to be restored')
    assert ends_in(receiver.wait_for(2, '/a/ok')) == {
        moves: ('doctor.port.cleared', 'moved'),
        stays: ('doctor.port.cleared', 'recovered'),
    }
    assert ports_in(receiver.at('/a')) == sorted([stays, moves])
    assert not any(b'compute1' in webhook.raw for webhook in receiver.webhooks)
    ours = (p for p in ports().values() if p['network_id'] in networks)
    assert {p['id'] for p in ours if p['data_plane_status']} == {stays, moves}
