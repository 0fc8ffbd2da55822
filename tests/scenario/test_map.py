"""The inspector's map of hosts and servers."""

from doctor.inventory import queries
from tests.support.waiting import wait_until
from tests.support.world import ids_of


def wait_for_right_map(world):
    hosts = [service.host for service in world.cloud.services()]
    wait_until(
        lambda: all(world.mapped(h) == set(world.ids(h)) for h in hosts),
        'the map to match the cloud',
    )


def test_every_page_is_loaded(make_world):
    world = make_world(servers_per_host=5, page_size=2)
    world.doctor.start()

    wait_for_right_map(world)
    assert [host['server_count'] for host in world.operator.hosts()] == [5] * 3


def test_notifications_keep_it_right_without_asking_nova(world):
    world.subscribe('tenant-a')
    world.sim.nova_calls.clear()
    moved, deleted = world.ids('compute1', 'tenant-a')

    world.cloud.move(moved, 'compute2')
    world.cloud.delete(deleted)
    booted = world.cloud.boot('tenant-a', 'compute1').id

    wait_for_right_map(world)
    assert world.sim.nova_calls == []
    world.report('compute1')
    world.wait_for_deliveries('compute1')
    assert ids_of(world.receiver.webhooks) == [booted]
    assert {call.path for call in world.sim.nova_calls} <= {'/os-services'}


def test_a_snapshot_mends_what_no_notification_told(idle):
    world = idle
    world.doctor.configure(inspector={'snapshot_interval': 0.1})
    world.doctor.start()
    world.cloud.notifying = False
    moved, deleted = world.ids('compute1', 'tenant-a')

    world.cloud.move(moved, 'compute2')
    world.cloud.delete(deleted)
    world.cloud.boot('tenant-a', 'compute3')

    wait_for_right_map(world)
    assert moved in world.mapped('compute2')


def test_an_unreadable_notification_is_passed_over(world):
    world.nova_bus.send(
        'nova', 'notifications', 'compute.instance.update', 'id', {'host': 1}
    )
    booted = world.cloud.boot('tenant-a', 'compute1').id

    wait_until(lambda: booted in world.mapped('compute1'))


def test_a_server_that_the_map_lacked_is_still_told_and_reset(world):
    world.cloud.notifying = False
    unheard_of = world.cloud.boot('tenant-a', 'compute1').id
    world.subscribe('tenant-a', unheard_of)

    world.fail('compute1')

    assert ids_of(world.receiver.wait_for(1, '/tenant-a')) == [unheard_of]
    world.wait_until_marked('compute1')
    assert world.cloud.server(unheard_of).vm_state == 'error'


def test_an_inspector_that_starts_without_nova_uses_its_stored_map(world):
    world.subscribe('tenant-a')
    wait_for_right_map(world)
    world.sim.intercept_nova(lambda *call: 503)
    world.doctor.restart('inspector')

    world.report('compute1')

    webhooks = world.receiver.wait_for(2, '/tenant-a')
    assert ids_of(webhooks) == world.ids('compute1', 'tenant-a')


def test_a_report_that_comes_before_its_host_is_known_is_not_lost(idle):
    world = idle
    world.doctor.start('monitor', 'api', 'notifier')
    world.subscribe('tenant-a')
    assert world.report('compute1')['outcome'] == 'unknown_host'

    world.doctor.start('inspector')

    world.receiver.wait_for(2, '/tenant-a')
    assert [r['outcome'] for r in world.operator.reports()] == ['accepted']


def test_a_server_booted_long_after_a_false_report_is_not_told(world):
    world.subscribe('tenant-a')
    world.report('compute1')
    world.receiver.wait_for(2, '/tenant-a')
    for _ in range(3):
        world.wait_for_next_second()
    booted = world.cloud.boot('tenant-a', 'compute1').id
    wait_until(lambda: booted in world.mapped('compute1'))

    world.report('compute1', 'up')

    world.wait_for_fault('compute1', 'cleared')
    assert len(world.wait_for_deliveries('compute1')) == 2 + 2


def test_the_copy_is_stored_when_the_inspector_is_ready(idle, monkeypatch):
    monkeypatch.setattr('doctor.inspector.maps.tracker._PATIENCE', 60)

    idle.doctor.start('inspector')

    with idle.doctor.db.read() as connection:
        stored = {server.id for server in queries.servers(connection)}
    assert stored == {server.id for server in idle.cloud.servers()}
