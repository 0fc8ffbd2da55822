"""The cases by name, each with the rounds that it takes by default."""

from collections.abc import Callable
from typing import NamedTuple

from benchmarks.cases import (
    evacuation,
    flood,
    latency,
    load,
    maintenance,
    matching,
    peers,
    probes,
    provisioning,
    receivers,
    scale,
)


class Case(NamedTuple):
    measure: Callable
    rounds: int


GROUPS = {
    'targets': {
        'one': Case(latency.one, 100),
        'hundred': Case(latency.hundred, 30),
        'project-wide': Case(latency.project_wide, 100),
        'rack': Case(latency.rack, 5),
        'scale': Case(scale.scale, 30),
        'flood': Case(flood.flood, 100),
        'sustained': Case(load.sustained, 20),
        'idle': Case(load.idle, 20),
    },
    'alarms': {
        'ten': Case(latency.ten, 20),
        'https': Case(receivers.https, 10),
        'hung': Case(receivers.hung, 10),
        'slow-nova': Case(latency.slow_nova, 5),
        'matching': Case(matching.matching, 300),
    },
    'others': {
        'probes': Case(probes.probes, 6),
        'provisioning': Case(provisioning.provisioning, 10_000),
        'evacuation': Case(evacuation.evacuation, 4),
        'maintenance': Case(maintenance.maintenance, 500),
    },
    'lab': {'peers': Case(peers.peers, 5)},
}
CASES = {name: case for its in GROUPS.values() for name, case in its.items()}
