"""Nodes wait for their ports, and go on or fail for a recorded reason."""

import json
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
import sqlalchemy as sa
import yaml
from oslo_config import cfg

from doctor.client import ClientError
from doctor.provisioning.baremetal import registry, tables
from tests.support.deployment import BIN
from tests.support.nodes import SERVICES, Node, new_id
from tests.support.servers import DATABASES, free_port
from tests.support.waiting import wait_until

NEVER = 86400


@pytest.fixture
def start(make_world):
    def start(database='sqlite', services=SERVICES, **options):
        world = make_world(database, hosts=1, servers_per_host=0)
        world.doctor.configure(baremetal={'poll_interval': 0.05} | options)
        # Batches queue for the same nodes, and a busy machine makes that long.
        world.doctor.configure(database={'timeout': 60})
        world.doctor.start(*services)
        return world

    return start


@pytest.mark.parametrize('database', DATABASES)
def test_events_alone_carry_a_node_through_its_life(start, database):
    world = start(database, poll_interval=NEVER)
    node = Node(world)
    boot, wipe = node.new_vif(), node.new_vif()
    tenant = node.new_vif(), node.new_vif(mac_address='fa:16:3e:00:00:01')
    life = [
        ('deploying', 'add_provisioning_network', [boot], 'ACTIVE'),
        ('deploying', 'remove_provisioning_network', [boot], 'DELETED'),
        ('deploying', 'configure_tenant_networks', tenant, 'ACTIVE'),
        ('deleting', 'unconfigure_tenant_networks', tenant, 'DOWN'),
        ('cleaning', 'add_cleaning_network', [wipe], 'ACTIVE'),
        ('cleaning', 'remove_cleaning_network', [wipe], 'DELETED'),
    ]
    operations = {'deploying': 'deploy', 'deleting': 'delete'}
    names = {'ACTIVE': 'bind', 'DOWN': 'unbind', 'DELETED': 'delete'}

    for state, handler, vifs, status in life:
        operation = operations.get(state, 'clean')
        node.start(handler, *vifs, operation=operation)
        for vif in vifs:
            paused = node.reaches(
                f'{operation} wait', f'{handler}: port {vif}'
            )
            assert paused['waiting_for'] == [handler]
            if status == 'DELETED':
                world.cloud.delete_port(vif)
            else:
                world.cloud.change_port(vif, status=status)
            event = node.event(f'{names[status]}_port', vif, status)
            (receipt,) = world.operator.send_events([event])
            assert receipt['outcome'] == 'handled'
        assert node.reaches(state)['waiting_for'] == []
        assert node.statuses()['port'] == status

    assert node.statuses()['portgroup'] == 'DOWN'
    assert [(w['handlers'], w['outcome']) for w in node.show()['waits']] == [
        ([handler], 'done') for _, handler, _, _ in life
    ]


def test_an_event_before_its_wait_is_not_missed(start):
    node = Node(start(poll_interval=NEVER)).describe()
    vif = node.new_vif(status='ACTIVE')

    (early,) = node.client.send_events(
        [node.event('bind_port', vif, 'ACTIVE')]
    )
    node.start('configure_tenant_networks', vif)

    assert early['outcome'] == 'unexpected'
    node.reaches('deploying', 'is ACTIVE')


def test_neutron_is_believed_over_late_and_repeated_events(start):
    world = start(poll_interval=NEVER)
    node = Node(world)
    earlier, tenant = node.new_vif(status='ACTIVE'), node.new_vif()
    node.start('configure_tenant_networks', tenant)
    node.reaches('deploy wait', 'is DOWN')
    world.cloud.change_port(tenant, status='BUILD')

    receipts = world.operator.send_events(
        [
            node.event('bind_port', earlier, 'ACTIVE'),
            node.event('bind_port', tenant, 'ERROR'),
            *[node.event('bind_port', tenant, 'ACTIVE')] * 2,
        ]
    )

    assert [r['outcome'] for r in receipts] == ['unexpected', *['handled'] * 3]
    node.reaches('deploy wait', 'is BUILD')
    assert node.statuses()['port'] == 'BUILD'


