"""The map of ports, under news that is late, partial or missing."""

import pytest

from doctor.drivers.neutron.ports import parse_port
from doctor.inventory.model import Flavor, Server
from doctor.inventory.port_map import PortMap
from doctor.inventory.ports import Network
from doctor.inventory.server_map import ServerMap
from tests.support.examples import at
from tests.support.links import port


@pytest.fixture
def servers():
    return ServerMap()


@pytest.fixture
def ports(servers):
    return PortMap(servers)


def put(servers, host, seconds):
    flavor = Flavor('f', 1, 1, 1, 0)
    servers.update(
        Server('s', '', '', '', host, 'active', None, flavor, at(seconds))
    )


def on(ports, host):
    return [placed.port.id for placed in ports.on_host(host)]


def test_late_news_changes_nothing(ports):
    ports.hear(port(host='new', revision=3), shows_binding=True)
    ports.hear(port(host='old', revision=2), shows_binding=True)
    ports.correct([port(host='old', revision=1)])
    assert (on(ports, 'old'), on(ports, 'new')) == ([], ['p'])

    ports.delete('p')
    ports.hear(port(host='new', revision=4), shows_binding=True)
    assert on(ports, 'new') == []


def test_a_tenants_own_update_does_not_unbind_its_port(ports, sample):
    real = sample('neutron/port.update.end--bound.json')['message']['payload']
    bound = parse_port(real['port'])
    hidden = 'binding:host_id', 'binding:vif_type', 'binding:profile'
    renamed = {k: v for k, v in real['port'].items() if k not in hidden}
    renamed |= {'name': 'new', 'revision_number': bound.revision + 1}

    ports.hear(bound, shows_binding=True)
    ports.hear(parse_port(renamed), shows_binding=False)

    assert [p.port.name for p in ports.on_host(bound.host)] == ['new']


def test_a_trunk_follows_its_server_until_neutron_says_otherwise(
    servers, ports
):
    parent = port(host='a', subport_ids=('sub',))
    subport = port(id='sub', host='', device_owner='trunk:subport')
    put(servers, 'b', 1)
    ports.correct([parent, subport])
    assert (on(ports, 'a'), on(ports, 'b')) == ([], ['p', 'sub'])

    ports.correct([parent], fresh=True)
    assert (on(ports, 'a'), on(ports, 'b')) == (['p', 'sub'], [])

    put(servers, 'c', 2)
    assert (on(ports, 'a'), on(ports, 'c')) == ([], ['p', 'sub'])


def test_bare_metal_and_unbound_ports_are_not_on_novas_host(servers, ports):
    put(servers, 'a', 1)
    failed = port(id='q', host='a', vif_type='binding_failed')

    ports.correct([port(host='node', vnic_type='baremetal'), failed])

    assert (on(ports, 'a'), on(ports, 'node')) == ([], ['p'])


def test_the_subports_of_an_sriov_port_share_its_nic(ports):
    ports.networks['n'] = Network('n', ('other',))
    parent = port(vnic_type='direct', path='fast', subport_ids=('sub',))

    ports.correct([parent, port(id='sub')])

    assert [p.path for p in ports.with_subports(['p'])] == ['fast', 'fast']
