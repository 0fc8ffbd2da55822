import contextlib
import os
import uuid

import pytest

from tests.support import servers
from tests.support.deployment import Threads
from tests.support.forks import Forks
from tests.support.world import World


@pytest.fixture(autouse=True)
def no_public_authorities(monkeypatch):
    """They take long to read, and vouch for nothing on loopback."""
    monkeypatch.setenv('SSL_CERT_FILE', os.devnull)


@pytest.fixture
def make_world(tmp_path):
    """Services as threads, on the in-process bus. Nothing is started."""
    with contextlib.ExitStack() as stack:

        def make(database='sqlite', **cloud):
            url = stack.enter_context(servers.database(database, tmp_path))
            doctor = Threads(tmp_path, url, f'doctor-local:///{uuid.uuid4()}')
            return stack.enter_context(World(doctor, **cloud))

        yield make


@pytest.fixture
def idle(make_world):
    """A world whose Doctor can still be configured."""
    return make_world()


@pytest.fixture
def world(idle):
    idle.doctor.start()
    return idle


@pytest.fixture(params=servers.DATABASES)
def world_on_each_database(request, make_world):
    world = make_world(request.param)
    world.doctor.start()
    return world


@pytest.fixture
def make_cluster(tmp_path):
    """Services as processes, on RabbitMQ. Nothing is started."""
    with contextlib.ExitStack() as stack:

        def make(database='mysql', deployment=Forks, **cloud):
            broker = servers.url_of('rabbitmq')
            url = stack.enter_context(servers.database(database, tmp_path))
            doctor = deployment(tmp_path, url, broker)
            return stack.enter_context(World(doctor, **cloud))

        yield make
