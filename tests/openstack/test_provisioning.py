"""Doctor's ML2 driver holds ports in real Neutron."""

import contextlib
import uuid
from concurrent.futures import ThreadPoolExecutor

import pytest
import sqlalchemy as sa
from keystoneauth1.identity.generic import Password
from keystoneauth1.session import Session

from doctor.client import Client
from doctor.client.rpc import RpcClient
from tests.contract.clouds import LabCloud
from tests.lab.labtool import api, deploy, processes, settings
from tests.support.agent import Agent
from tests.support.forks import Forks
from tests.support.servers import delete_queues, scratch_database
from tests.support.waiting import wait_until

pytestmark = pytest.mark.openstack

SERVICES = ('api', 'provisioning')
LOGIN = LabCloud().credentials('doctor')
ALL_THREE = {'DHCP', 'L2', 'switch'}


def on_switch(name):
    return {
        'binding:profile': {'local_link_information': [{'switch_info': name}]}
    }


class Site:
    def __init__(self, doctor, cleanup):
        self.doctor = doctor
        self.neutron = api.Client('doctor', 'service')
        self.client = Client(Session(Password(**LOGIN)), api_url=doctor.api)
        self.rpc = RpcClient.from_url(doctor.transport_url, doctor.topic)
        self.database = sa.create_engine(
            f'{deploy.DATABASE_URL}/neutron', poolclass=sa.NullPool
        )
        self._cleanup = cleanup
        self.network, self.subnet = self.new_network()
        self.scheduled, _ = self.new_network()
        self.unheld, _ = self.new_network()

    def create(self, kind, **fields):
        path = f'/v2.0/{kind}s'
        id = self.neutron('neutron', 'POST', path, {kind: fields})[kind]['id']
        return self.tidied(kind, id)

    def tidied(self, kind, id):
        self._cleanup.callback(self.delete, kind, id)
        return id

    def change(self, kind, id, **fields):
        self.neutron('neutron', 'PUT', f'/v2.0/{kind}s/{id}', {kind: fields})

    def delete(self, kind, id):
        with contextlib.suppress(api.ApiError):
            self.neutron('neutron', 'DELETE', f'/v2.0/{kind}s/{id}')

    def new_network(self):
        network = self.create('network')
        subnet = self.create(
            'subnet', network_id=network, ip_version=4, cidr='10.77.0.0/24'
        )
        return network, subnet

    def port(self, host='node1', **fields):
        defaults = {
            'network_id': self.network,
            'device_owner': 'test:held',
            'binding:host_id': host,
        }
        return self.create('port', **defaults | fields)

    def show(self, port):
        return self.neutron('neutron', 'GET', f'/v2.0/ports/{port}')['port']

    def sql(self, statement, **values):
        with self.database.begin() as connection:
            result = connection.execute(sa.text(statement), values)
            return result.scalars().all() if result.returns_rows else None

    def blocks_in_neutron(self, port):
        return self.sql(
            'SELECT entity FROM provisioningblocks '
            'JOIN ports USING (standard_attr_id) WHERE id = :port',
            port=port,
        )

    def waits_for(self, port, entities):
        def open_blocks():
            return {b['entity'] for b in self.client.blocks(object_id=port)}

        wait_until(lambda: open_blocks() == entities, f'only {entities}')
        assert self.show(port)['status'] == 'DOWN'
        assert self.blocks_in_neutron(port) == ['doctor']

    def turns(self, port, status):
        wait_until(lambda: self.show(port)['status'] == status, status, 60)

    def report_all(self, port, host='node1'):
        self.rpc.dhcp_ready_on_ports([port])
        self.rpc.update_device_up(port, 'agent', host)
        self.rpc.provisioning_complete(port, 'port', 'switch')


