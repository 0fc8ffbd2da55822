"""Where there is room for servers: Placement's figures, by Nova's names."""

from collections.abc import Collection, Iterator, Mapping

from keystoneauth1.session import Session
from oslo_config import cfg

from doctor.drivers.nova.base import Json, NovaApi, calling_nova
from doctor.drivers.placement import Placement, Resources
from doctor.inventory.model import Flavor, Server
from doctor.inventory.room import Group, Room, place, tied

# Candidates beyond one for each server: some are down, or barred by a group.
SPARE_CANDIDATES = 16
# Each costs a request and a trial, so beyond this the whole list is cheaper.
MAX_SAMPLE = 32

_CLASSES = ('VCPU', 'PCPU', 'MEMORY_MB', 'DISK_GB')


class Rooms(NovaApi):
    """Safe to share between threads. It only reads, and reserves nothing."""

    def __init__(self, session: Session, conf: cfg.ConfigOpts) -> None:
        super().__init__(session, conf)
        self._placement = Placement(session, conf)

    def read(self, excluded: Collection[str] = ()) -> list[Room]:
        """The rooms of all hosts that are up and enabled, and not full.

        That is one request to Placement, and Nova's list of hypervisors.
        """
        free = self._placement.list_free({'MEMORY_MB': 1})
        with calling_nova():
            return [
                _room(node, free[node['id']])
                for node in self._list('/os-hypervisors/detail', 'hypervisors')
                if node['id'] in free and _is_open(node, excluded)
            ]

    def misfits(
        self,
        servers: Collection[Server],
        leaving: Collection[str],
        groups: Collection[Group],
        hosts_of_members: Mapping[str, str | None],
        ranks: Mapping[str, int] = {},
    ) -> list[Server]:
        """The servers for which no host has room, those in `leaving` aside.

        See `place` for the arguments, and for what the estimate ignores. It
        also takes pinned and shared processors for the same. Sizes are what
        the servers hold in Placement, so a root volume takes no local disk.

        The cost depends on the servers and not on the cloud, as long as they
        fit on a sample of its hosts. All hosts are read only before saying
        that there is no room.
        """
        stuck = tied(servers, leaving, groups, hosts_of_members)
        movable = [server for server in servers if server.id not in stuck]
        if movable:
            needs = self._needs(movable)
            sized = [_sized(each, needs[each.id]) for each in movable]
            for rooms in self._ever_more_rooms(needs.values(), leaving):
                placed = place(sized, rooms, groups, hosts_of_members, ranks)
                if all(placed.values()):
                    break
            else:
                stuck |= {id for id, host in placed.items() if not host}
        return [server for server in servers if server.id in stuck]

    def _needs(self, servers: Collection[Server]) -> dict[str, Resources]:
        """Two requests for each host: one server leads to all the others."""
        held: dict[str, Resources] = {}
        for server in servers:
            if server.id not in held:
                for id, share in self._placement.held_by(server.id).items():
                    if 'MEMORY_MB' in share:
                        held.update(self._placement.held_on(id))
        return {s.id: held.get(s.id) or _of_flavor(s.flavor) for s in servers}

    def _ever_more_rooms(
        self, needs: Collection[Resources], leaving: Collection[str]
    ) -> Iterator[list[Room]]:
        largest = {
            kind: max(each.get(kind, 0) for each in needs) for kind in _CLASSES
        }
        limit = min(len(needs), MAX_SAMPLE) + len(leaving) + SPARE_CANDIDATES
        rooms = []
        for id, free in self._placement.list_free(largest, limit).items():
            with calling_nova():
                found = self._find(f'/os-hypervisors/{id}', id)
                if not found or not _is_open(found['hypervisor'], leaving):
                    continue
                rooms.append(_room(found['hypervisor'], free))
            yield rooms
        yield self.read(leaving)


def _is_open(node: Json, excluded: Collection[str]) -> bool:
    return (
        (node['state'], node['status']) == ('up', 'enabled')
        and node['hypervisor_type'] != 'ironic'
        and node['service']['host'] not in excluded
    )


def _processors(resources: Resources) -> int:
    return resources.get('VCPU', 0) + resources.get('PCPU', 0)


def _room(node: Json, free: Resources) -> Room:
    host = node['service']['host']
    return Room(
        host, _processors(free), free['MEMORY_MB'], free.get('DISK_GB')
    )


def _of_flavor(flavor: Flavor) -> Resources:
    return {
        'VCPU': flavor.vcpus,
        'MEMORY_MB': flavor.memory_mb,
        'DISK_GB': flavor.root_gb + flavor.ephemeral_gb,
    }


def _sized(server: Server, needs: Resources) -> Server:
    flavor = server.flavor._replace(
        vcpus=_processors(needs),
        memory_mb=needs.get('MEMORY_MB', 0),
        root_gb=needs.get('DISK_GB', 0),
        ephemeral_gb=0,
    )
    return server._replace(flavor=flavor)
