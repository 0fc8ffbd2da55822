"""The ledger by REST, and the alarms that it raises."""

import json
import uuid

import pytest
import requests

from doctor.client import ClientError
from doctor.client.ledger import block
from doctor.client.reporters import EntityReporter
from doctor.cmd import options
from doctor.core.runtime import running
from doctor.core.transport import Listener, Transport
from tests.support.waiting import wait_until

VOLUME = 'pool/../vol 1?', 'volume'


def hear(world, project, event_type, path, query=()):
    rule = {'event_type': event_type, 'query': query or []}
    return world.subscribe(project, path=path, name=path, event_rule=rule)


def test_an_object_is_active_once_all_its_entities_are_done(
    world_on_each_database,
):
    world = world_on_each_database
    doctor, owner = world.operator, world.sim.project_id('tenant-a')
    for project in ('tenant-a', 'tenant-b'):
        hear(world, project, 'provisioning.complete', f'/{project}')
    for entity in ('Zoning', 'backup'):
        added = doctor.add_provisioning_component(
            *VOLUME, entity, project_id=owner
        )
    assert (added['outcome'], added['status']) == ('added', 'DOWN')

    first = doctor.provisioning_complete(*VOLUME, ' zoning')
    assert (first['outcome'], first['status']) == ('lifted', 'BUILD')
    assert doctor.is_object_blocked(*VOLUME)
    assert not doctor.is_object_blocked(*VOLUME, 'Zoning')
    assert [b['entity'] for b in doctor.blocks()] == ['backup']
    (done,) = doctor.blocks(entity='ZONING', all=True)
    assert (done['entity'], done['changed_by']) == ('Zoning', 'user:admin')

    outcomes = [
        doctor.provisioning_complete(*VOLUME, entity)['outcome']
        for entity in ('backup', 'backup', 'stranger')
    ]

    assert outcomes == ['lifted', 'repeated', 'not_blocked']
    assert not doctor.is_object_blocked(*VOLUME)
    assert len(doctor.provisioning_objects(status='active')) == 1
    world.settle()
    (webhook,) = world.receiver.at('/tenant-a')
    assert webhook.event['event_type'] == 'provisioning.complete'
    assert webhook.traits['resource_id'] == VOLUME[0]
    assert not world.receiver.at('/tenant-b')


def test_a_report_lifts_only_its_own_generation(world):
    doctor = world.operator
    doctor.add_provisioning_component(*VOLUME, 'zoning', generation=7)

    assert [
        doctor.provisioning_complete(*VOLUME, 'zoning', generation=n)[
            'outcome'
        ]
        for n in (6, 8, 7)
    ] == ['stale', 'early', 'lifted']
    again = doctor.add_provisioning_component(*VOLUME, 'zoning', generation=7)
    assert again['status'] == 'ACTIVE'
    anew = doctor.add_provisioning_component(*VOLUME, 'zoning')
    assert (anew['generation'], anew['status']) == (8, 'DOWN')


def test_an_overdue_block_alarms_by_name_until_it_is_lifted(world):
    doctor, owner = world.operator, world.sim.project_id('tenant-a')
    alarm = hear(
        world, 'tenant-a', 'provisioning.overdue', '/a', 'traits.entity=zoning'
    )
    hear(world, 'admin', 'doctor.provisioning.overdue', '/operator')
    late = {'timeout': 0.01, 'project_id': owner, 'detail': 'on compute1'}
    doctor.change_blocks(
        'add',
        [
            block(*VOLUME, 'zoning', **late),
            block(*VOLUME, 'backup', **late),
            block(*VOLUME, 'patient', timeout=0),
        ],
    )

    told = world.receiver.wait_for(2, '/operator')
    assert {w.traits['entity'] for w in told} == {'zoning', 'backup'}
    assert told[0].traits['detail'] == 'on compute1'
    (webhook,) = world.receiver.wait_for(1, '/a')
    assert b'compute1' not in webhook.raw
    assert world.state_of(alarm) == 'alarm'
    metrics = requests.get(f'{world.doctor.api}/metrics').text
    assert 'doctor_provisioning_blocks{state="overdue"} 2.0' in metrics

    for entity in ('zoning', 'backup'):
        doctor.provisioning_complete(*VOLUME, entity)
    doctor.remove_provisioning_component(*VOLUME, 'patient')

    world.receiver.wait_for(1, '/a/ok')
    assert world.state_of(alarm) == 'ok'
    assert len(world.receiver.at('/a')) == 1