@pytest.fixture(scope='module')
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp('provisioning')
    account = {'auth_type': 'password', **LOGIN}
    with (
        scratch_database(deploy.DATABASE_URL) as database_url,
        Forks(folder, database_url, settings.TRANSPORT_URL) as doctor,
        contextlib.ExitStack() as cleanup,
    ):
        site = Site(doctor, cleanup)
        doctor.configure(
            service_credentials=account,
            keystone_authtoken=account,
            provisioning={
                'ml2_driver': True,
                'ml2_timeout': 3,
                # So only the driver's prompts, and a restart, make it look.
                'sweep_interval': 86400,
                'stuck_port_after': 0,
                'dhcp_rule': True,
                'l2_rule': True,
            },
            **{'port_entity:switch': {'fail_port': True}},
        )
        with processes.configured(
            neutron=f"""
                [DEFAULT]
                rpc_workers = 1
                rpc_state_report_workers = 0
                [ml2]
                mechanism_drivers = lab,doctor
                [ml2_doctor]
                networks = {site.network},{site.scheduled.upper()}
                topic = {doctor.topic}
            """
        ):
            # With its pid file left, `lab reset` would start it again.
            cleanup.callback(processes.NEUTRON_RPC.pid_file.unlink, True)
            cleanup.callback(processes.NEUTRON_RPC.stop)
            processes.start([processes.NEUTRON_RPC])
            doctor.start(*SERVICES)
            site.rpc.register_agent('DHCP', 'dhcp1', networks=[site.network])
            for host in ('node1', 'node2'):
                site.rpc.register_agent('L2', host, vnic_types=['normal'])
            yield site


def test_a_port_is_down_until_three_processes_have_reported(site):
    doctor = site.doctor
    with (
        Agent(doctor, 'DHCP', host='dhcp2', networks=[site.network]) as dhcp,
        Agent(doctor, 'L2', host='node3') as l2,
        Agent(doctor, 'switch', login=LOGIN) as switch,
    ):
        wait_until(lambda: len(site.client.agents()) == 5, 'the agents')
        port = site.port('node3')
        site.waits_for(port, ALL_THREE)
        dhcp.finish(port)
        site.waits_for(port, {'L2', 'switch'})
        l2.finish(port)
        site.waits_for(port, {'switch'})
        switch.finish(port)
        site.turns(port, 'ACTIVE')
        assert site.blocks_in_neutron(port) == []

        begun = site.port('node3')
        dhcp.finish(begun)
        site.waits_for(begun, {'L2', 'switch'})
        doctor.kill(*SERVICES)
        l2.kill()
        unseen = site.port('node3')
        for port in (begun, unseen):
            l2.finish(port)
            switch.finish(port)
        dhcp.finish(unseen)
        doctor.start(*SERVICES)
        for port in (begun, unseen):
            site.waits_for(port, {'L2'})
        l2.start()
        for port in (begun, unseen):
            site.turns(port, 'ACTIVE')


def test_a_port_is_followed_from_its_creation_through_a_move(site):
    port = site.port(host='', device_owner='')
    site.rpc.dhcp_ready_on_ports([port])
    site.waits_for(port, {'binding'})

    site.change('port', port, **{'binding:host_id': 'node1'})
    site.waits_for(port, {'L2', 'switch'})
    (old,) = site.client.blocks(object_id=port, entity='switch')
    site.rpc.update_device_up(f'tap{port[:11]}', 'agent', 'node1')
    site.waits_for(port, {'switch'})

    site.change('port', port, **{'binding:host_id': 'node2'})
    site.rpc.update_device_up(port, 'agent', 'node1')
    late = site.rpc.provisioning_complete(
        port, 'port', 'switch', generation=old['generation']
    )
    assert late['outcome'] == 'stale'
    site.waits_for(port, {'L2', 'switch'})
    mac = site.show(port)['mac_address']
    site.rpc.update_device_list([mac.upper()], [], 'agent', 'node2')
    site.rpc.provisioning_complete(port, 'port', 'switch')
    site.turns(port, 'ACTIVE')

    site.change('port', port, name='renamed')
    assert not site.client.is_object_blocked(port, 'port')
    site.change('port', port, **{'binding:host_id': 'node1'})
    site.waits_for(port, ALL_THREE)
    site.delete('port', port)
    wait_until(lambda: not site.client.blocks(object_id=port), 'its end')
    gone = site.rpc.provisioning_complete(port, 'port', 'switch')
    assert gone['outcome'] == 'gone'


def test_a_live_migration_is_held_only_on_its_target(site):
    port = site.port(device_owner='compute:nova')
    site.report_all(port)
    site.turns(port, 'ACTIVE')

    site.change('port', port, **{'binding:profile': {'migrating_to': 'node2'}})
    site.turns(port, 'ACTIVE')
    path = f'/v2.0/ports/{port}/bindings'
    site.neutron('neutron', 'POST', path, {'binding': {'host': 'node2'}})
    site.neutron('neutron', 'PUT', f'{path}/node2/activate')

    site.waits_for(port, ALL_THREE)
    site.report_all(port, 'node2')
    site.turns(port, 'ACTIVE')


