"""Hosts by fault domain, the troubled ones first. No I/O."""

import collections
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import NamedTuple

from doctor.dashboard.reading import Json
from doctor.dashboard.words import Tone, natural, tone_of

_RANKS = {Tone.BAD: 0, Tone.WARN: 1, Tone.BUSY: 2}
_LEAST_SHARE = 0.03


class Tile(NamedTuple):
    name: str
    state: str
    tone: Tone
    host: Json


@dataclass(frozen=True)
class Group:
    domain: Json | None  # None for the hosts that are in no domain
    tiles: list[Tile]

    @property
    def states(self) -> collections.Counter[str]:
        return collections.Counter(tile.state for tile in self.tiles)

    @property
    def shares(self) -> list[tuple[Tone, float]]:
        """Of a bar, on which one dead host among thousands still shows."""
        least = _LEAST_SHARE * len(self.tiles)
        sizes = {state: max(n, least) for state, n in self.states.items()}
        whole = sum(sizes.values())
        return [(tone_of(state), n / whole) for state, n in sizes.items()]

    @property
    def exposed(self) -> int:
        return sum(not tile.host['protected'] for tile in self.tiles)

    @property
    def troubled(self) -> list[Tile]:
        return [tile for tile in self.tiles if tile.state != 'ok']


def tiles(hosts: Iterable[Json], sessions: Iterable[Json]) -> list[Tile]:
    in_maintenance = {w['host'] for s in sessions for w in s['under_way']}
    found = []
    for host in hosts:
        state = _state(host, in_maintenance)
        found.append(Tile(host['name'], state, tone_of(state), host))
    return sorted(found, key=lambda tile: (_rank(tile), natural(tile.name)))


def chosen(
    tiles: list[Tile], domains: list[Json], search: str, show: str
) -> list[Tile]:
    """`search` is part of a name of a host, or of one of its domains."""
    if show == 'troubled':
        tiles = [tile for tile in tiles if tile.state != 'ok']
    elif show == 'unprotected':
        tiles = [tile for tile in tiles if not tile.host['protected']]
    if not (text := search.strip().casefold()):
        return tiles
    members = {
        host
        for domain in domains
        if text in domain['name'].casefold()
        for host in domain['hosts']
    }
    return [
        tile
        for tile in tiles
        if tile.name in members
        or any(
            text in n.casefold() for n in (tile.name, *tile.host['aliases'])
        )
    ]


def groups(tiles: list[Tile], domains: list[Json]) -> list[Group]:
    """A host is in the group of each of its domains."""
    homes = collections.defaultdict(list)
    found, rest = [], Group(None, [])
    for domain in sorted(domains, key=lambda each: natural(each['name'])):
        found.append(group := Group(domain, []))
        for host in domain['hosts']:
            homes[host].append(group)
    for tile in tiles:
        for group in homes.get(tile.name, [rest]):
            group.tiles.append(tile)
    filled = [group for group in (*found, rest) if group.tiles]
    return sorted(
        filled, key=lambda group: (_rank(group.tiles[0]), -len(group.troubled))
    )


def _state(host: Json, in_maintenance: Collection[str]) -> str:
    state: str = host['state']
    if host['name'] in in_maintenance and state in ('ok', 'silenced'):
        return 'maintenance'
    return 'degraded' if state == 'ok' and host['other_fault_ids'] else state


def _rank(tile: Tile) -> int:
    return _RANKS.get(tile.tone, len(_RANKS))
