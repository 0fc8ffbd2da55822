"""The ledger on RabbitMQ, with a stand-in for the ML2 driver."""

import threading
from concurrent.futures import ThreadPoolExecutor

import oslo_messaging
import pytest
from oslo_config import cfg

from doctor.client import ClientError
from doctor.client.reporters import DhcpReporter, L2Reporter
from doctor.client.rpc import RpcClient
from tests.support import servers
from tests.support.ml2 import NETWORK, Ml2
from tests.support.waiting import wait_until


@pytest.fixture
def site(idle):
    url, topic = servers.url_of('rabbitmq'), idle.doctor.topic
    idle.doctor.configure(
        provisioning={
            'rpc_transport_url': url,
            'ml2_driver': True,
            'ml2_timeout': 2,
            'sweep_interval': 0.1,
            'dhcp_rule': True,
            'l2_rule': True,
        }
    )
    idle.rpc = RpcClient.from_url(url, topic)
    with Ml2(url, topic) as idle.ml2:
        idle.doctor.start('api', 'provisioning')
        yield idle
        idle.doctor.stop(*idle.doctor.running)


def waits_for(site, port):
    return {block['entity'] for block in site.operator.blocks(object_id=port)}


def turns_active(site, port):
    wait_until(lambda: site.ml2.ports[port]['status'] == 'ACTIVE', 'ACTIVE')


def raw_client(site):
    transport = oslo_messaging.get_rpc_transport(
        cfg.ConfigOpts(), servers.url_of('rabbitmq')
    )
    target = oslo_messaging.Target('doctor', site.doctor.topic, version='1.9')
    return oslo_messaging.get_rpc_client(transport, target, timeout=30)


def test_the_calls_have_neutrons_names_and_signatures(site):
    client = raw_client(site)
    agent = {'agent_id': 'ovs-agent', 'host': 'compute1'}

    def call(method, **arguments):
        return client.call({}, method, **arguments)

    call('register_agent', entity='dhcp', host='network1')
    call('register_agent', entity='l2', host='compute1', vnic_types=['normal'])
    port = site.ml2.create()
    name = {'object_id': port, 'object_type': 'port'}
    for entity in ('firewall', 'spare'):
        call('add_provisioning_component', entity=entity, **name)
    assert call('dhcp_ready_on_ports', port_ids=[port]) is None
    assert call('update_device_up', device=port, **agent) is None
    assert waits_for(site, port) == {'firewall', 'spare'}
    assert call('update_device_down', device=port, **agent)['exists']
    assert call('is_object_blocked', entity='L2', **name)
    assert call(
        'update_device_list',
        devices_up=[port],
        devices_down=['eth0'],
        refresh_tunnels=False,
        **agent,
    ) == {
        'devices_up': [port],
        'failed_devices_up': [],
        'devices_down': [{'device': 'eth0', 'exists': False}],
        'failed_devices_down': [],
    }
    call('remove_provisioning_component', entity='spare', **name)
    call('provisioning_failed', entity='firewall', **name)
    assert call('is_object_blocked', **name)
    done = call('provisioning_complete', entity='firewall', **name)

    assert (done['outcome'], done['status']) == ('lifted', 'ACTIVE')
    turns_active(site, port)
    with pytest.raises(ValueError, match='entity: Field required'):
        call('provisioning_complete', **name)
    with pytest.raises(ValueError, match='port_ids'):
        call('dhcp_ready_on_ports', port_ids=port)


def test_ports_wait_for_an_offline_agent_until_it_starts_or_is_forgotten(site):
    site.rpc.register_agent('DHCP', 'network1')
    site.rpc.register_agent('L2', 'compute2', vnic_types=['normal'])
    served, moved = site.ml2.create(), site.ml2.create()
    orphan = site.ml2.create(host='compute2', has_dhcp=False)
    ready = {served: ['10.0.0.5'], moved: ['10.0.0.99'], 7: None}

    with DhcpReporter(site.rpc, 'network1', lambda: ready) as reporter:
        assert reporter.flush(30)

    turns_active(site, served)
    assert waits_for(site, moved) == {'DHCP'}
    wait_until(lambda: waits_for(site, orphan) == {'L2'})
    with pytest.raises(ClientError, match='Neutron holds this port'):
        site.operator.delete_provisioning_object(orphan, 'port')
    site.operator.forget_agent('l2', 'Compute2')
    turns_active(site, orphan)
    assert [agent['host'] for agent in site.operator.agents()] == ['network1']


