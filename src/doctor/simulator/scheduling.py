"""What the simulated hosts have room for, and where the scheduler sends it."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

from doctor.simulator.compute import Compute
from doctor.simulator.records import (
    Group,
    Resources,
    Server,
    room_for,
    stable_id,
)

POLICIES = ('affinity', 'anti-affinity', 'soft-affinity', 'soft-anti-affinity')


class Scheduling(Compute):
    """The part of the cloud that is Placement's and the scheduler's."""

    def set_capacity(
        self, host: str, servers: int | None = None, **amounts: int
    ) -> None:
        """Let a host hold so many `servers` in all, its own included.

        Or name any of `vcpus`, `memory_mb` and `disk_gb`.
        """
        with self._lock:
            old = self.service(host).capacity
            base = old if servers is None else room_for(servers)
            self._change_service(host, capacity=replace(base, **amounts))

    def allocations(self, host: str) -> dict[str, Resources]:
        """By server. One that moves holds its share at both ends."""
        with self._lock:
            ids = self._residents[host].union(self._claims(host).values())
            servers = map(self.server, ids)
            return {s.id: s.needs for s in servers if not s.deleted}

    def used(self, host: str) -> Resources:
        return sum(self.allocations(host).values(), Resources())

    def has_room(self, host: str, needs: Resources) -> bool:
        return self.service(host).capacity.holds(self.used(host) + needs)

    def groups(self) -> list[Group]:
        with self._lock:
            return list(self._state.groups.values())

    def create_group(
        self, policy: str, members: Iterable[str], max_per_host: int = 1
    ) -> Group:
        """Group some servers, wherever they are. Each can be in one group."""
        if policy not in POLICIES:
            raise ValueError(f'Nova has no group policy {policy!r}')
        with self._lock:
            servers = [self.server(id) for id in members]
            if any(server.group_id for server in servers):
                raise ValueError('A server can be in one group only')
            id = str(stable_id('group', len(self._state.groups) + 1))
            ids = tuple(server.id for server in servers)
            group = Group(id, policy, ids, max_per_host)
            self._state.groups[id] = group
            for server in servers:
                self._state.servers[server.id] = replace(server, group_id=id)
            return group

    def _claims(self, host: str) -> dict[str, str]:
        return self._state.claims.setdefault(host, {})

    def _choose_host(self, server: Server) -> str | None:
        """The emptiest that will do. Members count where they are recorded."""
        now = self.now()
        others = self._other_members(server)
        hosts = [
            service.host
            for service in self.services()
            if service.is_up(now)
            and not service.disabled
            and service.host != server.host
            and self._group_admits(server, others, service.host)
        ]
        hosts.sort(
            key=lambda h: len(self._residents[h]) + len(self._claims(h))
        )
        return next((h for h in hosts if self.has_room(h, server.needs)), None)

    def _other_members(self, server: Server) -> Counter[str]:
        group = self._state.groups.get(server.group_id or '')
        members = map(self.server, group.members if group else ())
        return Counter(
            member.host
            for member in members
            if member.host and not member.deleted and member.id != server.id
        )

    def _group_admits(
        self, server: Server, others: Counter[str], host: str
    ) -> bool:
        if not others or not server.group_id:
            return True
        group = self._state.groups[server.group_id]
        if group.policy == 'anti-affinity':
            return others[host] < group.max_per_host
        return group.policy != 'affinity' or host in others
