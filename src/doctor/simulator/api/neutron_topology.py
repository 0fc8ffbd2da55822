"""Neutron's networks, segments and agents, as administrators list them."""

from collections.abc import Callable, Iterator

from flask import Flask, request

from doctor.simulator.api.common import Json, require_admin
from doctor.simulator.cloud import Cloud
from doctor.simulator.identity import Identity
from doctor.simulator.records import stable_id

_FILTERS = ('id', 'network_id', 'host')


def add_routes(app: Flask, cloud: Cloud, identity: Identity) -> None:
    @app.get('/v2.0/<any(networks,subnets,segments,agents):kind>')
    def list_topology(kind: str) -> Json:
        require_admin(identity, f'get_{kind}')
        wanted = {k: request.args.getlist(k) for k in _FILTERS}
        return {
            kind: [
                item
                for item in _VIEWS[kind](cloud)
                if all(item.get(k) in v for k, v in wanted.items() if v)
            ]
        }


def _networks(cloud: Cloud) -> Iterator[Json]:
    for network in cloud.networks():
        segments = [
            {f'provider:{key}': value for key, value in _wire(name).items()}
            for name in network.physnets
        ]
        shown = segments[0] if len(segments) == 1 else {'segments': segments}
        yield {'id': network.id, **shown}


def _segments(cloud: Cloud) -> Iterator[Json]:
    for network in cloud.networks():
        for number, physnet in enumerate(network.physnets):
            id = str(stable_id('segment', network.subnet_id(number)))
            yield {'id': id, 'network_id': network.id, **_wire(physnet)}


def _subnets(cloud: Cloud) -> Iterator[Json]:
    for network in cloud.networks():
        for number in range(len(network.physnets) if network.routed else 1):
            id = network.subnet_id(number)
            segment = str(stable_id('segment', id)) if network.routed else None
            yield {'id': id, 'network_id': network.id, 'segment_id': segment}


def _agents(cloud: Cloud) -> Iterator[Json]:
    for number, (host, said) in enumerate(cloud.agents()):
        id = str(stable_id('agent', number))
        yield {'id': id, 'host': host, 'configurations': said}


def _wire(physnet: str | None) -> Json:
    kind = 'vlan' if physnet else 'vxlan'
    return {'network_type': kind, 'physical_network': physnet}


_VIEWS: dict[str, Callable[[Cloud], Iterator[Json]]] = {
    'networks': _networks,
    'segments': _segments,
    'subnets': _subnets,
    'agents': _agents,
}
