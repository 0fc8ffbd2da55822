import pytest
from keystoneauth1.adapter import Adapter
from keystoneauth1.identity import v3
from keystoneauth1.session import Session

from doctor.simulator import Simulator


@pytest.fixture
def simulator():
    with Simulator(page_size=5) as simulator:
        yield simulator


@pytest.fixture
def client(simulator):
    """Make an HTTP client for one service, logged in to one account."""

    def client(account, service_type='compute'):
        session = Session(v3.Password(**simulator.credentials(account)))
        return Adapter(session, service_type=service_type, raise_exc=False)

    return client
