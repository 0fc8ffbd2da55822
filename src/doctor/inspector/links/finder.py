"""Finding the ports that a fault cuts off. It never asks Neutron."""

from collections.abc import Mapping
from dataclasses import replace

import sqlalchemy as sa

from doctor.inspector import queries as faults
from doctor.inspector.faults.fault import Fault
from doctor.inspector.links import queries
from doctor.inspector.links.covering import Cover, Reach
from doctor.inspector.links.cuts import Cut, Level, cut_of, level_of
from doctor.inspector.links.wiring import HostWiring, Wiring
from doctor.inventory.port_map import PortMap
from doctor.inventory.ports import Uplinks
from doctor.inventory.subjects import Scope


class Finder:
    def __init__(self, ports: PortMap, wiring: Wiring) -> None:
        self._ports = ports
        self._wiring = wiring

    def reach(
        self,
        connection: sa.Connection,
        fault: Fault,
        covers: Mapping[str, Cover],
    ) -> Reach:
        if (level := level_of(fault)) is None:
            return Reach({})
        if listed := fault.subject.ports:
            found = self._ports.with_subports(listed)
            here = (p for p in found if fault.host in ('', p.host))
            return Reach({p.port.id: (p, level) for p in here})
        cut = Cut(level, everything=True)
        if not fault.rule.is_outage:
            cut = self._cut(connection, fault, level, covers)
        ports = {
            placed.port.id: (placed, its_level)
            for placed in self._ports.on_host(fault.host)
            if (its_level := cut.level_for(placed))
        }
        # Until the agents have been read, one of them may know the NIC.
        is_sure = cut.bond_holds or fault.host in self._ports.uplinks
        return Reach(ports, cut.bond_holds, cut.caveat if is_sure else None)

    def _cut(
        self,
        connection: sa.Connection,
        fault: Fault,
        level: Level,
        covers: Mapping[str, Cover],
    ) -> Cut:
        wiring = self._wiring.of(fault.host)
        uplinks = self._ports.uplinks.get(fault.host) or Uplinks()
        members = _other_members(connection, fault, wiring)
        said = self._said_of_the_switch(covers)
        # The quiet period keeps a bond down, but cannot take one down: two
        # switches that are restarted in turn cut nothing off.
        failed = {
            other.subject.nic.casefold(): its_level
            for other in members
            if (its_level := level_of(other))
            and (said or not (fault.withdrawn or other.withdrawn))
        }
        cut = cut_of(fault.subject, level, wiring, uplinks, failed)
        enough = {cut.switched_level, Level.DOWN}
        if not cut.switched_level or said & enough:
            return cut
        # A bond's loss is told once, under the member that completed it.
        for other in members:
            its_covers = queries.covers(connection, other.id)
            if self._said_of_the_switch(its_covers) & enough:
                caveat = f'its bond is lost; fault {other.id} has the ports'
                return replace(cut, switched_level=None, caveat=caveat)
        return cut

    def _said_of_the_switch(self, covers: Mapping[str, Cover]) -> set[Level]:
        standing = (cover for cover in covers.values() if not cover.ended_at)
        return {
            cover.level
            for cover in standing
            if not ((p := self._ports.get(cover.carrier_id)) and p.is_direct)
        }


def _other_members(
    connection: sa.Connection, fault: Fault, wiring: HostWiring
) -> list[Fault]:
    """The open faults of the other NICs in its bond."""
    if (bond := wiring.bond_of(fault.subject.nic.casefold())) is None:
        return []
    return [
        other
        for other in faults.open_faults(connection, Scope.LINK)
        if other.host == fault.host
        and other.id != fault.id
        and other.subject.nic.casefold() in wiring.members[bond]
    ]
