import pytest

from tests.support.browser import Visitor, chromium


@pytest.fixture(scope='module')
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def visitor_of(browser, make_world):
    """No page may break its own policy, fail, or look outside /ui/."""
    visitors = []

    def make(world):
        visitors.append(Visitor(browser, world.doctor.api))
        return visitors[-1]

    yield make
    for visitor in visitors:
        visitor.context.close()
        assert visitor.misdeeds == []


@pytest.fixture
def visitor(visitor_of, idle):
    return visitor_of(idle)
