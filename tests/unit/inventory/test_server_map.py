import pytest
from hypothesis import given
from hypothesis import strategies as st

from doctor.inventory.server_map import ServerMap
from tests.support.examples import server

HOSTS = ('a', 'b', 'c')


def where(servers):
    return [host for host in HOSTS if servers.on_host(host)]


def holding(*news):
    servers = ServerMap()
    for item in news:
        servers.update(item)
    return servers


@given(st.lists(st.sampled_from(HOSTS), min_size=1), st.booleans(), st.data())
def test_disorder_and_duplicates_end_in_the_truth(path, deleted, data):
    history = [server(host, n / 10) for n, host in enumerate(path)]
    history += [None] * deleted
    repeats = data.draw(st.lists(st.sampled_from(history)))
    servers = ServerMap()

    for news in data.draw(st.permutations(history + repeats)):
        servers.update(news) if news else servers.delete('s')

    assert where(servers) == ([] if deleted else path[-1:])


@pytest.mark.parametrize('seconds', [5.7, 9])
def test_a_snapshot_cannot_undo_a_newer_notification(seconds):
    servers = holding(server('a', 5.2))

    def snapshot():
        page = [server('a', 5)]
        servers.update(server('b', seconds))
        yield from page

    servers.correct(snapshot())

    assert where(servers) == ['b']


def test_a_snapshot_cannot_bring_a_deleted_server_back():
    servers = holding(server('a'))
    servers.delete('s')

    servers.correct([server('a', 9)])

    assert where(servers) == []


@pytest.mark.parametrize('seconds', [5, 9])
def test_a_snapshot_mends_a_missed_move_for_good(seconds):
    servers = holding(server('a', 5.2))

    servers.correct([server('b', seconds)])
    servers.update(server('a', 5.1))

    assert where(servers) == ['b']


def test_a_server_that_a_snapshot_lacks_is_named_but_kept():
    servers = holding(server('a'), server('b', id='listed'))

    assert servers.correct([server('b', id='listed')]) == {'s'}
    assert where(servers) == ['a', 'b']


def test_changes_stay_unsaved_until_saving_succeeds():
    servers = holding(server('a'))
    with pytest.raises(OSError), servers.saving(9):
        raise OSError

    with servers.saving(9) as changes:
        assert changes == {'s': server('a')}
    servers.correct([server('a')])
    with servers.saving(9) as changes:
        assert changes == {}


def test_a_server_that_keeps_changing_holds_no_other_back_from_saving():
    servers = holding(*(server(id=id) for id in 'abc'))
    saved = []

    for seconds in 1, 2, 3:
        with servers.saving(1) as changes:
            saved += changes
        servers.update(server(id='a', seconds=seconds))

    assert saved == ['a', 'b', 'c']
