"""Who hears what in the course of a fault."""

import json

import pytest

from tests.support.waiting import wait_until
from tests.support.world import ids_of, types_of


def test_a_project_hears_of_all_its_servers_in_one_post(make_world):
    world = make_world(servers_per_host=200)
    world.doctor.start()
    path = world.listen('tenant-a', 'doctor.fault.opened')
    own = world.ids('compute1', 'tenant-a')

    world.report('compute1')

    world.settle()
    (webhook,) = world.receiver.webhooks
    assert webhook.traits['instance_ids'].split(',') == own
    assert webhook.traits['instance_count'] == 100
    resources = webhook.event['raw']['resources']
    assert sorted(resource['id'] for resource in resources) == own

    world.report('compute1', 'up')

    (ok,) = world.receiver.wait_for(1, f'{path}/ok')
    assert ok.traits['instance_ids'] == webhook.traits['instance_ids']


def test_a_confirmed_fault_from_start_to_end(world_on_each_database):
    world = world_on_each_database
    paths = {
        kind: world.listen(project, f'doctor.{kind}.*', ok_actions=[])
        for kind, project in [('fault', 'tenant-a'), ('host', 'admin')]
    }
    server, _ = world.ids('compute1', 'tenant-a')
    own = world.listen('tenant-a', '*', resource_id=server, ok_actions=[])

    world.fail('compute1', fenced=False)
    world.operator.confirm(world.fault('compute1')['id'])
    world.wait_until_marked('compute1')
    world.receiver.wait_for(2, own)
    world.mend('compute1')

    fault = world.wait_for_fault('compute1', 'cleared')
    world.settle()
    for kind, path in paths.items():
        webhooks = world.receiver.at(path)
        assert types_of(webhooks) == [
            f'doctor.{kind}.{stage}'
            for stage in ('opened', 'confirmed', 'cleared')
        ]
        assert {w.traits['fault_id'] for w in webhooks} == {fault['id']}
    assert types_of(world.receiver.at(own))[:3] == [
        'compute.instance.update',
        'doctor.instance.confirmed',
        'doctor.instance.cleared',
    ]


def test_a_server_that_is_found_late_is_confirmed_too(world):
    path = world.listen('tenant-a', 'doctor.instance.confirmed')
    physical = world.listen('admin', 'doctor.host.confirmed')
    world.cloud.notifying = False
    unknown = world.cloud.boot('tenant-a', 'compute1').id
    world.fail('compute1')
    world.receiver.wait_for(2, path)

    world.cloud.notifying = True
    world.cloud.reset_state(unknown, 'error')

    world.receiver.wait_for(3, path)
    world.settle()
    assert ids_of(world.receiver.at(path)) == world.ids('compute1', 'tenant-a')
    assert len(world.receiver.at(physical)) == 1


def test_a_retraction_says_which_server_is_in_error_by_itself(world):
    broken, well = world.ids('compute1', 'tenant-a')
    world.cloud.set_state(broken, 'error')
    wait_until(lambda: 'error' in str(world.operator.host('compute1')))
    path = world.listen('tenant-a', 'doctor.instance.retracted')

    world.report('compute1')
    world.report('compute1', 'up')

    outcomes = {
        w.server_id: w.traits['outcome']
        for w in world.receiver.wait_for(2, path)
    }
    assert outcomes == {broken: 'failed', well: 'left_alone'}


def test_a_false_alarm_is_retracted(world):
    path = world.listen('tenant-a', 'doctor.fault.*', ok_actions=[])
    alarm = world.subscribe('tenant-a')

    world.report('compute1')
    world.report('compute1', 'up')

    world.settle()
    assert types_of(world.receiver.at(path)) == [
        'doctor.fault.opened',
        'doctor.fault.retracted',
    ]
    oks = world.receiver.at('/tenant-a/ok')
    assert types_of(oks) == ['doctor.instance.retracted'] * 2
    assert world.state_of(alarm) == 'ok'


