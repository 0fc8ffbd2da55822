"""A degraded host, a dead process, and one crashed server."""

import pytest

from doctor.client import ClientError
from doctor.simulator import actions
from tests.support.waiting import wait_until
from tests.support.world import ids_of, types_of

FAN = 'compute.host.degraded.fan'
MEMORY = 'compute.host.degraded.memory'
CRASH = 'compute.instance.crashed'


@pytest.fixture
def strict(idle):
    idle.doctor.configure(rules={'rule': f'{MEMORY} host moderate disable'})
    idle.doctor.start()
    return idle


def dimm(world, name, status='down'):
    world.say(MEMORY, status, hostname='compute1', component=name)


def wait_for_open(world, count):
    wait_until(lambda: len(world.operator.faults(open=True)) == count)
    return world.operator.faults(open=True)


def wait_until_disabled(world):
    return wait_until(lambda: world.cloud.service('compute1').disabled_reason)


def test_a_degraded_host_concerns_only_its_administrators(
    world_on_each_database,
):
    world = world_on_each_database
    admin = world.listen('admin', 'doctor.host.*', ok_actions=[])
    world.listen('tenant-a', 'doctor.*')
    world.subscribe('tenant-a')
    fan = {'hostname': 'compute1', 'component': 'FAN3'}

    world.say(FAN, **fan, fenced=True, cause='0 rpm')

    fault = world.wait_for_fault('compute1', 'open')
    assert (fault['subject'], fault['severity']) == (
        'FAN3 of compute1',
        'moderate',
    )
    host = world.operator.host('compute1')
    assert (host['state'], host['other_fault_ids']) == ('ok', [fault['id']])
    with pytest.raises(ClientError, match='no host down'):
        world.operator.confirm(fault['id'])

    world.say(FAN, 'up', **fan | {'component': 'fan3'})

    opened, _ = world.receiver.wait_for(2, admin)
    world.settle()
    assert types_of(world.receiver.webhooks) == [
        'doctor.host.degraded.opened',
        'doctor.host.degraded.cleared',
    ]
    assert opened.traits['host'] == 'compute1'
    assert opened.traits['detail'] == 'watch says that it is down: 0 rpm'
    assert world.writes() == []


def test_a_warning_neither_hides_nor_ends_an_outage(world):
    world.subscribe('tenant-a')
    process = {'hostname': 'compute1', 'process': 'nova-compute'}
    world.say('compute.process.down', **process)
    world.report('compute1')
    wait_for_open(world, 2)

    world.say('compute.process.down', 'up', **process)

    (left,) = wait_for_open(world, 1)
    assert left['state'] == 'awaiting_fence'
    world.receiver.wait_for(2, '/tenant-a')


def test_a_warning_that_is_never_taken_back_lapses(idle):
    idle.doctor.configure(inspector={'lapse_after': 0.2})
    idle.doctor.start()

    idle.say(MEMORY, hostname='compute1')

    idle.wait_for_fault('compute1', 'cleared', 'nobody has reported it')


def test_a_host_is_disabled_until_its_last_fault_is_over(strict):
    dimm(strict, 'A1')
    first = wait_until_disabled(strict)
    dimm(strict, 'B1')
    strict.wait_for_fault('compute1', 'open', 'disabled already')

    dimm(strict, 'A1', 'up')

    (left,) = wait_for_open(strict, 1)
    assert left['id'] in wait_until_disabled(strict) != first
    assert {call.body['status'] for call in strict.writes()} == {'disabled'}

    strict.operator.clear(left['id'])

    wait_for_open(strict, 0)
    assert not strict.cloud.service('compute1').disabled


def test_an_operators_own_disable_survives(strict):
    strict.cloud.update_service(
        'compute1', disabled=True, disabled_reason='mine'
    )
    dimm(strict, 'A1')
    strict.wait_for_fault('compute1', 'open', 'disabled already')

    dimm(strict, 'A1', 'up')

    wait_for_open(strict, 0)
    assert strict.writes() == []


@pytest.mark.parametrize('reason', [None, 'mine'])
def test_an_operator_has_the_last_word_on_scheduling(strict, reason):
    dimm(strict, 'A1')
    strict.wait_for_fault('compute1', 'open', 'no new servers')

    strict.cloud.update_service(
        'compute1', disabled=bool(reason), disabled_reason=reason
    )
    strict.wait_for_fault('compute1', 'open', 'somebody else')
    dimm(strict, 'A1', 'up')

    wait_for_open(strict, 0)
    assert strict.cloud.service('compute1').disabled_reason == reason
    assert len(strict.writes()) == 1


