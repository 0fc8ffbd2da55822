"""Real Ironic waits, through Doctor, for real Neutron.

Doctor's timer is off here. So a wait that has once seen wrong ports can end
well only if Neutron's notifier delivers an event.
"""

import contextlib
import functools
from concurrent.futures import ThreadPoolExecutor

import pytest
from keystoneauth1.identity.generic import Password
from keystoneauth1.session import Session

from doctor.client import Client
from tests.contract.clouds import LabCloud
from tests.lab.labtool import api, deploy, processes, settings
from tests.support.forks import Forks
from tests.support.ironic import Machine
from tests.support.nodes import SERVICES
from tests.support.servers import scratch_database
from tests.support.waiting import wait_until

pytestmark = pytest.mark.openstack


@pytest.fixture(scope='module')
def doctor(tmp_path_factory):
    folder = tmp_path_factory.mktemp('baremetal')
    account = {'auth_type': 'password', **LabCloud().credentials('doctor')}
    with (
        scratch_database(deploy.DATABASE_URL) as database_url,
        Forks(folder, database_url, settings.TRANSPORT_URL) as doctor,
    ):
        doctor.configure(
            service_credentials=account,
            keystone_authtoken=account,
            baremetal={'poll_interval': 86400},
        )
        doctor.start(*SERVICES)
        with processes.configured(
            neutron=f"""
                [DEFAULT]
                send_events_interval = 1
                [ironic]
                enable_notifications = true
                auth_type = http_basic
                username = neutron
                password = {doctor.add_monitor('neutron')}
                endpoint_override = {doctor.monitor}/baremetal
                connect_retries = 2
            """,
            ironic=f"""
                [doctor]
                endpoint_override = {doctor.api}
                [neutron]
                add_all_ports = true
                [redfish]
                verify_ca = /no/such/authority
            """,
        ):
            yield doctor


@pytest.fixture
def enroll(doctor):
    login = Session(Password(**LabCloud().credentials('admin')))
    with contextlib.ExitStack() as cleanup:
        client = Client(login, api_url=doctor.api)
        yield functools.partial(Machine, client, cleanup)


def test_cleaning_deploy_and_tear_down_wait_for_the_switch(doctor, enroll):
    machine = enroll('slow', automated_clean=True)
    machine.add_bond()
    machine.add_port(local_link_connection={})  # not cabled, so never used
    finish = machine.let_switch_finish

    machine.request('provide')
    (wipe,) = machine.pauses('cleaning', 'clean wait', 'add_cleaning_network')
    finish(wipe)
    machine.settles('available')

    tenant = {machine.attach(), machine.attach()}
    machine.request('active')
    deploying = functools.partial(machine.pauses, 'deploying', 'deploy wait')
    (boot,) = deploying('add_provisioning_network')
    finish(boot)
    first, second = deploying('configure_tenant_networks')
    machine.hears('network.bind_port', wipe, boot)
    machine.hears('network.delete_port', wipe, boot)
    doctor.kill(*SERVICES)
    doctor.start(*SERVICES)
    finish(first)
    wait_until(lambda: deploying('configure_tenant_networks') == [second])
    finish(second)
    assert machine.settles('active')['power_state'] == 'power on'
    assert {first, second} == tenant

    machine.set('/automated_clean', False)
    machine.request('deleted')
    held = machine.pauses(
        'deleting', 'delete wait', 'unconfigure_tenant_networks'
    )
    assert set(held) == tenant
    for vif in tenant:
        finish(vif)
    machine.settles('available')

    assert machine.waits() == [
        ('add_cleaning_network', 'done'),
        ('remove_cleaning_network', 'done'),
        ('unconfigure_tenant_networks', 'done'),
        ('add_provisioning_network', 'done'),
        ('remove_provisioning_network', 'done'),
        ('configure_tenant_networks', 'done'),
        ('unconfigure_tenant_networks', 'done'),
    ]
    ports = machine.in_doctor()['ports']
    assert {(p['kind'], p['network_status']) for p in ports} == {
        ('port', 'DOWN'),
        ('portgroup', 'DOWN'),
        ('port', 'DELETED'),  # the bond's member, which only ramdisks use
        ('port', None),
    }


def test_a_failed_binding_fails_the_node_long_before_its_timeout(enroll):
    machine = enroll('broken')
    machine.goes('provide', 'available')
    machine.attach()

    node = machine.goes('active', 'deploy failed')

    assert 'failed to bind' in node['last_error']
    assert node['power_state'] == 'power off'
    assert machine.in_doctor()['state'] == 'deploy failed'


