"""Domains that overlap, and hosts that fare otherwise than their domain."""

import pytest

from doctor.client import ClientError
from doctor.monitor.reports import Fences
from tests.support.waiting import wait_until
from tests.support.world import types_of


@pytest.fixture
def world(world):
    world.operator.create_domain('rack', hosts=['compute1', 'compute2'])
    world.operator.create_domain('feed', hosts=['compute2', 'compute3'])
    return world


def report(world, domain, status='down', **details):
    """The domain's latest fault, once the report has been heard."""
    world.say('domain.down', status, domain=domain, **details)
    world.wait_for_messages()
    faults = world.operator.faults(scope='domain')
    return next(fault for fault in faults if fault['domain'] == domain)


def wait_for_end(world, fault):
    wait_until(
        lambda: world.operator.fault(fault['id'])['closed_at'], 'its end'
    )


def lists_in(webhooks):
    return [
        (w.event['event_type'], w.traits['instance_ids'].split(','))
        for w in webhooks
    ]


@pytest.mark.parametrize('by', ['monitor', 'operator'])
def test_a_project_hears_of_a_dead_host_in_a_suspected_rack(world, by):
    project = world.listen('tenant-a', 'doctor.fault.opened', ok_actions=[])
    retraction = world.listen('tenant-a', 'doctor.fault.retracted')
    own = world.ids('compute1', 'tenant-a')
    rack = report(world, 'rack', 'suspected')

    world.cloud.set_power('compute1', on=False)
    if by == 'monitor':
        world.report('compute1')
    else:
        world.operator.confirm(world.fault('compute1')['id'])

    opened = world.receiver.wait_for(1, project)
    assert lists_in(opened) == [('doctor.fault.opened', own)]

    report(world, 'rack', 'up')

    (retracted,) = world.receiver.wait_for(1, retraction)
    assert retracted.traits['fault_id'] == rack['id']
    assert own == sorted(
        resource['id']
        for resource in retracted.event['raw']['resources']
        if resource['outcome'] == 'failed_again'
    )


def test_confirming_a_suspected_rack_makes_it_one_failure(world):
    project = world.listen('tenant-a', 'doctor.fault.opened', ok_actions=[])
    for host in ('compute1', 'compute2'):
        world.cloud.set_power(host, on=False)
    rack = report(world, 'rack', 'suspected')

    assert world.operator.confirm(rack['id'])['state'] == 'open'

    (opened,) = world.receiver.wait_for(1, project)
    assert opened.traits['fault_id'] == rack['id']
    assert opened.traits['instance_count'] == 4


def test_a_host_that_was_dead_before_does_not_keep_its_rack_open(world):
    admin = world.listen('admin', 'doctor.host.domain.*', ok_actions=[])
    world.fail('compute1')
    dead = world.wait_until_marked('compute1')

    for _ in range(2):
        rack = report(world, 'rack')
        report(world, 'rack', 'up')
        wait_for_end(world, rack)

    assert [f['id'] for f in world.operator.faults(open=True)] == [dead['id']]
    assert sorted(types_of(world.receiver.wait_for(4, admin))) == [
        *['doctor.host.domain.opened'] * 2,
        *['doctor.host.domain.retracted'] * 2,
    ]


def test_confirming_a_domain_reaches_a_host_that_another_has(world):
    for host in ('compute2', 'compute3'):
        world.cloud.set_power(host, on=False)
    report(world, 'rack')
    feed = report(world, 'feed')

    shown = world.operator.confirm(feed['id'])

    assert {host['host']: host['state'] for host in shown['hosts']} == {
        'compute2': 'fenced',
        'compute3': 'fenced',
    }
    assert world.fault('compute1')['state'] == 'awaiting_fence'


@pytest.mark.parametrize(
    'cleared, other', [('rack', 'feed'), ('feed', 'rack')]
)
def test_a_host_in_two_domains_is_down_until_both_are_over(
    world, cleared, other
):
    faults = {name: report(world, name) for name in ('rack', 'feed')}

    world.operator.clear(faults[cleared]['id'])

    world.wait_for_messages()
    assert world.fault('compute2')['state'] == 'awaiting_fence'
    report(world, other, 'up')
    wait_until(lambda: not world.operator.faults(open=True), 'all to end')


def test_a_domain_lasts_while_it_holds_a_host_that_another_has(world):
    report(world, 'rack')
    feed = report(world, 'feed')
    report(world, 'rack', 'up')

    world.operator.clear(world.fault('compute3')['id'])

    world.wait_for_looks(5)
    assert world.operator.fault(feed['id'])['state'] == 'open'
    report(world, 'feed', 'up')
    wait_until(lambda: not world.operator.faults(open=True), 'all to end')


def test_a_suspicion_of_a_failed_rack_does_not_fail_a_host_again(world):
    second = world.doctor.add_monitor('second', Fences.NEVER)
    report(world, 'rack')
    world.operator.clear(world.fault('compute1')['id'])

    report(world, 'rack', 'suspected', token=second)

    assert world.operator.faults(host='compute1', open=True) == []


def test_confirming_a_silenced_rack_is_refused_with_the_cause(world):
    world.operator.silence('cabling', 3600, domain='rack')
    rack = report(world, 'rack')

    with pytest.raises(ClientError, match='end the silence'):
        world.operator.confirm(rack['id'])


def test_confirming_a_rack_spares_a_host_that_has_left_it(world):
    first = report(world, 'rack')
    for host in ('compute1', 'compute2'):
        world.operator.clear(world.fault(host)['id'])
    wait_for_end(world, first)
    world.operator.remove_from_domain('rack', 'compute1')
    world.cloud.set_power('compute2', on=False)
    second = report(world, 'rack')
    world.report('compute1')
    world.wait_for_messages()

    world.operator.confirm(second['id'])

    assert world.fault('compute1')['state'] == 'awaiting_fence'


def test_a_host_is_listed_again_when_a_suspicion_of_its_rack_lapses(idle):
    idle.doctor.configure(inspector={'lapse_after': 0.2})
    idle.doctor.start()
    idle.operator.create_domain('rack', hosts=['compute1'])

    wait_for_end(idle, report(idle, 'rack', 'suspected'))

    (left,) = idle.operator.faults(open=True)
    assert (left['host'], left['state']) == ('compute1', 'suspected')