def test_only_administrators_hear_of_the_host(world):
    world.listen('tenant-a', '*', repeat_actions=True)
    wide = world.listen('admin', 'doctor.*')
    physical = world.listen('admin', 'doctor.host.opened')
    world.cloud.set_power('compute1', on=False)

    world.report('compute1', fenced=True, cause='smoke in rack 7')
    fault = world.wait_until_marked('compute1')
    world.operator.clear(fault['id'], 'rack 7 is cool again')
    world.cloud.set_power('compute1', on=True)

    world.wait_for_fault('compute1', 'cleared')
    world.settle()
    (webhook,) = world.receiver.at(physical)
    assert webhook.traits['host'] == 'compute1'
    assert webhook.traits['instance_ids'] == ','.join(world.ids('compute1'))
    assert world.receiver.at(wide) == []
    tenant = world.client('tenant-a')
    all_seen = [tenant.delivery(d['id']) for d in tenant.deliveries()]
    path = '/v2/query/alarms/history'
    all_seen += world.call('tenant-a', 'POST', path, json={}).json()
    assert len(all_seen) > 20
    hidden = ['compute1', 'rack 7', 'watch', 'controller']
    for word in (*hidden, *world.ids('compute1', 'tenant-b')):
        assert word not in json.dumps(all_seen)


@pytest.mark.parametrize('repeat', [False, True])
def test_a_project_wide_alarm_reports_every_server_once(world, repeat):
    alarm = world.subscribe('tenant-a', repeat_actions=repeat)

    for host in ('compute1', 'compute2'):
        world.fail(host)
        world.wait_until_marked(host)  # Nova now says so too, twice over

    world.settle()
    first, second = (
        world.ids(h, 'tenant-a') for h in ('compute1', 'compute2')
    )
    assert ids_of(world.receiver.webhooks) == sorted(first + second)

    world.mend('compute1')
    assert ids_of(world.receiver.wait_for(2, '/tenant-a/ok')) == first
    assert world.state_of(alarm) == 'alarm'

    world.mend('compute2')
    world.receiver.wait_for(4, '/tenant-a/ok')
    assert world.state_of(alarm) == 'ok'


def test_it_is_over_for_a_server_that_leaves_a_host_which_stays_dead(world):
    alarm = world.subscribe('tenant-a')
    path = world.listen('tenant-a', 'doctor.fault.opened')
    evacuated, deleted = world.ids('compute1', 'tenant-a')
    world.fail('compute1')
    world.wait_until_marked('compute1')

    world.cloud.move(evacuated, 'compute2')
    world.cloud.set_state(evacuated, 'active')

    (ok,) = world.receiver.wait_for(1, '/tenant-a/ok')
    assert (ok.server_id, ok.traits['outcome']) == (evacuated, 'moved')
    assert world.state_of(alarm) == 'alarm'

    world.cloud.delete(deleted)

    (ok,) = world.receiver.wait_for(1, f'{path}/ok')
    outcomes = {r['id']: r['outcome'] for r in ok.event['raw']['resources']}
    assert outcomes == {evacuated: 'moved', deleted: 'deleted'}
    assert world.state_of(alarm) == 'ok'
    assert world.fault('compute1')['state'] == 'fenced'

    world.fail('compute2')

    assert evacuated in ids_of(world.receiver.wait_for(5, '/tenant-a')[2:])


def test_a_server_that_is_started_again_needs_no_recovery_report(world):
    server, _ = world.ids('compute1', 'tenant-a')
    alarm = world.subscribe('tenant-a', server)
    world.report('compute1')
    world.receiver.wait_for(1, '/tenant-a')

    world.login('tenant-a').post(
        f'/servers/{server}/action',
        endpoint_filter={'service_type': 'compute'},
        json={'reboot': {'type': 'HARD'}},
    )

    (ok,) = world.receiver.wait_for(1, '/tenant-a/ok')
    assert (ok.traits['outcome'], world.state_of(alarm)) == ('rebooted', 'ok')
    world.report('compute1')
    world.receiver.wait_for(2, '/tenant-a')


def test_an_alarm_on_another_projects_server_stays_silent(world):
    theirs = world.ids('compute1', 'tenant-a')[0]
    world.subscribe('tenant-b', theirs)
    world.subscribe('tenant-b', resource_id=theirs)
    world.subscribe('admin')
    world.subscribe('tenant-a', theirs)

    world.report('compute1')

    assert len(world.wait_for_deliveries('compute1')) == 1
    assert [w.path for w in world.receiver.webhooks] == ['/tenant-a']


def test_deleted_and_disabled_alarms_stay_silent(world):
    deleted = world.subscribe('tenant-a')
    world.call('tenant-a', 'DELETE', f'/v2/alarms/{deleted["alarm_id"]}')
    world.subscribe('tenant-a', enabled=False)
    world.subscribe('tenant-b')

    world.report('compute1')

    world.wait_for_deliveries('compute1')
    assert {w.path for w in world.receiver.webhooks} == {'/tenant-b'}