def test_a_failure_keeps_its_block_until_the_object_is_deleted(world):
    doctor = world.operator
    alarm = hear(world, 'admin', 'provisioning.failed', '/failed')
    doctor.add_provisioning_component(*VOLUME, 'zoning')

    for _ in range(2):
        result = doctor.provisioning_failed(*VOLUME, 'zoning', detail='no LUN')

    assert (result['outcome'], result['status']) == ('repeated', 'ERROR')
    assert doctor.blocks(state='FAILED')[0]['detail'] == 'no LUN'
    doctor.delete_provisioning_object(*VOLUME)
    (end,) = world.receiver.wait_for(1, '/failed/ok')
    assert end.event['event_type'] == 'provisioning.cancelled'
    assert len(world.receiver.at('/failed')) == 1
    assert world.state_of(alarm) == 'ok'
    assert doctor.provisioning_complete(*VOLUME, 'zoning')['outcome'] == 'gone'


def test_an_alarm_ends_with_its_object_although_the_trouble_had_passed(
    world_on_each_database,
):
    world = world_on_each_database
    doctor = world.operator
    alarm = hear(world, 'admin', 'provisioning.failed', '/failed')
    for entity in ('zoning', 'backup'):
        doctor.add_provisioning_component(*VOLUME, entity)
    doctor.provisioning_failed(*VOLUME, 'zoning')
    world.receiver.wait_for(1, '/failed')
    doctor.provisioning_complete(*VOLUME, 'zoning')

    doctor.delete_provisioning_object(*VOLUME)

    world.settle()
    assert world.state_of(alarm) == 'ok'


def test_a_large_batch_is_paged_and_told_whole(world):
    doctor = world.operator
    hear(world, 'admin', 'provisioning.complete', '/own')
    hear(world, 'admin', 'doctor.provisioning.complete', '/all')
    ids = [str(uuid.uuid4()) for _ in range(130)]
    blocks = [block(id, 'port', str(n)) for id in ids for n in range(8)]
    for batch in (blocks[:1000], blocks[1000:]):
        doctor.change_blocks('add', batch)
    assert len({b['id'] for b in doctor.blocks()}) == len(blocks)

    for batch in (blocks[130:], blocks[:130]):
        upper = [b | {'object_id': b['object_id'].upper()} for b in batch]
        doctor.change_blocks('complete', upper)

    world.settle()
    for path in ('/own', '/all'):
        told = [w.traits['resource_id'] for w in world.receiver.at(path)]
        assert sorted(told) == sorted(ids)


def test_bad_calls_are_named_and_lose_no_good_one(world):
    doctor, good = world.operator, block(*VOLUME, 'zoning')
    bad = {
        'expected a JSON object': 'zoning',
        'entity': good | {'entity': ' '},
        'object_type': good | {'object_type': 'a/b'},
        'object_id': good | {'object_id': 'x' * 256},
        'NUL': good | {'object_id': 'a\0'},
        'generation': good | {'generation': 0},
        'timeout': good | {'timeout': 1e12},
        'Unknown field': good | {'host': 'compute1'},
    }

    *refused, taken = doctor.change_blocks('add', [*bad.values(), good])

    assert taken['outcome'] == 'added'
    for cause, result in zip(bad, refused, strict=True):
        assert result['outcome'] == 'invalid'
        assert cause in result['detail']
    with pytest.raises(ClientError, match='at most 1000'):
        doctor.change_blocks('add', [good] * 1001)
    many = [block(*VOLUME, str(n)) for n in range(100)]
    assert '100 entities' in doctor.change_blocks('add', many)[-1]['detail']


def test_tenants_are_kept_out(world):
    tenant = world.client('tenant-a')
    for call in (
        lambda: tenant.add_provisioning_component(*VOLUME, 'mine'),
        lambda: tenant.remove_provisioning_component(*VOLUME, 'L2'),
        lambda: tenant.provisioning_complete(*VOLUME, 'L2'),
        lambda: tenant.provisioning_failed(*VOLUME, 'L2'),
        lambda: tenant.delete_provisioning_object(*VOLUME),
        lambda: tenant.is_object_blocked(*VOLUME),
        lambda: tenant.forget_agent('L2', 'compute1'),
        tenant.blocks,
        tenant.agents,
    ):
        with pytest.raises(ClientError, match='policy does not allow'):
            call()
    with pytest.raises(AssertionError, match='host_events'):
        hear(world, 'tenant-a', 'Doctor.Provisioning.*', '/spy')


