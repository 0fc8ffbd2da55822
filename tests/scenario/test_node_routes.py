"""What the doors answer to Neutron's events and to Ironic's requests."""

import logging
import uuid

import openstack
import pytest
import requests
from keystoneauth1.http_basic import HTTPBasicAuth
from keystoneauth1.session import Session

from doctor.client import Client, ClientError
from doctor.provisioning.baremetal.door import MAX_EVENTS
from doctor.provisioning.baremetal.intake import EVENTS_KEPT
from tests.support.deployment import Threads
from tests.support.nodes import SERVICES, Node, new_id
from tests.support.waiting import wait_until
from tests.support.world import World

OWN, COMMON = 'X-OpenStack-Ironic-API-Version', 'OpenStack-API-Version'
BIND = {'event': 'network.bind_port'}
STRANGER = BIND | {'mac_address': '00:00:5e:00:53:01'}


@pytest.fixture(scope='module')
def world(tmp_path_factory):
    folder = tmp_path_factory.mktemp('nodes')
    doctor = Threads(
        folder, f'sqlite:///{folder}/db', f'doctor-local:///{uuid.uuid4()}'
    )
    with World(doctor, hosts=1, servers_per_host=0) as world:
        doctor.start(*SERVICES)
        yield world


@pytest.fixture
def node(world):
    return Node(world).describe()


@pytest.fixture
def post(world):
    def post(*events, body=None, token=world.token, version=None):
        headers = {OWN: '1.54'} if version is None else version
        return requests.post(
            f'{world.doctor.monitor}/baremetal/v1/events',
            json={'events': events} if body is None else body,
            headers=headers | {'X-Auth-Token': token},
            timeout=30,
        )

    return post


def refusal(response):
    return response.status_code, response.json()['errors'][0]['detail']


@pytest.mark.filterwarnings('ignore:Support for InfluxDB')
@pytest.mark.parametrize('path', ['/baremetal', '/baremetal/v1/'])
def test_the_sdk_of_neutrons_notifier_finds_its_way(world, node, path):
    url = world.doctor.monitor + path
    login = HTTPBasicAuth(username='neutron', password=world.token)
    ironic = openstack.connection.Connection(
        session=Session(login), baremetal_endpoint_override=url
    ).baremetal
    event = node.event('bind_port', new_id(), 'ACTIVE')

    response = ironic.post(
        '/events', json={'events': [event]}, microversion='1.54'
    )

    assert requests.get(url, timeout=30).status_code == 200
    assert response.status_code == 200
    assert [heard['event'] for heard in node.show()['events']] == [event]


def test_a_sender_must_be_known_and_allowed(world, post):
    limited = world.doctor.add_monitor('rack1', hosts=['compute1'])
    tokens = {
        '': 401,
        'doctor_wrong': 401,
        'wrong': 401,
        world.login('tenant-a').get_token(): 403,
        limited: 403,
        world.login('doctor').get_token(): 200,
        world.token: 200,
    }
    assert {t: post(BIND, token=t).status_code for t in tokens} == tokens


@pytest.mark.parametrize(
    ('version', 'status'),
    [
        ({}, 404),
        ({OWN: '1.53'}, 404),
        ({OWN: '1.9'}, 404),
        ({COMMON: 'compute 2.90'}, 404),
        ({COMMON: 'baremetal 1.53'}, 404),
        ({OWN: 'new'}, 400),
        ({OWN: '1.100'}, 200),
        ({OWN: 'Latest'}, 200),
        ({COMMON: 'compute 2.1, Baremetal 1.54'}, 200),
    ],
)
def test_events_need_their_microversion(post, version, status):
    assert post(BIND, version=version).status_code == status


@pytest.mark.parametrize(
    ('events', 'status', 'detail'),
    [
        ([{'event': 'power.off'}], 400, 'no handler knows power.off'),
        ([{'event': 'bind_port'}], 400, 'is not <interface>.<name>'),
        ([{'status': 'ACTIVE'}], 400, 'event: Field required'),
        ([BIND | {'mac_address': '52:54:00'}], 400, 'is not a MAC address'),
        ([BIND | {'note': 'x' * 5000}], 400, 'larger than 4096 bytes'),
        ([], 400, 'at least one event'),
        ([BIND] * (MAX_EVENTS + 1), 413, 'up to 1000 events'),
        ([STRANGER], 404, 'no node has the MAC address 00:00:5e:00:53:01'),
        ([{'event': 'power.off'}, STRANGER], 404, 'no node has the MAC'),
    ],
)
def test_a_useless_batch_is_refused(post, events, status, detail):
    found_status, found_detail = refusal(post(*events))

    assert found_status == status
    assert detail in found_detail


@pytest.mark.parametrize('body', [[BIND], BIND, {'events': BIND}, 'events'])
def test_a_body_of_another_shape_is_refused(post, body):
    assert refusal(post(body=body))[0] == 400