def test_dhcp_is_waited_for_where_neutron_schedules_an_agent_that_reports(
    site,
):
    port = site.port(network_id=site.scheduled)
    site.waits_for(port, {'L2', 'switch'})
    agent = str(uuid.uuid4())
    site.sql(
        'INSERT INTO agents (id, agent_type, `binary`, topic, host, '
        'admin_state_up, created_at, started_at, heartbeat_timestamp, '
        "configurations) VALUES (:agent, 'DHCP agent', 'dhcp', 'dhcp', "
        "'dhcp1', 1, NOW(), NOW(), NOW(), '{}')",
        agent=agent,
    )
    try:
        site.sql(
            'INSERT INTO networkdhcpagentbindings '
            '(network_id, dhcp_agent_id) VALUES (:network, :agent)',
            network=site.scheduled,
            agent=agent,
        )
        assert site.client.is_object_blocked(port, 'port', 'DHCP')

        (subnet,) = site.show(port)['fixed_ips']
        site.change('subnet', subnet['subnet_id'], enable_dhcp=False)
        assert not site.client.is_object_blocked(port, 'port', 'DHCP')
    finally:
        site.sql('DELETE FROM agents WHERE id = :agent', agent=agent)


def test_ports_made_in_bulk_and_bound_at_once_all_turn_active(site):
    new = {'network_id': site.network, 'device_owner': 'test:held'}
    reply = site.neutron(
        'neutron', 'POST', '/v2.0/ports', {'ports': [new] * 8}
    )
    ports = [site.tidied('port', port['id']) for port in reply['ports']]

    def bind_and_report(port):
        site.change('port', port, **{'binding:host_id': 'node1'})
        assert site.show(port)['status'] == 'DOWN'
        site.report_all(port)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(bind_and_report, ports))

    for port in ports:
        site.turns(port, 'ACTIVE')


def test_other_ports_are_unaffected(site):
    for port in (
        site.port(**on_switch('instant')),
        site.port(network_id=site.unheld),
        site.port(device_owner='network:router_interface'),
    ):
        site.turns(port, 'ACTIVE')
        assert site.blocks_in_neutron(port) == []
        assert not site.client.is_object_blocked(port, 'port')


def test_failures_show_in_both_places(site):
    unbindable = site.port(**on_switch('broken'))
    (block,) = wait_until(
        lambda: site.client.blocks(object_id=unbindable, state='failed')
    )
    assert block['detail'] == 'Neutron cannot bind it on node1'

    port = site.port()
    site.rpc.provisioning_failed(port, 'port', 'switch', detail='no VLAN')
    site.turns(port, 'ERROR')
    site.report_all(port)
    site.turns(port, 'ACTIVE')


def test_a_port_that_is_bound_again_while_doctor_is_down_starts_afresh(site):
    port = site.port()
    site.rpc.dhcp_ready_on_ports([port])
    site.rpc.update_device_up(port, 'agent', 'node1')
    site.waits_for(port, {'switch'})
    site.doctor.kill('provisioning')
    for host in ('', 'node1'):
        site.change('port', port, **{'binding:host_id': host})

    site.doctor.start('provisioning')

    site.waits_for(port, {'L2', 'switch'})
    site.report_all(port)
    site.turns(port, 'ACTIVE')


def test_lost_messages_and_a_restart_of_neutron_lose_no_port(site):
    finished = site.port()
    site.waits_for(finished, ALL_THREE)
    site.doctor.kill('provisioning')  # only that releases ports
    for entity in ALL_THREE:
        site.client.provisioning_complete(finished, 'port', entity)
    processes.NEUTRON_RPC.stop()
    unseen = site.port()
    delete_queues(settings.TRANSPORT_URL, site.doctor.topic)  # and its prompt

    site.doctor.configure(provisioning={'sweep_interval': 0.5})
    site.doctor.start('provisioning')
    assert site.show(finished)['status'] == 'DOWN'
    processes.start([processes.NEUTRON_RPC])

    site.turns(finished, 'ACTIVE')
    site.waits_for(unseen, ALL_THREE)


def test_release_all_needs_no_doctor(site):
    port = site.port()
    site.waits_for(port, ALL_THREE)
    site.doctor.kill('provisioning')
    command = ['doctor-neutron-release-all', *processes.NEUTRON_CONFIG]

    assert port in processes.run(*command, '--dry-run').split()
    assert site.show(port)['status'] == 'DOWN'
    assert port in processes.run(*command).split()

    assert site.show(port)['status'] == 'ACTIVE'
    site.doctor.start('provisioning')
    wait_until(lambda: not site.client.blocks(), 'Doctor to let go too')
