"""Neutron: the segments of networks, and what agents say of their hosts."""

import collections
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

from neutronclient.common import exceptions

from doctor.drivers.neutron.ports import (
    IDS_PER_REQUEST,
    Neutron,
    calling_neutron,
)
from doctor.inventory.ports import OVERLAY, Network, Uplinks

_TUNNELS = ('vxlan', 'geneve', 'gre')

Json = dict[str, Any]


class NeutronTopology(Neutron):
    def networks(self, ids: Iterable[str] | None = None) -> list[Network]:
        """All of them, or those of `ids` that exist."""
        with calling_neutron():
            if ids is None:
                found = self._client.list_networks()['networks']
            else:
                found = list(self._list_by('networks', 'id', ids))
            several = [n['id'] for n in found if n.get('segments')]
            subnets = self._paths_of_subnets(several)
            return [
                Network(n['id'], _paths(n), subnets.get(n['id'], {}))
                for n in found
            ]

    def uplinks(self, host: str | None = None) -> dict[str, Uplinks]:
        """By host, of those that have an agent."""
        by_host = collections.defaultdict(list)
        with calling_neutron():
            # A core plugin other than ML2 may have no agents at all.
            with suppress(exceptions.NotFound):
                wanted = {'host': host} if host else {}
                for agent in self._client.list_agents(**wanted)['agents']:
                    by_host[agent['host']].append(agent)
            return {name: _uplinks(by_host[name]) for name in by_host}

    def _paths_of_subnets(
        self, network_ids: list[str]
    ) -> dict[str, dict[str, str | None]]:
        subnets = list(self._list_by('subnets', 'network_id', network_ids))
        # Only with the `segments` plugin does a subnet name one.
        routed = {s['network_id'] for s in subnets if s.get('segment_id')}
        paths = {
            s['id']: _path(s['network_type'], s['physical_network'])
            for s in self._list_by('segments', 'network_id', routed)
        }
        found: dict[str, dict[str, str | None]] = {}
        for subnet in subnets:
            of_network = found.setdefault(subnet['network_id'], {})
            of_network[subnet['id']] = paths.get(subnet.get('segment_id'))
        return found

    def _list_by(
        self, kind: str, field: str, values: Iterable[str]
    ) -> Iterator[Json]:
        wanted = sorted(set(values))
        for i in range(0, len(wanted), IDS_PER_REQUEST):
            some = {field: wanted[i : i + IDS_PER_REQUEST]}
            yield from self._client.list(kind, f'/{kind}', **some)[kind]


def _paths(network: Json) -> tuple[str, ...]:
    return tuple(
        _path(
            s.get('provider:network_type'), s.get('provider:physical_network')
        )
        for s in network.get('segments') or [network]
    )


def _path(network_type: str | None, physnet: str | None) -> str:
    return OVERLAY if network_type in _TUNNELS else (physnet or '').casefold()


def _uplinks(agents: list[Json]) -> Uplinks:
    switched: set[str] = set()
    switched_nics: set[tuple[str, str]] = set()
    direct_nics: set[tuple[str, str]] = set()
    for agent in agents:
        said = agent.get('configurations') or {}
        switched_nics |= _pairs(said.get('interface_mappings'))
        direct_nics |= _pairs(said.get('device_mappings'))
        switched.update(p for p, _ in _pairs(said.get('bridge_mappings')))
        if said.get('tunnel_types'):
            switched.add(OVERLAY)
        if (ovn := said.get('bridge-mappings')) is not None:
            names = (pair.partition(':')[0] for pair in ovn.split(','))
            switched.update(n.strip().casefold() for n in names if n.strip())
            switched.add(OVERLAY)
    switched.update(path for path, _ in switched_nics)
    return Uplinks(
        frozenset(switched), frozenset(switched_nics), frozenset(direct_nics)
    )


def _pairs(mappings: Json | None) -> set[tuple[str, str]]:
    return {
        (physnet.casefold(), device.casefold())
        for physnet, devices in (mappings or {}).items()
        for device in ([devices] if isinstance(devices, str) else devices)
    }
