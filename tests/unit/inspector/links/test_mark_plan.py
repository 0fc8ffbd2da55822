"""What follows a write to Neutron whose answer never came."""

from datetime import timedelta

import pytest

from doctor.inspector.links.mark_plan import Mark, State, decide
from tests.support.examples import at
from tests.support.links import port


@pytest.mark.parametrize(
    ('intent', 'covered', 'status', 'revision', 'seconds', 'expected'),
    [
        ('marking', True, None, 5, 1, ('marking', 'DOWN')),
        ('marking', True, 'DOWN', 6, 1, ('marked', None)),
        ('marking', False, 'DOWN', 6, 1, ('restoring', 'ACTIVE')),
        ('marking', False, None, 5, 1, None),  # it may still land
        ('marking', False, None, 6, 1, ('restored', None)),
        ('marking', False, None, 5, 61, ('restored', None)),
        ('restoring', False, 'DOWN', 5, 1, ('restoring', 'ACTIVE')),
        ('restoring', False, 'ACTIVE', 6, 1, ('restored', None)),
        ('restoring', True, 'DOWN', 5, 1, None),
        ('restoring', True, 'DOWN', 5, 61, ('marked', None)),
        ('restoring', True, 'ACTIVE', 6, 1, ('marking', 'DOWN')),
    ],
)
def test_the_port_shows_what_became_of_it(
    intent, covered, status, revision, seconds, expected
):
    mark = Mark('p', State(intent), '', at(0), revision=5)
    seen = port(data_plane_status=status, revision=revision)

    move = decide(mark, covered, seen, '', at(seconds), timedelta(seconds=60))

    assert (move and (move.state, move.write)) == expected
