"""Commands, and the order of hosts."""

import shlex

import hypothesis
import pytest
from hypothesis import strategies

from doctor.dashboard import advice, fleet


@hypothesis.given(strategies.text())
def test_a_name_is_one_word_of_a_command_or_there_is_no_command(name):
    line = advice.command('host take-back', name)

    if name.isprintable():
        guard = ['--'] * name.startswith('-')
        assert shlex.split(line)[3:] == [*guard, name]
    else:
        assert line is None


def host(name, state='ok', **changes):
    own = {'aliases': [f'{name}.example'], 'other_fault_ids': []}
    return own | {'name': name, 'state': state, 'protected': True} | changes


TILES = fleet.tiles(
    [
        host('c10'),
        host('c2', protected=False),
        host('c3', 'fenced'),
        host('c4', other_fault_ids=['fan']),
        host('c5', 'silenced'),
        host('c6'),
    ],
    [{'under_way': [{'host': 'c5'}, {'host': 'c3'}]}],
)
DOMAINS = [
    {'name': 'Rack1', 'hosts': ['c10', 'c2']},
    {'name': 'rack2', 'hosts': ['c3', 'c4', 'c5']},
    {'name': 'feed', 'hosts': ['c2', 'c4']},
    {'name': 'empty', 'hosts': []},
]


def test_the_worst_comes_first_and_no_host_is_left_out():
    assert [
        (
            group.domain and group.domain['name'],
            [f'{tile.name} {tile.state}' for tile in group.tiles],
        )
        for group in fleet.groups(TILES, DOMAINS)
    ] == [
        ('rack2', ['c3 fenced', 'c4 degraded', 'c5 maintenance']),
        ('feed', ['c4 degraded', 'c2 ok']),
        ('Rack1', ['c2 ok', 'c10 ok']),
        (None, ['c6 ok']),
    ]


@pytest.mark.parametrize(
    ('search', 'show', 'names'),
    [
        (' C10 ', '', ['c10']),
        ('c6.example', '', ['c6']),
        ('rack1', '', ['c2', 'c10']),
        ('', 'unprotected', ['c2']),
        ('feed', 'troubled', ['c4']),
    ],
)
def test_the_search(search, show, names):
    chosen = fleet.chosen(TILES, DOMAINS, search, show)

    assert [tile.name for tile in chosen] == names


def test_one_dead_host_among_thousands_shows_on_the_bar():
    states = ['fenced'] + ['ok'] * 9999
    tiles = [fleet.Tile('c', state, None, {}) for state in states]

    shares = dict(fleet.Group(None, tiles).shares)

    assert shares['bad'] > 0.02
    assert round(sum(shares.values()), 6) == 1