def test_a_second_tear_down_still_waits_for_the_first_ones_ports(enroll):
    machine = enroll('sound')
    machine.goes('provide', 'available')
    machine.attach()
    machine.goes('active', 'active')
    # A running node waits for a new VIF too.
    machine.switch = 'slow'
    machine.add_port()
    with ThreadPoolExecutor() as pool:
        attaching = pool.submit(machine.attach, vif := machine.new_vif())
        wait_until(lambda: f'{vif} is DOWN' in machine.in_doctor()['reason'])
        assert not attaching.done()
        machine.let_switch_finish(vif)
        attaching.result()
    machine.set('/driver_info/doctor_wait_timeout', 2)

    failed = machine.goes('deleted', 'error')
    assert f'port {vif} is still ACTIVE' in failed['last_error']
    assert machine.ironic('GET', '/vifs') == {'vifs': []}

    machine.set('/driver_info/doctor_wait_timeout', 60)
    machine.request('deleted')
    assert machine.pauses(
        'deleting', 'delete wait', 'unconfigure_tenant_networks'
    ) == [vif]
    machine.let_switch_finish(vif)
    node = machine.settles('available')
    assert 'doctor_leaving_vifs' not in node['driver_internal_info']


def test_without_doctor_a_node_is_unplugged_but_not_handed_on(doctor, enroll):
    machine = enroll(
        'sound',
        network_interface='doctor-flat',
        driver_info={'doctor_wait_for_flat_binding': 'True'},
    )
    machine.goes('provide', 'available')
    vif = machine.attach()
    machine.goes('active', 'active')
    assert machine.in_doctor()['waits'][-1]['reason'] == (
        f'configure_tenant_networks: port {vif} is ACTIVE'
    )
    machine.set('/driver_info/doctor_wait_timeout', 1)

    doctor.kill('api')
    try:
        failed = machine.goes('deleted', 'error')
    finally:
        doctor.start('api')

    assert 'Doctor is out of reach' in failed['last_error']
    assert machine.vif(vif)['binding:host_id'] == ''
    machine.set('/driver_info/doctor_wait_timeout', 60)
    machine.goes('deleted', 'available')


def test_a_port_that_could_not_be_unbound_is_unbound_later(enroll):
    machine = enroll('sound')
    machine.goes('provide', 'available')
    vif = machine.attach()
    machine.goes('active', 'active')

    (neutron := processes.ALL['neutron']).stop()
    try:
        machine.goes('deleted', 'error')
    finally:
        processes.start([neutron])

    assert machine.ironic('GET', '/vifs') == {'vifs': []}
    assert machine.vif(vif)['status'] == 'ACTIVE'
    machine.goes('deleted', 'available')
    assert machine.vif(vif)['status'] == 'DOWN'


def test_servicing_waits_too_and_for_a_vif_detached_before(enroll):
    machine = enroll('sound')
    machine.add_port()
    machine.goes('provide', 'available')
    kept, detached = machine.attach(), machine.attach()
    machine.goes('active', 'active')
    deployment = len(machine.waits())
    machine.ironic('DELETE', f'/vifs/{detached}')

    step = {'interface': 'deploy', 'step': 'tend'}
    machine.goes('service', 'active', service_steps=[step])

    assert machine.waits()[deployment:] == [
        ('unconfigure_tenant_networks', 'done'),
        ('add_provisioning_network', 'done'),
        ('remove_provisioning_network', 'done'),
        ('configure_tenant_networks', 'done'),
    ]
    leaving, *_, joining = machine.in_doctor()['waits'][deployment:]
    assert set(leaving['vifs']) == {kept, detached}
    assert set(joining['vifs']) == {kept}


def test_a_flat_network_needs_a_binding_only_if_told_so(enroll):
    machine = enroll(
        'broken', network_interface='doctor-flat', automated_clean=True
    )
    machine.goes('provide', 'available')
    machine.goes('manage', 'manageable')
    machine.set('/driver_info/doctor_wait_for_flat_binding', True)

    node = machine.goes('provide', 'clean failed')

    assert 'failed to bind' in node['last_error']
    in_doctor = machine.in_doctor()
    assert machine.waits()[-1] == ('remove_cleaning_network', 'done')
    assert in_doctor['state'] == 'clean failed'
    assert 'failed to bind' in in_doctor['reason']