def test_a_reporter_repeats_itself_until_it_is_heard(world):
    doctor = world.operator
    for id in ('old', 'new', 'broken', 'next'):
        doctor.add_provisioning_component(id, 'port', 'switch')
    world.doctor.stop('api')

    with EntityReporter(doctor, 'switch', lambda: {'old': 1}) as reporter:
        reporter.complete('next', generation=2)
        reporter.complete('new')
        reporter.complete('deleted long ago')
        reporter.fail('', 'it has no id')
        reporter.fail('broken', 'no VLAN')
        assert not reporter.flush(0.3)
        world.doctor.start('api')

        wait_until(lambda: len(doctor.blocks()) == 2)
        assert not reporter.flush(0)
        doctor.add_provisioning_component(
            'next', 'port', 'switch', generation=2
        )
        assert reporter.flush(30)

    assert [b['detail'] for b in doctor.blocks()] == ['no VLAN']


@pytest.mark.parametrize(
    'detail',
    ['\u00e9' * 2000, 'a log with \0 and \udcff'],
    ids=['too large together', 'not storable'],
)
def test_a_failure_is_reported_whatever_its_words(world, detail):
    doctor, ids = world.operator, list(map(str, range(100)))
    doctor.change_blocks('add', [block(id, 'port', 'switch') for id in ids])
    reporter = EntityReporter(doctor, 'switch')
    for id in ids:
        reporter.fail(id, detail)

    with reporter:
        assert reporter.flush(30)

    assert len(doctor.blocks(state='failed')) == len(ids)


def test_a_report_that_spoils_its_request_loses_no_other(world):
    doctor = world.operator
    for id in 'abc':
        doctor.add_provisioning_component(id, 'port', 'switch')
    finished = dict.fromkeys(['a', 'b', '\udcff', 'c'])

    with EntityReporter(doctor, 'switch', lambda: finished) as reporter:
        assert reporter.flush(30)

    assert not doctor.blocks()


def test_events_reach_the_bus_even_if_the_service_was_down(idle):
    idle.doctor.configure(
        provisioning={'notification_topics': 'ready', 'keep_for': 1}
    )
    idle.doctor.start('api')
    idle.operator.add_provisioning_component('kept', 'volume', 'zoning')
    idle.operator.add_provisioning_component(*VOLUME, 'zoning')
    idle.operator.provisioning_complete(*VOLUME, 'zoning')
    conf = options.load([f'--config-file={idle.doctor.config_file()}'])
    heard = []

    with running(
        [Listener(Transport(conf), 'doctor', ['ready'], heard.append)]
    ):
        idle.doctor.start('provisioning')
        wait_until(lambda: len(idle.operator.provisioning_objects()) == 1)

    assert [(n.event_type, n.payload['object_id']) for n in heard] == [
        ('provisioning.complete', VOLUME[0])
    ]
    assert idle.operator.is_object_blocked('kept', 'volume')


def test_without_the_driver_a_stuck_port_only_alarms(idle):
    cloud = idle.cloud
    bound = {'host': 'compute1', 'vif_type': 'ovs', 'device_owner': 'trunk:a'}
    idle.doctor.start()
    hear(idle, 'tenant-a', 'provisioning.overdue', '/stuck')
    cloud.boot('tenant-a', 'compute1', 'stopped')
    for excuse in (
        {'admin_state_up': False},
        {'host': ''},
        {'device_owner': 'network:router_interface'},
        {'status': 'ACTIVE'},
    ):
        cloud.create_port('tenant-a', **bound | excuse)
    port = cloud.create_port('tenant-a', **bound)
    idle.doctor.configure(provisioning={'stuck_port_after': 0.5})
    idle.doctor.restart('provisioning')

    (webhook,) = idle.receiver.wait_for(1, '/stuck')
    assert webhook.traits['resource_id'] == port.id
    assert 'compute1' not in json.dumps(webhook.body)
    (waiting,) = idle.operator.blocks()
    assert 'on compute1, but not ACTIVE; perhaps' in waiting['detail']

    cloud.change_port(port.id, status='ACTIVE')

    idle.receiver.wait_for(1, '/stuck/ok')
    assert not idle.operator.provisioning_objects()
