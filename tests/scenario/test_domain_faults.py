"""A whole rack fails."""

import pytest

from doctor.client import ClientError
from tests.support.waiting import wait_until
from tests.support.world import ids_of, types_of

RACK = ('compute1', 'compute2')


def with_a_rack(world):
    world.operator.create_domain('Rack1', kind='rack', hosts=list(RACK))
    return world


@pytest.fixture
def world(world):
    return with_a_rack(world)


def rack(world, status='down', **details):
    said = world.say('domain.down', status, domain='rack1', **details)
    assert said['outcome'] == 'accepted'


def wait_for_rack(world, state):
    (fault,) = wait_until(
        lambda: world.operator.faults(scope='domain', state=state), state
    )
    return world.operator.fault(fault['id'])


def in_the_rack(world, project):
    return sorted(id for host in RACK for id in world.ids(host, project))


def test_a_rack_is_one_fault_from_start_to_end(world_on_each_database):
    world = with_a_rack(world_on_each_database)
    world.subscribe('tenant-a')
    project = world.listen('tenant-a', 'doctor.fault.*', ok_actions=[])
    admin = world.listen('admin', 'doctor.host.domain.*', ok_actions=[])
    own = in_the_rack(world, 'tenant-a')

    rack(world, fenced=True)
    wait_for_rack(world, 'open')
    world.report('compute2')

    failures = world.receiver.wait_for(4, '/tenant-a')
    world.settle()
    (fault,) = world.operator.faults()
    assert ids_of(failures) == own
    assert {w.traits['fault_id'] for w in world.receiver.webhooks} == {
        fault['id']
    }
    assert not any(b'ack1' in w.raw for w in world.receiver.at(project))
    detail = world.operator.fault(fault['id'])
    assert [(h['host'], h['reports']) for h in detail['hosts']] == [
        ('compute1', 1),
        ('compute2', 2),
    ]
    assert (len(detail['servers']), world.writes()) == (8, [])

    rack(world, 'up')
    world.wait_for_fault('compute1', 'cleared')
    wait_for_rack(world, 'recovering')
    assert world.fault('compute2')['state'] == 'awaiting_fence'
    world.report('compute2', 'up')

    wait_for_rack(world, 'cleared')
    world.settle()
    assert ids_of(world.receiver.at('/tenant-a/ok')) == own
    assert [
        (w.event['event_type'], w.traits['instance_ids'].split(','))
        for w in world.receiver.at(project)
    ] == [('doctor.fault.opened', own), ('doctor.fault.retracted', own)]
    assert types_of(world.receiver.at(admin)) == [
        'doctor.host.domain.opened',
        'doctor.host.domain.retracted',
    ]


def test_a_rack_that_waits_for_one_host_can_fail_again(world):
    world.subscribe('tenant-a')
    admin = world.listen('admin', 'doctor.host.domain.opened')
    rack(world)
    wait_for_rack(world, 'open')
    world.report('compute2')
    rack(world, 'up')
    world.wait_for_fault('compute1', 'cleared')
    wait_for_rack(world, 'recovering')

    rack(world)

    world.receiver.wait_for(2, admin)
    again = world.receiver.wait_for(6, '/tenant-a')[4:]
    assert ids_of(again) == world.ids('compute1', 'tenant-a')


def test_a_host_that_was_reported_first_folds_in(world):
    world.subscribe('tenant-a')
    world.report('compute1')
    first = world.wait_for_fault('compute1', 'awaiting_fence')

    rack(world)

    fault = wait_for_rack(world, 'open')
    world.settle()
    assert [f['id'] for f in world.operator.faults()] == [fault['id']]
    assert world.operator.fault(first['id'])['part_of'] == fault['id']
    told = world.receiver.at('/tenant-a')
    assert ids_of(told) == in_the_rack(world, 'tenant-a')
    assert len(world.operator.fault(fault['id'])['deliveries']) == 4


def test_an_operator_confirms_one_host_or_the_whole_rack(world):
    project = world.listen('tenant-a', 'doctor.fault.cleared')
    for host in RACK:
        world.cloud.set_power(host, on=False)
    rack(world)
    fault = wait_for_rack(world, 'open')

    world.operator.confirm(world.fault('compute1')['id'])
    world.wait_until_marked('compute1')
    assert world.states('compute2') == {'active'}
    world.operator.confirm(fault['id'])
    world.wait_until_marked('compute2')
    assert world.states('compute2') == {'error'}
    assert world.states('compute3') == {'active'}

    for host in RACK:
        world.cloud.set_power(host, on=True)
    rack(world, 'up')

    wait_for_rack(world, 'cleared')
    (cleared,) = world.receiver.wait_for(1, project)
    resources = cleared.event['raw']['resources']
    assert [resource['outcome'] for resource in resources] == ['rebooted'] * 4


def test_a_suspected_rack_has_suspected_hosts(world):
    heard = world.listen('tenant-a', 'doctor.*', ok_actions=[])

    rack(world, 'suspected')
    fault = wait_for_rack(world, 'suspected')
    with pytest.raises(ClientError, match=fault['id']):
        world.operator.delete_domain('rack1')
    world.operator.clear(fault['id'])

    wait_for_rack(world, 'cleared')
    world.settle()
    assert [host['state'] for host in fault['hosts']] == ['suspected'] * 2
    assert sorted(types_of(world.receiver.at(heard))) == [
        'doctor.fault.retracted',
        'doctor.fault.suspected',
        *['doctor.instance.retracted'] * 4,
        *['doctor.instance.suspected'] * 4,
    ]


def test_a_silence_on_a_rack_covers_it_and_its_hosts(world):
    world.subscribe('tenant-a')
    silence = world.operator.silence('cabling', 3600, domain='RACK1')

    rack(world)
    world.report('compute1')

    wait_for_rack(world, 'silenced')
    world.wait_for_fault('compute1', 'silenced')
    world.settle()
    assert world.receiver.webhooks == []

    world.operator.end_silence(silence['id'])

    world.receiver.wait_for(4, '/tenant-a')
    world.settle()
    told = world.receiver.at('/tenant-a')
    assert ids_of(told) == in_the_rack(world, 'tenant-a')


def test_an_unknown_domain_is_recorded_and_not_guessed(world):
    said = world.say('domain.down', hostname='rack')

    assert (said['outcome'], said['host']) == ('unknown_domain', None)