def test_a_disable_whose_answer_was_lost_is_still_undone(strict):
    hold = strict.hold_nova(lambda method, _: method == 'PUT', acted=True)
    dimm(strict, 'A1')
    hold.wait_for()
    dimm(strict, 'A1', 'up')
    strict.wait_for_fault('compute1', 'recovering')

    hold.release(lost=True)

    wait_for_open(strict, 0)
    assert not strict.cloud.service('compute1').disabled


def test_each_crash_of_a_server_is_told_to_its_owner(idle):
    idle.doctor.configure(inspector={'quiet_period': 3600})
    idle.doctor.start()
    server, _ = idle.ids('compute1', 'tenant-a')
    idle.subscribe('tenant-a')
    idle.subscribe('tenant-b')

    for crash in (1, 2):
        idle.say(CRASH, hostname='compute1', instance_id=server.upper())
        idle.receiver.wait_for(crash, '/tenant-a')
        idle.cloud.request(server, actions.HARD_REBOOT)
        idle.receiver.wait_for(crash, '/tenant-a/ok')

    idle.settle()
    assert ids_of(idle.receiver.webhooks) == [server] * 4
    assert len(idle.operator.faults()) == 1
    assert idle.writes() == []


def test_a_crash_is_over_when_the_server_is_deleted(world):
    server, _ = world.ids('compute1', 'tenant-a')
    world.say(CRASH, instance_id=server)
    world.wait_for_fault('compute1', 'open')

    world.cloud.delete(server)

    world.wait_for_fault('compute1', 'cleared', 'over for the server')


def test_a_monitor_cannot_reach_beyond_its_hosts(world):
    token = world.doctor.add_monitor('local', hosts=['compute2'])
    server, _ = world.ids('compute1', 'tenant-a')

    outcomes = [
        world.say(type, token=token, **details)['outcome']
        for type, details in [
            (CRASH, {'instance_id': server}),
            (CRASH, {'instance_id': server, 'hostname': 'compute2'}),
            ('network.link.down', {'ports': [server]}),
        ]
    ]
    of_a_domain = {'type': 'domain.down', 'details': {'domain': 'rack1'}}

    assert outcomes == ['no_host', 'unknown_server', 'no_host']
    assert world.post(of_a_domain, token).status_code == 403
    assert world.operator.faults() == []


def test_what_is_not_understood_means_neither_up_nor_down(idle):
    idle.doctor.configure(rules={'rule': '*.fan host low ignore'})
    idle.doctor.start()
    idle.report('compute1')

    outcomes = [
        idle.say('compute.host.sulks', 'up', hostname='compute1')['outcome'],
        idle.report('compute1', 'better')['outcome'],
        idle.say(FAN, hostname='compute1')['outcome'],
    ]

    assert outcomes == ['not_understood', 'not_understood', 'no_fault']
    idle.wait_for_messages()
    (fault,) = idle.operator.faults()
    assert (fault['state'], fault['reports']) == ('awaiting_fence', 1)


def test_a_crash_on_another_host_is_told_within_the_quiet_period(idle):
    idle.doctor.configure(inspector={'quiet_period': 3600})
    idle.doctor.start()
    server, _ = idle.ids('compute1', 'tenant-a')
    idle.subscribe('tenant-a')
    idle.say(CRASH, instance_id=server)
    idle.receiver.wait_for(1, '/tenant-a')
    idle.cloud.move(server, 'compute2')
    idle.receiver.wait_for(1, '/tenant-a/ok')
    wait_until(lambda: server in idle.mapped('compute2'))

    idle.say(CRASH, instance_id=server.replace('-', ''))

    assert ids_of(idle.receiver.wait_for(2, '/tenant-a')) == [server] * 2


def test_a_second_fault_does_not_overrule_an_operators_enable(strict):
    dimm(strict, 'A1')
    wait_until_disabled(strict)
    dimm(strict, 'B1')
    strict.wait_for_fault('compute1', 'open', 'disabled already')

    strict.cloud.update_service(
        'compute1', disabled=False, disabled_reason=None
    )

    strict.wait_for_fault('compute1', 'open', 'somebody else')
    assert len(strict.writes()) == 1
