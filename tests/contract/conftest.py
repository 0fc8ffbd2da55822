import pytest

from doctor.simulator import Simulator
from tests.contract.clouds import LabCloud, SimulatedCloud


@pytest.fixture(
    scope='module',
    params=['simulator', pytest.param('lab', marks=pytest.mark.openstack)],
)
def cloud(request):
    if request.param == 'lab':
        yield LabCloud()
    else:
        with Simulator(heartbeat_interval=0.1) as simulator:
            yield SimulatedCloud(simulator)


@pytest.fixture
def server_id(cloud):
    """A running server of tenant-a on `cloud.host`."""
    server_id = cloud.boot('tenant-a')
    yield server_id
    cloud.delete(server_id)
