"""Separate processes on RabbitMQ, killed after a report was acknowledged."""

import threading

import pytest

from tests.support import servers
from tests.support.deployment import Processes
from tests.support.waiting import wait_until
from tests.support.world import World, ids_of, server_actions


@pytest.fixture
def cluster(make_cluster):
    world = make_cluster()
    world.doctor.start()
    world.subscribe('tenant-a')
    return world


def assert_all_heard(world, host):
    """Duplicates are allowed, if they carry the same id."""
    deliveries = world.wait_for_deliveries(host)
    assert {delivery['state'] for delivery in deliveries} == {'delivered'}
    own = world.ids(host, 'tenant-a')
    heard = {
        webhook.headers['webhook-id']: webhook
        for webhook in world.receiver.at('/tenant-a')
        if webhook.server_id in own
    }
    assert ids_of(heard.values()) == own


@pytest.mark.parametrize('database', ['mysql', 'postgresql'])
def test_killing_any_service_loses_no_alarm(make_cluster, database):
    world = make_cluster(database, hosts=4)
    world.doctor.configure(actions={'max_hosts_down': 4, 'max_share_down': 1})
    world.doctor.start()
    world.subscribe('tenant-a')

    for host, victims in [
        ('compute1', ['monitor']),
        ('compute2', ['inspector']),
        ('compute3', ['notifier']),
        ('compute4', ['monitor', 'inspector', 'notifier', 'api']),
    ]:
        world.fail(host)
        world.doctor.kill(*victims)
        world.doctor.start(*victims)

        assert_all_heard(world, host)
        world.wait_until_marked(host)
        assert world.states(host) == {'error'}


def test_a_message_that_died_with_its_consumer_is_found_again(cluster):
    for host, victim in [('compute1', 'inspector'), ('compute2', 'notifier')]:
        cluster.doctor.freeze(victim)
        cluster.report(host)
        wait_until(lambda: cluster.unclaimed_messages() == [victim])  # noqa: B023
        cluster.doctor.kill(victim)
        # Not even the broker has it now.
        servers.delete_queues(
            cluster.doctor.transport_url, f'doctor.{victim}.info'
        )

        cluster.doctor.start(victim)

        assert_all_heard(cluster, host)


def test_a_webhook_in_flight_is_sent_again_with_its_id(cluster):
    cluster.callback((killed := threading.Event()).set)
    cluster.receiver.answer = lambda webhook: killed.wait() and 200
    cluster.report('compute1')
    cluster.receiver.wait_for(2, '/tenant-a')

    cluster.doctor.kill('notifier')
    killed.set()
    cluster.doctor.start('notifier')

    cluster.receiver.wait_for(4, '/tenant-a')
    assert_all_heard(cluster, 'compute1')


def test_a_successor_looks_at_nova_instead_of_resending(cluster):
    for act in (cluster.fail, cluster.mend):
        calls = cluster.hold_nova(server_actions, acted=True)
        act('compute1')
        calls.wait_for(4)
        cluster.doctor.kill('inspector')
        calls.release()
        cluster.doctor.start('inspector')
        if act == cluster.fail:
            cluster.wait_until_marked('compute1')

    cluster.wait_for_fault('compute1', 'cleared')
    for id in cluster.ids('compute1'):
        assert cluster.actions(id) == ['os-resetState', 'reboot']


def test_a_frozen_inspector_writes_nothing_once_it_is_replaced(cluster):
    ids = cluster.ids('compute1')
    looks = cluster.hold_nova(lambda _, path: path[9:] in ids, acted=True)
    cluster.fail('compute1')
    looks.wait_for(4)
    cluster.doctor.freeze('inspector')
    looks.release()  # it will wake to answers that say "active"

    cluster.doctor.start('inspector.2')
    cluster.wait_until_marked('compute1')
    cluster.doctor.thaw('inspector')

    wait_until(lambda: 'has taken over' in cluster.doctor.log('inspector'))
    assert [cluster.actions(id) for id in ids] == [['os-resetState']] * 4


def test_alarms_leave_with_no_broker_at_all(make_cluster):
    world = make_cluster()
    nowhere = f'rabbit://guest:guest@127.0.0.1:{servers.free_port()}/'
    world.doctor.configure(DEFAULT={'transport_url': nowhere})
    world.doctor.start()
    world.subscribe('tenant-a')

    world.fail('compute1')

    assert_all_heard(world, 'compute1')
    world.doctor.stop('monitor', 'inspector', 'notifier', 'api')


def test_killing_doctor_serve_loses_no_alarm(tmp_path):
    doctor = Processes(tmp_path, f'sqlite:///{tmp_path}/db', 'doctor-local://')
    with World(doctor) as world:
        doctor.start('serve')
        world.subscribe('tenant-a')

        world.fail('compute1')
        doctor.kill('serve')
        doctor.start('serve')

        assert_all_heard(world, 'compute1')
        world.wait_until_marked('compute1')
        doctor.stop('serve')
