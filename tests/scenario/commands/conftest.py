import functools

import pytest

from tests.support.commands import sandbox
from tests.support.quick_cli import QuickCli


@pytest.fixture(scope='module')
def box():
    with sandbox('--hosts', '4', '--servers-per-host', '2') as box:
        yield box


@pytest.fixture(scope='module')
def bare():
    """`doctor`, with nothing in its environment."""
    with QuickCli() as doctor:
        yield doctor


@pytest.fixture
def doctor(bare, box):
    return functools.partial(
        bare, OS_CLIENT_CONFIG_FILE=box['clouds'], OS_CLOUD='admin'
    )