def test_a_port_that_moves_during_its_release_is_held_again(site):
    for host in ('compute1', 'compute2'):
        site.rpc.register_agent('L2', host, vnic_types=['normal'])
    port, moved = site.ml2.create(), threading.Event()

    def move_and_lose_the_answer():
        if not moved.is_set():
            site.ml2.change(port, host='compute2', held=True, status='DOWN')
            moved.set()
            raise ConnectionError

    site.ml2.after_release = move_and_lose_the_answer
    with L2Reporter(site.rpc, 'compute1', lambda: [port]):
        assert moved.wait(30)

    wait_until(lambda: waits_for(site, port) == {'L2'})
    assert site.ml2.ports[port]['held']
    site.rpc.update_device_up(port, 'agent', 'compute2')
    turns_active(site, port)


def test_a_call_with_wrong_arguments_is_not_one_to_repeat(site):
    client = raw_client(site)

    with pytest.raises(ValueError, match=r"missing .* 'host'"):
        client.call({}, 'update_device_up', device='eth0', agent_id='a')
    with pytest.raises(ValueError, match=r"unexpected .* 'ports'"):
        client.call({}, 'dhcp_ready_on_ports', port_ids=[], ports=[])


def test_a_device_that_is_both_up_and_down_is_down(site):
    site.rpc.register_agent('L2', 'compute1', vnic_types=['normal'])
    port = site.ml2.create()

    site.rpc.update_device_list([port], [port.upper()], 'agent', 'compute1')

    assert site.operator.is_object_blocked(port, 'port', 'L2')


def test_a_dhcp_agent_reports_again_when_it_names_a_network(site):
    site.rpc.register_agent('L2', 'compute1', vnic_types=['normal'])
    port = site.ml2.create()

    with DhcpReporter(site.rpc, 'network2', lambda: {port: None}) as reporter:
        assert reporter.flush(30)
        reporter.serve([NETWORK])
        assert reporter.flush(30)

    assert not site.operator.is_object_blocked(port, 'port', 'DHCP')


def test_every_replica_knows_of_a_binding_that_was_made_again_unseen(site):
    site.doctor.configure(provisioning={'sweep_interval': 3600})
    site.doctor.restart('provisioning')
    site.rpc.register_agent('DHCP', 'network1')
    site.rpc.register_agent('L2', 'compute1', vnic_types=['normal'])
    port = site.ml2.create(revision=5)
    site.rpc.update_device_up(port, 'agent', 'compute1')
    assert waits_for(site, port) == {'DHCP'}

    site.ml2.change(port)  # unbound
    site.ml2.change(port)  # and bound as before
    site.ml2.answering.clear()
    raw_client(site).call({}, 'ports_changed', ports={port: 6})
    site.doctor.stop('provisioning')
    site.ml2.answering.set()

    last = site.operator.provisioning_complete(port, 'port', 'DHCP')
    assert last['status'] == 'BUILD'
    assert waits_for(site, port) == {'L2'}


def test_no_report_of_a_port_is_taken_while_neutron_is_silent(site):
    site.doctor.configure(provisioning={'topic': f'{site.doctor.topic}-x'})
    site.doctor.restart('api', 'provisioning')
    rpc = RpcClient.from_url(
        servers.url_of('rabbitmq'), f'{site.doctor.topic}-x'
    )

    def refusal(client):
        client.add_provisioning_component('a', 'volume', 'zoning')
        with pytest.raises(ClientError, match='neutron-rpc-server') as caught:
            client.provisioning_complete('a', 'port', 'switch')
        return caught.value.status

    with ThreadPoolExecutor() as pool:
        assert list(pool.map(refusal, [site.operator, rpc])) == [503, None]
    assert rpc.is_object_blocked('a', 'volume')
