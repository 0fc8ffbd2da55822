"""One Doctor serves all the tests of a file."""

import uuid

import pytest

from tests.support import servers
from tests.support.deployment import Threads
from tests.support.domains import Outsider
from tests.support.world import World


@pytest.fixture(scope='module')
def shared_world(tmp_path_factory):
    folder = tmp_path_factory.mktemp('domains')
    with servers.database('sqlite', folder) as url:
        doctor = Threads(folder, url, f'doctor-local:///{uuid.uuid4()}')
        with World(doctor, servers_per_host=0) as world:
            # So all that a test sees stored was stored by the API.
            doctor.configure(domains={'refresh_interval': 3600})
            doctor.start('api', 'inspector')
            yield world


@pytest.fixture
def world(shared_world):
    world = shared_world
    yield world
    world.sim.intercept_placement(None)
    for domain in world.operator.domains():
        world.operator.delete_domain(domain['id'])
    for aggregate in world.sim.aggregates.all():
        world.sim.aggregates.delete(aggregate.id)
    for service in world.cloud.services():
        generation = service.provider.generation
        world.sim.aggregates.set_traits(service.host, [], generation)
        world.cloud.set_aggregates(service.host, [], None)


@pytest.fixture
def doctor(world):
    return world.operator


@pytest.fixture
def outsider(world):
    return Outsider(world.login('admin'))
