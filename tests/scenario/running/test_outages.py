"""What Doctor stands on goes away, and comes back."""

import uuid

import pytest
import requests

from doctor.cmd import options
from doctor.core.transport import Transport
from doctor.simulator.notifications import Notifier
from tests.support import servers
from tests.support.deployment import Threads
from tests.support.valve import Valve
from tests.support.waiting import wait_until
from tests.support.world import World, event, ids_of


def test_the_map_catches_up_with_what_a_lost_broker_never_brought(
    make_cluster,
):
    world = make_cluster()
    broker = world.enter_context(Valve(world.doctor.transport_url))
    broker.open()
    world.doctor.configure(DEFAULT={'transport_url': broker.url})
    world.doctor.start('inspector', 'api')

    broker.close()
    world.cloud.notifying = False
    booted = world.cloud.boot('tenant-a', 'compute1').id
    broker.open()

    wait_until(lambda: booted in world.mapped('compute1'))


def test_each_cells_bus_is_heard(idle):
    world, cell = idle, f'doctor-local:///{uuid.uuid4()}'
    buses = [world.doctor.transport_url, cell]
    world.doctor.configure(nova={'notification_transport_url': buses})
    world.doctor.start()
    world.subscribe('tenant-a')
    conf = options.load([f'--config-file={world.doctor.config_file()}'])
    conductor = Notifier(Transport(conf, url=cell).oslo)
    conductor.start()
    world.callback(conductor.stop)
    first, second = world.ids('compute1', 'tenant-a')

    world.cloud.reset_state(first, 'error')
    world.cloud.notifying = False
    before = world.cloud.server(second)
    world.cloud.move(second, 'compute2')
    world.cloud.reset_state(second, 'error')
    conductor.server_updated(before, world.cloud.server(second))

    assert ids_of(world.receiver.wait_for(2, '/tenant-a')) == [first, second]
    wait_until(lambda: second in world.mapped('compute2'))


def test_without_keystone_and_nova_owners_are_told_and_actions_wait(world):
    world.subscribe('tenant-a')
    wait_until(lambda: world.mapped('compute1'))
    world.sim.stop()
    world.doctor.restart(*world.doctor.running)

    world.fail('compute1')

    webhooks = world.receiver.wait_for(2, '/tenant-a')
    assert ids_of(webhooks) == world.ids('compute1', 'tenant-a')
    assert not world.cloud.service('compute1').forced_down
    world.sim.start()
    wait_until(lambda: world.states('compute1') == {'error'})


@pytest.mark.parametrize('kind', ['mysql', 'postgresql'])
def test_without_the_database_the_doors_say_so_and_all_resumes(kind, tmp_path):
    with servers.database(kind, tmp_path) as url, Valve(url) as database:
        database.open()
        doctor = Threads(tmp_path, database.url, f'doctor-local:///{kind}')
        with World(doctor) as world:
            doctor.start()
            world.subscribe('tenant-a')

            database.close()
            refusals = [
                world.post(event('compute1')),
                world.call('admin', 'GET', '/v1/faults'),
                world.call('tenant-a', 'GET', '/v2/alarms'),
                requests.get(f'{doctor.api}/healthcheck'),
                requests.get(f'{doctor.monitor}/healthcheck'),
            ]
            database.open()

            assert {refusal.status_code for refusal in refusals} == {503}
            world.fail('compute1')
            world.receiver.wait_for(2, '/tenant-a')
            world.wait_until_marked('compute1')


@pytest.mark.parametrize('kind', ['mysql', 'postgresql'])
def test_an_idle_api_answers_at_once_after_the_databases_return(
    kind, tmp_path
):
    with servers.database(kind, tmp_path) as url, Valve(url) as database:
        database.open()
        doctor = Threads(tmp_path, database.url, f'doctor-local:///{kind}')
        with World(doctor) as world:
            doctor.start('api')
            assert world.operator.faults() == []

            database.close()
            database.open()

            assert world.operator.faults() == []
