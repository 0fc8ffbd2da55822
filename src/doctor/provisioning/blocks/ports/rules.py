"""Which blocks a port needs. No I/O."""

import enum
import fnmatch
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from doctor.drivers.ml2 import Port

PORT = 'port'
DHCP, L2 = 'DHCP', 'L2'
# Doctor's own block. Without it a port could complete before L2 is asked for.
BINDING = 'binding'


class About(enum.Flag):
    """The facts whose change makes an entity's work out of date."""

    ADDRESSES = enum.auto()
    BINDING = enum.auto()


class Need(NamedTuple):
    entity: str
    about: About
    timeout: float | None
    fatal: bool = False


class Agent(NamedTuple):
    """One that has told Doctor that it will report."""

    entity: str
    host: str
    networks: Collection[str]  # beside those that Neutron schedules to it
    vnic_types: Collection[str]


@dataclass(frozen=True)
class EntityRule:
    """An operator's own. An empty list admits every port."""

    entity: str
    timeout: float
    networks: Collection[str] = ()
    vnic_types: Collection[str] = ()
    device_owners: Collection[str] = ()  # shell patterns
    once_bound: bool = True
    fatal: bool = False

    def matches(self, port: Port) -> bool:
        owner = port.device_owner.lower()
        return (
            (port.is_bound or not self.once_bound)
            and port.network_id in (self.networks or [port.network_id])
            and port.vnic_type in (self.vnic_types or [port.vnic_type])
            and any(
                fnmatch.fnmatchcase(owner, pattern)
                for pattern in self.device_owners or ['*']
            )
        )


@dataclass(frozen=True)
class Rules:
    timeout: float
    dhcp: bool = False
    l2: bool = False
    entities: Sequence[EntityRule] = ()

    def needs(self, port: Port, agents: Collection[Agent]) -> Iterator[Need]:
        yield Need(BINDING, About.BINDING, timeout=None)
        if self.dhcp and any(_serves(agent, port) for agent in agents):
            yield Need(DHCP, About.ADDRESSES, self.timeout)
        if self.l2 and any(_wires(agent, port) for agent in agents):
            yield Need(L2, About.BINDING, self.timeout)
        for rule in self.entities:
            if rule.matches(port):
                about = About.ADDRESSES
                if rule.once_bound:
                    about |= About.BINDING
                yield Need(rule.entity, about, rule.timeout, rule.fatal)


def _serves(agent: Agent, port: Port) -> bool:
    hosts_network = (
        agent.host in port.dhcp_hosts or port.network_id in agent.networks
    )
    return agent.entity == DHCP and port.has_dhcp and hosts_network


def _wires(agent: Agent, port: Port) -> bool:
    return (
        agent.entity == L2
        and port.is_bound
        and agent.host == port.host
        and port.vnic_type in agent.vnic_types
    )
