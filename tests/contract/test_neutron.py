import uuid

import pytest

from doctor.drivers.errors import RefusedError
from doctor.drivers.neutron import Neutron
from doctor.drivers.neutron.topology import NeutronTopology
from tests.contract.clouds import connect


@pytest.fixture(scope='module')
def neutron(cloud):
    return connect(NeutronTopology, cloud.credentials('doctor'))


@pytest.fixture
def port(cloud, neutron, server_id):
    ports = neutron.list_ports(cloud.host)
    (port,) = (port for port in ports if port.device_id == server_id)
    return port


@pytest.fixture
def loose_port_id(cloud):
    port_id = cloud.create_port('loose')
    yield port_id
    cloud.delete_port(port_id)


def test_a_binding_is_read_as_it_goes(cloud, neutron, loose_port_id):
    def binding():
        port = neutron.ports_by_id([loose_port_id])[loose_port_id]
        assert port in neutron.ports_with_status('ERROR', port.status)
        assert port not in neutron.ports_with_status('ERROR', 'BUILD')
        assert (port.name, port.vnic_type) == ('loose', 'baremetal')
        assert port.admin_state_up
        assert port.mac_address.startswith('fa:16:')
        return port.host, port.vif_type, port.status

    assert binding() == ('', 'unbound', 'DOWN')
    cloud.bind_port(loose_port_id, 'node1', works=False)
    assert binding() == ('node1', 'binding_failed', 'DOWN')
    cloud.bind_port(loose_port_id, 'node2')
    assert binding() == ('node2', 'ovs', 'ACTIVE')


def test_only_ports_that_are_asked_for_and_exist_are_found(
    neutron, loose_port_id
):
    more_than_one_url_holds = [str(uuid.uuid4()) for _ in range(300)]

    found = neutron.ports_by_id([*more_than_one_url_holds, loose_port_id])

    assert list(found) == [loose_port_id]
    assert neutron.ports_by_id([]) == {}
    assert neutron.ports_with_status() == []


def test_the_data_plane_extension_is_found(neutron):
    assert neutron.has_data_plane_status()


def test_a_port_is_listed_under_its_own_host_only(cloud, neutron, port):
    assert port.project_id == cloud.project_id('tenant-a')
    assert port.device_owner == 'compute:nova'
    assert port.data_plane_status is None
    assert port not in neutron.list_ports('compute1')
    assert neutron.list_ports('compute') == []


def test_a_port_can_be_marked_down_and_active(cloud, neutron, port):
    for status in ('DOWN', 'ACTIVE'):
        marked = neutron.set_data_plane_status(port.id, status)

        assert (marked.id, marked.data_plane_status) == (port.id, status)
        assert marked in neutron.list_ports(cloud.host)


def test_marking_an_unknown_port_is_refused(neutron):
    with pytest.raises(RefusedError, match='could not be found') as refusal:
        neutron.set_data_plane_status(str(uuid.uuid4()), 'DOWN')

    assert refusal.value.status == 404


def test_tenants_may_not_mark_ports(cloud, port):
    for tenant, status in (('tenant-a', 403), ('tenant-b', 404)):
        neutron = connect(Neutron, cloud.credentials(tenant))

        with pytest.raises(RefusedError) as refusal:
            neutron.set_data_plane_status(port.id, 'DOWN')

        assert refusal.value.status == status


def test_a_mark_needs_the_revision_that_it_names(neutron, loose_port_id):
    (port,) = neutron.ports_by_id([loose_port_id]).values()

    marked = neutron.set_data_plane_status(port.id, 'DOWN', port.revision)

    assert marked.revision > port.revision
    assert (marked.status, marked.admin_state_up) == (port.status, True)
    for stale in (port.revision, 0):
        with pytest.raises(RefusedError) as refusal:
            neutron.set_data_plane_status(port.id, 'ACTIVE', stale)
        assert refusal.value.status == 412
    assert marked in neutron.all_ports()
    # Which is why an operator's DOWN cannot stop a restore that is under way.
    assert neutron.set_data_plane_status(port.id, 'DOWN') == marked


def test_a_ports_own_nic_is_read_from_its_profile(
    cloud, neutron, loose_port_id
):
    profile = {'physical_network': 'Fast', 'pf_mac_address': '52:54:00:AB:0:1'}
    cloud.set_profile(loose_port_id, profile)

    (port,) = neutron.ports_by_id([loose_port_id]).values()

    assert (port.path, port.nic_mac) == ('fast', '525400ab01')


@pytest.mark.parametrize(
    ('physnets', 'paths'),
    [
        (['Left'], ('left',)),
        ([None], ('overlay',)),
        (['right', None, 'left'], ('right', 'overlay', 'left')),
    ],
)
def test_a_networks_segments_are_read_in_order(
    cloud, neutron, physnets, paths
):
    with cloud.network(*physnets) as id:
        (network,) = neutron.networks([id, str(uuid.uuid4())])

        assert (network.id, network.paths) == (id, paths)
        assert network in neutron.networks()
        assert neutron.networks([]) == []


def test_a_host_without_agents_has_no_uplinks(cloud, neutron):
    assert neutron.uplinks(cloud.host) == {}
