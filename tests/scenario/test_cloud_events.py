"""Alarms on Nova's and Neutron's own notifications, with no Ceilometer."""

import pytest

from tests.support.waiting import wait_until
from tests.support.world import ids_of


def set_data_plane(world, port_id, status):
    world.login('admin').put(
        f'/v2.0/ports/{port_id}',
        endpoint_filter={'service_type': 'network'},
        json={'port': {'data_plane_status': status}},
    )


@pytest.mark.parametrize(
    'topics',
    ['notifications', 'versioned_notifications', None],
    ids=['legacy', 'versioned', 'both'],
)
def test_a_server_fails_by_itself_and_runs_again(idle, topics):
    world = idle
    if topics:
        world.doctor.configure(nova={'notification_topics': topics})
    world.doctor.start()
    server, _ = world.ids('compute1', 'tenant-a')
    alarm = world.subscribe('tenant-a', repeat_actions=True)
    world.subscribe('tenant-b')

    for state in ('error', 'active', 'error'):
        world.cloud.set_state(server, state)

    world.settle()
    assert [
        (w.path, w.body['previous'], w.event['event_type'], w.server_id)
        for w in world.receiver.webhooks
    ] == [
        ('/tenant-a', 'insufficient data', 'compute.instance.update', server),
        ('/tenant-a/ok', 'alarm', 'doctor.instance.cleared', server),
        ('/tenant-a', 'ok', 'compute.instance.update', server),
    ]
    assert world.state_of(alarm) == 'alarm'


def test_a_failure_amid_a_flood_is_told_and_the_map_keeps_up(world):
    quiet, _ = world.ids('compute1', 'tenant-a')
    busy = world.ids('compute2')
    world.subscribe('tenant-a')
    world.subscribe('tenant-b')

    for n, state in enumerate(['error', 'active'] * 3):
        for server in busy:
            world.cloud.move(server, ('compute3', 'compute1')[n % 2])
        world.nova_bus.send(
            'nova', 'notifications', 'compute.instance.update', 'bad', None
        )
        world.cloud.set_state(quiet, state)

    world.settle()
    assert [(w.path, w.server_id) for w in world.receiver.webhooks] == [
        ('/tenant-a', quiet),
        ('/tenant-a/ok', quiet),
    ] * 3
    wait_until(lambda: world.mapped('compute1') == {*world.ids('compute1')})
    assert not world.mapped('compute2')


def test_without_repeat_actions_each_server_fires_once_until_a_reset(world):
    rule = {
        'event_type': 'compute.instance.update',
        'query': 'traits.state=stopped',
    }
    alarm = world.subscribe('tenant-a', event_rule=rule)
    servers = world.ids('compute1', 'tenant-a')

    for server in servers * 2:
        world.cloud.set_state(server, 'stopped')
    world.settle()
    assert ids_of(world.receiver.webhooks) == servers

    path = f'/v2/alarms/{alarm["alarm_id"]}/state'
    world.call('tenant-a', 'PUT', path, json='ok')
    world.cloud.set_state(servers[0], 'stopped')
    world.settle()
    assert ids_of(world.receiver.webhooks[2:]) == servers[:1]


def test_an_alarm_whose_rule_was_changed_still_returns_to_ok(world):
    server, _ = world.ids('compute1', 'tenant-a')
    path = f'/v2/alarms/{world.subscribe("tenant-a")["alarm_id"]}'
    world.cloud.set_state(server, 'error')
    world.receiver.wait_for(1, '/tenant-a')
    alarm = world.call('tenant-a', 'GET', path).json()
    alarm['event_rule']['event_type'] = '*.update'
    world.call('tenant-a', 'PUT', path, json=alarm)

    world.cloud.set_state(server, 'active')

    world.receiver.wait_for(1, '/tenant-a/ok')
    assert world.state_of(alarm) == 'ok'


def test_a_ports_owner_hears_of_its_data_plane(world_on_each_database):
    world = world_on_each_database
    server, _ = world.ids('compute1', 'tenant-a')
    port = world.cloud.server(server).port.id
    rule = {
        'event_type': 'port.update.end',
        'query': 'traits.data_plane_status=down',
    }
    for project in ('tenant-a', 'tenant-b', 'admin'):
        world.subscribe(project, event_rule=rule, resource_id=port.upper())

    for status in ('DOWN', 'DOWN', 'ACTIVE', 'DOWN'):
        set_data_plane(world, port, status)

    world.receiver.wait_for(2, '/tenant-a')
    world.settle()
    assert [
        (w.path, w.event['event_type'], w.traits['data_plane_status'])
        for w in world.receiver.webhooks
    ] == [
        ('/tenant-a', 'port.update.end', 'DOWN'),
        ('/tenant-a/ok', 'doctor.port.cleared', 'ACTIVE'),
        ('/tenant-a', 'port.update.end', 'DOWN'),
    ]
    assert world.receiver.webhooks[0].traits['device_id'] == server


def test_an_unreadable_notification_costs_no_other(world, caplog):
    world.subscribe('tenant-a')
    for payload in (None, {}, {'instance_id': 1, 'state': [], 'tenant_id': 2}):
        world.nova_bus.send(
            'nova', 'notifications', 'compute.instance.update', 'id', payload
        )

    world.cloud.set_state(world.ids('compute1', 'tenant-a')[0], 'error')

    world.receiver.wait_for(1, '/tenant-a')
    assert caplog.text.count('Cannot read compute.instance.update id') >= 3


@pytest.mark.parametrize('database', ['mysql', 'postgresql'])
def test_replicas_evaluate_what_came_meanwhile_once(make_cluster, database):
    world = make_cluster(database, servers_per_host=40)
    world.doctor.start('api', 'notifier')
    world.subscribe('tenant-a', repeat_actions=True)
    world.doctor.kill('notifier')
    servers = world.ids('compute1', 'tenant-a')

    for server in servers[:10]:
        world.cloud.set_state(server, 'error')
    world.doctor.start('notifier', 'notifier.2')
    for server in servers[10:]:
        world.cloud.set_state(server, 'error')

    world.receiver.wait_for(20, '/tenant-a')
    world.settle()
    assert ids_of(world.receiver.webhooks) == servers
