"""Which of a fault's ports are news to their owners. No I/O."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import NamedTuple

from doctor.inspector.faults.fault import Fault
from doctor.inspector.links.cuts import Level, level_of
from doctor.inspector.telling import told
from doctor.inventory.port_map import Placed, PortMap
from doctor.messages import NamedPort, PortOutcome

_LEFT = ('moved', 'detached')


@dataclass(frozen=True)
class Cover:
    """A port whose owner has heard of one fault."""

    fault_id: str
    port_id: str
    told_as: str
    port: NamedPort
    carrier_id: str  # its trunk's parent, or itself
    host: str
    level: Level
    told_at: datetime
    checked: bool = False  # Neutron has borne the map out
    ended_at: datetime | None = None
    cause: PortOutcome | None = None  # of the end, other faults aside


class Check(NamedTuple):
    """The ports that Neutron was asked about for a fault, and when."""

    at: datetime
    port_ids: frozenset[str]

    def vouches_for(self, cover: Cover) -> bool:
        # Another replica may have told of it, from a map ahead of ours.
        in_time = cover.checked or self.at > cover.told_at
        return in_time and cover.port_id in self.port_ids


class Reach(NamedTuple):
    """The ports that a fault cuts off, by the map."""

    ports: Mapping[str, tuple[Placed, Level]]
    bond_holds: bool = False
    caveat: str | None = ''  # as a `Cut` has it; None if it is too soon to say

    @property
    def is_only_a_warning(self) -> bool:
        return bool(self.caveat) and not self.ports


@dataclass
class Changes:
    begun: list[Cover] = field(default_factory=list)
    checked: list[Cover] = field(default_factory=list)
    ended: list[Cover] = field(default_factory=list)

    def __bool__(self) -> bool:
        return bool(self.begun or self.checked or self.ended)


def bad_news(
    fault: Fault,
    reach: Reach,
    covers: Mapping[str, Cover],
    check: Check | None,
    now: datetime,
) -> list[Cover]:
    if fault.rule.is_outage and not told.is_confirmed(fault):
        return []
    begun = []
    for id, (placed, level) in reach.ports.items():
        checked = check is not None and id in check.port_ids
        if _is_news(fault, covers.get(id), level, checked):
            begun.append(_cover(fault, placed, level, checked, now))
    return begun


def changes(
    fault: Fault,
    reach: Reach,
    covers: Mapping[str, Cover],
    check: Check | None,
    ports: PortMap,
    now: datetime,
) -> Changes:
    found = Changes(bad_news(fault, reach, covers, check, now))
    begun = {cover.port_id for cover in found.begun}
    for id, cover in covers.items():
        if cover.ended_at or id in begun:
            continue
        vouched = check is not None and check.vouches_for(cover)
        cause = _recovery(fault, reach, cover, ports)
        if vouched and not cause:
            cause = _escape(reach, cover, ports)
        if cause:
            found.ended.append(replace(cover, ended_at=now, cause=cause))
        elif vouched and not cover.checked:
            host = reach.ports[id][0].host
            found.checked.append(replace(cover, checked=True, host=host))
    return found


def _is_news(
    fault: Fault, cover: Cover | None, level: Level, checked: bool
) -> bool:
    if cover is None:
        return True
    if cover.ended_at is None:
        return (cover.level, level) == (Level.SUSPECTED, Level.DOWN)
    if cover.cause in _LEFT and not fault.host:
        # It is cut off in its new place only if it is reported there.
        return cover.ended_at < fault.last_down_at
    # A map that was found wrong about it is not believed again.
    return checked or cover.cause == 'recovered'


def _recovery(
    fault: Fault, reach: Reach, cover: Cover, ports: PortMap
) -> PortOutcome | None:
    """The good news that needs no word from Neutron."""
    listed = fault.subject.ports
    placed, level = reach.ports.get(cover.port_id, (None, None))
    placed = placed or ports.place(cover.port_id)
    is_over = (
        level_of(fault) is None
        or (
            listed
            and not (cover.port_id in listed or cover.carrier_id in listed)
        )
        or (cover.level, level) == (Level.DOWN, Level.SUSPECTED)
        or (reach.bond_holds and placed and not placed.carrier.is_direct)
    )
    return 'recovered' if is_over else None


def _escape(reach: Reach, cover: Cover, ports: PortMap) -> PortOutcome | None:
    placed = ports.place(cover.port_id)
    if placed is None:
        return 'deleted'
    if cover.checked and cover.host not in ('', placed.host):
        return 'moved' if placed.host else 'detached'
    return None if cover.port_id in reach.ports else 'unaffected'


def _cover(
    fault: Fault, placed: Placed, level: Level, checked: bool, now: datetime
) -> Cover:
    port = placed.port
    named = NamedPort(
        id=port.id,
        name=port.name,
        project_id=port.project_id,
        network_id=port.network_id,
        device_id=port.device_id,
        device_owner=port.device_owner,
        status=port.status,
        told_at=now,
    )
    return Cover(
        fault.id,
        port.id,
        fault.told_as,
        named,
        placed.carrier.id,
        placed.host,
        level,
        now,
        checked,
    )