def test_a_port_that_cannot_boot_does_not_end_the_wait(enroll):
    machine = enroll('broken', automated_clean=True)
    machine.switch = 'sound'
    machine.add_port(pxe_enabled=False)

    node = machine.goes('provide', 'clean failed')

    assert 'failed to bind' in node['last_error']
    joining, leaving = machine.in_doctor()['waits']
    assert (len(joining['vifs']), len(leaving['vifs'])) == (1, 2)


def test_a_cleaning_port_that_a_dead_conductor_left_is_removed(enroll):
    machine = enroll('slow', automated_clean=True)
    machine.request('provide')
    (wipe,) = machine.pauses('cleaning', 'clean wait', 'add_cleaning_network')
    processes.IRONIC.stop()
    processes.start([processes.IRONIC])
    machine.let_switch_finish(wipe)
    machine.settles('clean failed')
    machine.ironic('DELETE', '/maintenance')
    machine.set('/automated_clean', False)
    machine.goes('manage', 'manageable')
    machine.goes('provide', 'available')
    machine.attach()
    assert machine.vif(wipe)['status'] == 'ACTIVE'
    machine.set('/driver_info/doctor_wait_timeout', 3)

    machine.request('active')

    machine.pauses('deploying', 'deploy wait', 'add_provisioning_network')
    with pytest.raises(api.ApiError, match='404'):
        machine.vif(wipe)


def test_a_cleaning_port_that_was_never_recorded_is_removed_too(enroll):
    # Ironic then polls a new port by itself, and records it only afterwards.
    polling = {'fail_on_binding_failure': True}
    machine = enroll('slow', automated_clean=True, driver_info=polling)
    machine.request('provide')
    (wipe,) = wait_until(machine.bound_vifs, 'the cleaning port', timeout=60)
    processes.IRONIC.stop()
    processes.start([processes.IRONIC])
    machine.let_switch_finish(wipe)
    machine.settles('clean failed')
    (port,) = machine.ironic('GET', '/ports/detail')['ports']
    assert port['internal_info'] == {}
    machine.ironic('DELETE', '/maintenance')
    machine.set('/automated_clean', False)
    machine.set('/driver_info', {})
    machine.goes('manage', 'manageable')
    machine.goes('provide', 'available')
    tenant = machine.new_vif(device_owner='baremetal:none')  # a look-alike
    machine.attach(tenant)
    assert machine.vif(wipe)['status'] == 'ACTIVE'

    machine.request('active')

    deploying = functools.partial(machine.pauses, 'deploying', 'deploy wait')
    for handler in ('add_provisioning_network', 'configure_tenant_networks'):
        (vif,) = deploying(handler)
        machine.let_switch_finish(vif)
    machine.settles('active')
    assert machine.bound_vifs() == [tenant]
    machine.add_port()
    with ThreadPoolExecutor() as pool:
        attaching = pool.submit(machine.attach, second := machine.new_vif())
        wait_until(lambda: second in machine.in_doctor()['reason'])
        machine.let_switch_finish(second)
        attaching.result()
    assert set(machine.bound_vifs()) == {tenant, second}


@pytest.mark.usefixtures('doctor')
def test_real_hardware_types_take_the_interfaces():
    ironic = functools.partial(api.Client(), 'ironic')

    def validated(driver, interface, **driver_info):
        fields = {'network_interface': interface, 'driver_info': driver_info}
        node = ironic('POST', '/v1/nodes', {'driver': driver, **fields})
        path = f'/v1/nodes/{node["uuid"]}'
        try:
            return ironic('GET', f'{path}/validate')
        finally:
            ironic('DELETE', path)

    ipmi = validated('doctor-ipmi', 'doctor-flat', ipmi_address='127.0.0.1')
    redfish = validated(
        'doctor-redfish',
        'doctor-neutron',
        redfish_address='https://127.0.0.1',
        doctor_wait_timeout='soon',
    )

    assert ipmi['network']['result']
    assert ipmi['power']['result']
    assert 'driver_info/doctor_wait_timeout' in redfish['network']['reason']
    # So [redfish] verify_ca holds for this type too.
    assert '/no/such/authority' in str(redfish['power'])
    with pytest.raises(api.ApiError, match='not supported by hardware type'):
        validated('ipmi', 'doctor-neutron')
