import gc
import json
from pathlib import Path

import hypothesis
import pytest

from doctor.cmd import assembly  # noqa: F401 (it declares every table)
from doctor.core import migrations
from doctor.core.database import Database
from tests.support import servers
from tests.support.receiver import Receiver

hypothesis.settings.register_profile(
    'seeded', derandomize=True, database=None, deadline=None
)
hypothesis.settings.load_profile('seeded')


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Clusters use the same queues, so no two may run at once."""
    for item in items:
        in_a_cluster = 'make_cluster' in item.fixturenames
        group = 'cluster' if in_a_cluster else item.path.stem
        item.add_marker(pytest.mark.xdist_group(group))


def pytest_collection_finish():
    """What is imported by now stays, so no collection need walk it."""
    gc.freeze()
    gc.set_threshold(10_000)


@pytest.fixture(params=servers.DATABASES)
def database_url(request, tmp_path):
    with servers.database(request.param, tmp_path) as url:
        yield url


@pytest.fixture
def db(database_url):
    db = Database(database_url)
    migrations.upgrade(db)
    yield db
    db.close()


@pytest.fixture
def receiver():
    with Receiver() as receiver:
        yield receiver


@pytest.fixture
def sample():
    """Reads a message that was captured from real OpenStack."""
    folder = Path(__file__).parent / 'samples'
    return lambda name: json.loads((folder / name).read_bytes())