def test_a_node_fails_without_any_event(start):
    world = start()
    unbindable, broken, slow = Node(world), Node(world), Node(world)
    first, second = unbindable.new_vif(), broken.new_vif(status='ACTIVE')
    unbindable.start('add_cleaning_network', first, operation='clean')
    broken.start('unconfigure_tenant_networks', second, operation='delete')
    slow.start('configure_tenant_networks', slow.new_vif(), timeout=0.2)
    unbindable.reaches('clean wait', 'is DOWN')
    broken.reaches('delete wait', 'is still ACTIVE')

    world.cloud.change_port(first, vif_type='binding_failed')
    world.cloud.change_port(second, status='ERROR')

    unbindable.reaches('clean failed', f'port {first} failed to bind')
    broken.reaches('delete failed', f'port {second} is in ERROR')
    slow.reaches('deploy failed', 'timed out after 0.2 s')


def test_a_deadline_does_not_wait_for_the_timer(start):
    node = Node(start(poll_interval=NEVER, wait_timeout=1))
    node.start('configure_tenant_networks', node.new_vif())

    assert node.reaches('deploy failed', 'after 1 s')['waiting_for'] == []


def test_a_wait_outlives_doctor_and_an_outage_of_neutron(idle):
    doctor, node = idle.doctor, Node(idle)
    closed = f'http://127.0.0.1:{free_port()}'
    doctor.configure(
        baremetal={'poll_interval': 0.05},
        neutron={'endpoint_override': closed},
    )
    doctor.start(*SERVICES)
    vif = node.new_vif()
    node.start('remove_provisioning_network', vif)
    node.reaches('deploy wait', 'Neutron is out of reach')

    doctor.stop(*SERVICES)
    del doctor.settings['neutron']
    doctor.start(*SERVICES)

    node.reaches('deploy wait', 'still exists')
    idle.cloud.delete_port(vif)
    node.reaches('deploying', 'is deleted')


def test_a_wait_is_started_once_and_replaced_by_the_next(start):
    node = Node(start())
    vif, id = node.new_vif(), new_id()
    first = node.start('add_provisioning_network', vif, id=id)

    repeat = node.start('add_provisioning_network', vif, id=id.upper())
    with pytest.raises(ClientError) as other_use:
        node.start('add_provisioning_network', node.new_vif(), id=id)
    node.start('remove_provisioning_network', vif, operation='delete')
    late = node.start('add_provisioning_network', vif, id=id)

    assert repeat['deadline'] == first['deadline']
    assert other_use.value.status == 409
    assert late['outcome'] == 'failed'
    assert late['reason'].startswith('replaced by wait')
    assert len(node.reaches('delete wait')['waits']) == 2


@pytest.mark.parametrize('database', DATABASES[1:])
def test_replicas_agree_and_take_over(start, database):
    world = start(database, poll_interval=NEVER)
    nodes = [Node(world) for _ in range(6)]
    vifs = {node: node.new_vif() for node in nodes}
    events = [node.event('bind_port', vifs[node], 'ACTIVE') for node in nodes]

    def begin(node):
        return node.start('configure_tenant_networks', vifs[node], id=node.id)

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(begin, [node for node in nodes for _ in range(3)]))
        for node in nodes:
            node.reaches('deploy wait', 'is DOWN')
        world.doctor.start('provisioning.2', 'provisioning.3')
        world.doctor.stop('provisioning')
        for vif in vifs.values():
            world.cloud.change_port(vif, status='ACTIVE')
        list(pool.map(world.operator.send_events, [events, events[::-1]] * 3))

    for node in nodes:
        shown = node.reaches('deploying')
        assert [wait['outcome'] for wait in shown['waits']] == ['done']
        assert len(shown['events']) == 6


