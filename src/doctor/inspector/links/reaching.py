"""Finding the ports that a fault cuts off. It never asks Neutron."""

from collections.abc import Mapping
from dataclasses import replace

import sqlalchemy as sa

from doctor.inspector import queries as faults
from doctor.inspector.fault import Fault
from doctor.inspector.links import queries
from doctor.inspector.links.covering import Cover, Reach
from doctor.inspector.links.cuts import Cut, Level, cut_of, level_of
from doctor.inspector.links.wiring import Wiring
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
        caveat = cut.caveat if is_sure else ''
        if ports:
            return Reach(ports, cut.bond_holds, caveat=caveat)
        return Reach(ports, cut.bond_holds, warning=caveat)

    def _cut(
        self,
        connection: sa.Connection,
        fault: Fault,
        level: Level,
        covers: Mapping[str, Cover],
    ) -> Cut:
        wiring = self._wiring.of(fault.host)
        uplinks = self._ports.uplinks.get(fault.host) or Uplinks()
        bond = wiring.bond_of(fault.subject.nic.casefold())
        members = {
            other.subject.nic.casefold(): other
            for other in (
                faults.open_faults(connection, Scope.LINK) if bond else ()
            )
            if other.host == fault.host
            and other.id != fault.id
            and wiring.bond_of(other.subject.nic.casefold()) == bond
            and level_of(other)
        }
        failed = {nic: level_of(f) or level for nic, f in members.items()}
        cut = cut_of(fault.subject, level, wiring, uplinks, failed)
        if not cut.switched_level or self._has_told(covers, cut):
            return cut
        # A bond's loss is told once, under the member that completed it.
        for other in members.values():
            if self._has_told(queries.covers(connection, other.id), cut):
                caveat = f'{bond} is lost, and fault {other.id} has its ports'
                return replace(cut, switched_level=None, caveat=caveat)
        return cut

    def _has_told(self, covers: Mapping[str, Cover], cut: Cut) -> bool:
        return any(
            not cover.ended_at
            and cover.level in (cut.switched_level, Level.DOWN)
            and not (
                (port := self._ports.get(cover.carrier_id)) and port.is_direct
            )
            for cover in covers.values()
        )
