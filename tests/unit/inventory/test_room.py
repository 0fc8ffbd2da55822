from collections import Counter
from datetime import UTC, datetime

from hypothesis import given, settings
from hypothesis import strategies as st

from doctor.inventory.model import Flavor, Server
from doctor.inventory.room import Group, Room, place, tied

NOW = datetime(2030, 1, 1, tzinfo=UTC)


def server(id, size=1, host='old'):
    flavor = Flavor('f', size, 1024 * size, 10 * size, 0)
    return Server(id, id, 'p', 'u', host, 'active', None, flavor, NOW)


def room(host, size):
    return Room(host, size, 1024 * size, 10 * size)


def test_the_largest_goes_first():
    servers = [server('small'), server('large', 2)]

    placed = place(servers, [room('a', 2), room('b', 1)], [], {})

    assert placed == {'large': 'a', 'small': 'b'}


def test_rank_goes_before_size():
    servers = [server('large', 2), server('urgent')]

    placed = place(servers, [room('a', 2)], [], {}, {'urgent': 1})

    assert placed == {'urgent': 'a', 'large': None}


def test_any_one_resource_can_be_short():
    for short in ('vcpus', 'memory_mb', 'disk_gb'):
        rooms = [room('a', 9)._replace(**{short: 0})]
        assert place([server('s')], rooms, [], {}) == {'s': None}


def test_a_shared_pool_of_disks_is_never_short():
    rooms = [room('a', 1)._replace(disk_gb=None)]
    assert place([server('s')], rooms, [], {}) == {'s': 'a'}


def test_only_hard_policies_bind():
    def host_under(policy):
        group = Group('g', policy, {'s', 'peer'})
        rooms = [room('a', 9), room('b', 9), room('c', 9)]
        peer = {'peer': 'a' if 'anti' in policy else 'c'}
        return place([server('s')], rooms, [group], peer)['s']

    assert host_under('anti-affinity') == 'b'
    assert host_under('affinity') == 'c'
    assert host_under('soft-anti-affinity') == host_under('soft-affinity')


def test_affinity_ties_those_whose_peers_must_leave_too():
    servers = [server('one'), server('two'), server('lone'), server('stray')]
    groups = [
        Group('pair', 'affinity', {'one', 'two'}),
        Group('single', 'affinity', {'lone'}),
        Group('split', 'affinity', {'stray', 'away'}),
    ]

    assert tied(servers, ['old'], groups, {'away': 'a'}) == {'one', 'two'}


@settings(derandomize=True, deadline=None, max_examples=60)
@given(
    sizes=st.lists(st.integers(1, 4), max_size=8),
    free=st.lists(st.integers(0, 8), max_size=4),
    limit=st.integers(1, 2),
)
def test_no_host_is_overfilled_and_none_is_overlooked(sizes, free, limit):
    servers = [server(str(n), size) for n, size in enumerate(sizes)]
    rooms = [room(f'host{n}', size) for n, size in enumerate(free)]
    group = Group('g', 'anti-affinity', {s.id for s in servers[::2]}, limit)

    placed = place(servers, [room('old', 99), *rooms], [group], {})

    left = {each.host: each.vcpus for each in rooms}
    members = Counter(placed[id] for id in group.members)
    for each in servers:
        if placed[each.id]:
            left[placed[each.id]] -= each.flavor.vcpus
    assert all(left[h] >= 0 and members[h] <= limit for h in left)
    for each in (each for each in servers if not placed[each.id]):
        for host in left:
            barred = each.id in group.members and members[host] == limit
            assert barred or left[host] < each.flavor.vcpus
