import pytest

from doctor.simulator import Simulator


@pytest.fixture
def simulator():
    with Simulator() as simulator:
        yield simulator