@pytest.mark.parametrize('database', DATABASES)
def test_old_rows_are_purged_but_no_open_wait(start, database):
    world = start(database, keep_history_for=1, keep_nodes_for=1)
    finished, waiting = Node(world), Node(world)
    vif = waiting.new_vif()
    for node in finished, waiting:
        node.start('configure_tenant_networks', node.new_vif(status='ACTIVE'))
    waiting.start('configure_tenant_networks', vif)
    world.operator.send_events([waiting.event('bind_port', vif, 'ACTIVE')])

    def row_counts():
        every = tables.nodes, tables.ports, tables.waits, tables.events
        with world.doctor.db.read() as connection:
            return [len(connection.execute(sa.select(t)).all()) for t in every]

    wait_until(lambda: row_counts() == [1, 2, 1, 0], 'the purge')
    assert waiting.show()['waits'][0]['outcome'] == 'waiting'


PACKAGE = """
from doctor.provisioning.baremetal.handlers import Handler, Outcome, Verdict

def judge(evidence):
    for event in evidence.events:
        return Verdict(Outcome.DONE, f'{event.fields["volume"]} is attached')
    return Verdict(Outcome.WAITING, 'no volume yet')

ATTACH = Handler('storage.attached', judge)
"""


@pytest.fixture
def install(tmp_path, monkeypatch):
    def install(entry_point):
        info = tmp_path / 'site' / 'volumes-1.dist-info'
        info.mkdir(parents=True)
        (info.parent / 'volume_handlers.py').write_text(PACKAGE)
        (info / 'METADATA').write_text('Name: volumes\nVersion: 1\n')
        (info / 'entry_points.txt').write_text(
            f'[doctor.baremetal.handlers]\n{entry_point}\n'
        )
        monkeypatch.syspath_prepend(info.parent)

    return install


def test_another_package_brings_its_own_handler(install, start):
    install('attach_volume = volume_handlers:ATTACH')
    node = Node(start(poll_interval=NEVER)).describe()
    event = {'event': 'storage.attached', 'node_uuid': node.id}

    node.client.send_events([event | {'volume': 'root'}])
    node.start('attach_volume')
    node.reaches('deploying', 'attach_volume: root is attached')

    node.start('attach_volume')  # the first event is used up
    node.reaches('deploy wait', 'no volume yet')
    node.client.send_events([event | {'volume': 'data'}])
    node.reaches('deploying', 'data is attached')


@pytest.mark.parametrize(
    ('entry_point', 'problem'),
    [
        ('attach = volume_handlers:judge', 'not a Handler'),
        ('attach = no_such_module:ATTACH', 'No module named'),
        ('add_cleaning_network = volume_handlers:ATTACH', 'another handler'),
    ],
)
def test_a_bad_entry_point_is_named(install, entry_point, problem):
    install(entry_point)

    with pytest.raises(cfg.Error, match=f'{entry_point}.*{problem}'):
        registry.load()


def test_the_command_says_what_a_node_waits_for(start, tmp_path):
    world = start()
    node = Node(world)
    Node(world).describe()
    vif = node.new_vif()
    node.start('add_cleaning_network', vif, operation='clean')
    node.reaches('clean wait', 'is DOWN')
    world.operator.send_events([node.event('unbind_port', vif, '\x1b[2J')])
    clouds = {'clouds': {'sim': {'auth': world.sim.credentials('admin')}}}
    (path := tmp_path / 'clouds.yaml').write_text(yaml.safe_dump(clouds))

    def doctor(*arguments):
        environment = {'OS_CLIENT_CONFIG_FILE': path, 'OS_CLOUD': 'sim'}
        command = [BIN / 'doctor', 'node', *arguments]
        return subprocess.check_output(command, env=environment, text=True)

    (listed,) = json.loads(doctor('list', '--state', 'Clean_Wait', '-fjson'))
    shown = doctor('show', node.name.upper())

    assert listed['waiting_for'] == ['add_cleaning_network']
    assert f'{node.mac}  cleaning {vif}  DOWN' in shown
    assert f'waiting  add_cleaning_network: port {vif} is DOWN' in shown
    assert f'network.unbind_port  {vif}  \\x1b[2J  (not waited for)' in shown


def test_a_port_that_neutron_may_hide_does_not_count_as_deleted(idle):
    idle.doctor.configure(service_credentials=idle.sim.credentials('tenant-b'))
    idle.doctor.start(*SERVICES)
    node = Node(idle)

    node.start('remove_provisioning_network', node.new_vif(status='ACTIVE'))

    node.reaches('deploy wait', 'is no admin')
