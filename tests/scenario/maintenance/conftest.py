import pytest


@pytest.fixture
def start(idle):
    """Starts the services that maintenance needs, with some options."""

    def start(**options):
        idle.doctor.configure(maintenance={'poll_interval': 0.05} | options)
        idle.doctor.start(
            'notifier', 'api', 'monitor', 'maintenance', 'inspector'
        )
        return idle

    return start


@pytest.fixture
def world(start):
    return start()
