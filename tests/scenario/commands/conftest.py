import pytest

from tests.support.commands import sandbox


@pytest.fixture(scope='module')
def box():
    with sandbox('--hosts', '4', '--servers-per-host', '2') as box:
        yield box
