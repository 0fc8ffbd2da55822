"""What is to be probed, and what came of probing it once."""

from collections.abc import Mapping, Set
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple


class Target(NamedTuple):
    address: str
    port: int  # or ICMP


Targets = frozenset[Target]


@dataclass(frozen=True)
class Plan:
    """An answer from any target of a host on a network counts for all."""

    hosts: Mapping[str, Mapping[str, Targets]]  # by host, then network
    references: Mapping[str, Targets] = field(default_factory=dict)

    @cached_property
    def targets(self) -> list[Target]:
        """Each once. Those of a host are together, so they fail together."""
        groups = self.references, *self.hosts.values()
        every = (t for group in groups for ts in group.values() for t in ts)
        return list(dict.fromkeys(every))


class Round(NamedTuple):
    plan: Plan
    answered: Set[Target]
    unsent: Set[Target] = frozenset()  # through a fault of this machine
