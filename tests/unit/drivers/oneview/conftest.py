import contextlib

import pytest

from tests.support.oneview import OneView


@pytest.fixture
def make_oneview(tmp_path):
    with contextlib.ExitStack() as stack:
        yield lambda **how: stack.enter_context(OneView(tmp_path, **how))


@pytest.fixture
def oneview(make_oneview):
    return make_oneview()
