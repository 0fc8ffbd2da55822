import pytest

from tests.support.browser import Visitor, chromium


@pytest.fixture(scope='module')
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def visitor(browser, idle):
    """No page may break its own policy, fail, or look outside /ui/."""
    visitor = Visitor(browser, idle.doctor.api)
    yield visitor
    visitor.context.close()
    assert visitor.misdeeds == []