def test_odd_events_are_logged_and_lose_nothing(post, node, caplog):
    caplog.set_level(logging.INFO, 'doctor')
    vif = node.new_vif()
    node.start('configure_tenant_networks', vif)
    good = node.event('bind_port', vif, 'ACTIVE')
    batch = [
        ('unknown_event', {'event': 'power.off'}),
        ('malformed', None),
        ('malformed', good | {'port_id': 7}),
        ('malformed', good | {'binding:host_id': '\0'}),
        ('malformed', good | {'note': '\ud800'}),
        ('unknown_node', STRANGER),
        ('unexpected', BIND),
        ('unexpected', node.event('delete_port', vif, 'DELETED')),
        ('handled', good | {'binding:host_id': 'card1', 'note': '\0'}),
        ('handled', good | {'event': ' Network.Bind_Port', 'port_id': ''}),
    ]

    response = post(*(event for _, event in batch))

    outcomes = [receipt['outcome'] for receipt in response.json()['events']]
    assert outcomes == [outcome for outcome, _ in batch]
    assert len(node.show()['events']) == 3
    assert 'Ignored 8 of 10 events from watch' in caplog.text


def test_a_mac_is_found_in_any_spelling_and_follows_its_card(world):
    Node(world, '0a:54:00:ab:cd:ef').describe()
    owner = Node(world, '0A-54-00-AB-CD-EF').describe()
    spellings = [
        '0a:54:00:ab:cd:ef',
        ' 0A:54:00:AB:CD:EF ',
        'a:54:0:ab:cd:ef',
        '0a54.00ab.cdef',
        '0A5400ABCDEF',
    ]

    receipts = Client.for_monitor(
        world.doctor.monitor, world.token
    ).send_events([BIND | {'mac_address': mac} for mac in spellings])

    assert [receipt['node_id'] for receipt in receipts] == [owner.id] * 5


def test_a_port_is_known_after_ironic_took_the_nodes_mac_from_it(world, node):
    vif = node.new_vif(status='ACTIVE')
    node.start('configure_tenant_networks', vif)
    node.reaches('deploying')
    world.cloud.delete_port(vif)

    (receipt,) = node.client.send_events(
        [STRANGER | {'event': 'network.delete_port', 'port_id': vif.upper()}]
    )

    assert (receipt['outcome'], receipt['node_id']) == ('unexpected', node.id)
    wait_until(lambda: node.statuses()['port'] == 'DELETED')
    assert node.show()['state'] == 'deploying'


def test_a_flapping_port_leaves_only_its_latest_events(node):
    flap = node.event('bind_port', new_id(), 'ACTIVE')
    node.client.send_events([flap | {'n': n} for n in range(MAX_EVENTS)])

    kept = [heard['event']['n'] for heard in node.show()['events']]
    assert kept == list(range(MAX_EVENTS - EVENTS_KEPT, MAX_EVENTS))


@pytest.mark.parametrize(
    ('change', 'detail'),
    [
        ({'waiting_for': ['coffee']}, "'coffee' is not one of add_cleaning"),
        ({'waiting_for': []}, 'waiting_for'),
        ({'waiting_for': ['add_cleaning_network']}, 'VIF on the cleaning'),
        ({'ports': []}, 'needs a VIF on the tenant network'),
        ({'ports': [{'id': 'eth0'}]}, "'eth0' is not a UUID"),
        ({'ports': [{'id': new_id()}] * 2}, 'an id is given twice'),
        ({'ports': [{'id': new_id()}] * 257}, 'at most 256'),
        ({'operation': 'paint'}, 'operation'),
        ({'timeout': 0}, 'timeout'),
    ],
)
def test_a_bad_wait_is_refused_and_leaves_nothing(world, node, change, detail):
    path = f'/v1/provisioning/nodes/{node.id}/waits/{new_id()}'
    body = {
        'operation': 'Deploy',
        'waiting_for': ['Configure_Tenant_Networks'],
        'ports': node.ports('tenant', new_id()),
    }

    status, found = refusal(
        world.call('admin', 'PUT', path, json=body | change)
    )

    assert status == 400
    assert detail in found
    assert node.show()['state'] == 'enrolled'
    assert world.call('admin', 'GET', path).status_code == 404
    assert world.call('admin', 'PUT', path, json=body).status_code == 200


def test_tenants_neither_see_nodes_nor_start_waits(world, node):
    wait = node.start('configure_tenant_networks', node.new_vif())
    node.client = tenant = world.client('tenant-a')
    for call in (
        tenant.nodes,
        node.show,
        node.describe,
        lambda: tenant.node_wait(node.id, wait['id']),
        lambda: node.start('configure_tenant_networks', new_id()),
    ):
        with pytest.raises(ClientError, match='policy does not allow'):
            call()


def test_nodes_are_listed_by_state_and_in_pages(world, node):
    waiting = Node(world)
    waiting.start('configure_tenant_networks', waiting.new_vif())
    first, second = world.operator.nodes(limit=2)

    def ids(**filters):
        return {each['id'] for each in world.operator.nodes(**filters)}

    assert waiting.id in ids(waiting=True) & ids(state='deploy wait')
    assert node.id in ids(waiting=False) - ids(waiting=True)
    path = f'/v1/provisioning/nodes?limit=1&marker={first["id"]}'
    (paged,) = world.call('admin', 'GET', path).json()['nodes']
    assert paged['id'] == second['id']
    with pytest.raises(ClientError, match="described no node 'nobody'"):
        world.operator.node('nobody')
