"""Whether servers would fit on other hosts. An estimate, without I/O."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

from doctor.inventory.model import Flavor, Server

# The policies that Nova enforces. The soft ones only express a wish.
AFFINITY = 'affinity'
ANTI_AFFINITY = 'anti-affinity'


class Group(NamedTuple):
    id: str
    policy: str  # Nova's word
    members: Collection[str]  # server ids
    max_per_host: int = 1  # under anti-affinity


class Room(NamedTuple):
    """What a host has free, after allocation ratios and reservations."""

    host: str
    vcpus: int
    memory_mb: int
    disk_gb: int | None  # None where disks come from a shared pool

    def less(self, flavor: Flavor) -> 'Room | None':
        """What is left with one more server, if that fits."""
        vcpus = self.vcpus - flavor.vcpus
        memory_mb = self.memory_mb - flavor.memory_mb
        disk_gb = self.disk_gb
        if disk_gb is not None:
            disk_gb -= flavor.root_gb + flavor.ephemeral_gb
        if min(vcpus, memory_mb, disk_gb or 0) < 0:
            return None
        return Room(self.host, vcpus, memory_mb, disk_gb)


def place(
    servers: Iterable[Server],
    rooms: Iterable[Room],
    groups: Iterable[Group],
    hosts_of_members: Mapping[str, str | None],
    ranks: Mapping[str, int] = {},
) -> dict[str, str | None]:
    """Find each server another host, or None, as if all moved one by one.

    `hosts_of_members` says, by server id, where the groups' other members
    run. The server of the highest rank goes first, and among equals the
    largest, to the first host that takes it.

    It ignores zones, aggregates, cells, traits, NUMA, huge pages and devices,
    and that Nova may choose hosts less thriftily. So a host is only a hint.
    """
    waiting = sorted(
        servers, key=lambda s: (ranks.get(s.id, 0), _size(s)), reverse=True
    )
    free = {room.host: room for room in rooms}
    where = {**hosts_of_members, **{each.id: each.host for each in waiting}}
    groups_of = _hard_groups(groups)
    placed: dict[str, str | None] = dict.fromkeys(s.id for s in waiting)
    for server in waiting:
        rules = [
            (group, _others(group, server.id, where))
            for group in groups_of[server.id]
        ]
        for host, room in free.items():
            if (
                host != server.host
                and (rest := room.less(server.flavor))
                and all(_admits(*rule, host) for rule in rules)
            ):
                free[host] = rest
                placed[server.id] = where[server.id] = host
                break
    return placed


def tied(
    servers: Collection[Server],
    leaving: Collection[str],
    groups: Iterable[Group],
    hosts_of_members: Mapping[str, str | None],
) -> set[str]:
    """The servers that hard affinity keeps on the hosts that they must leave.

    Nova moves one server at a time, and only to where the others are.
    """
    where = {**hosts_of_members, **{each.id: each.host for each in servers}}
    groups_of = _hard_groups(groups)
    return {
        server.id
        for server in servers
        for group in groups_of[server.id]
        if group.policy == AFFINITY
        and (others := _others(group, server.id, where))
        and all(host in leaving or host == server.host for host in others)
    }


def _size(server: Server) -> tuple[int, int, int]:
    flavor = server.flavor
    return flavor.memory_mb, flavor.vcpus, flavor.root_gb + flavor.ephemeral_gb


def _hard_groups(groups: Iterable[Group]) -> Mapping[str, list[Group]]:
    by_member = defaultdict(list)
    for group in groups:
        if group.policy in (AFFINITY, ANTI_AFFINITY):
            for member in group.members:
                by_member[member].append(group)
    return by_member


def _others(
    group: Group, server_id: str, where: Mapping[str, str | None]
) -> Counter[str]:
    """How many of the group's other members each host has."""
    hosts = (where.get(id) for id in group.members if id != server_id)
    return Counter(filter(None, hosts))


def _admits(group: Group, others: Counter[str], host: str) -> bool:
    if group.policy == AFFINITY:
        return not others or host in others
    return others[host] < group.max_per_host
