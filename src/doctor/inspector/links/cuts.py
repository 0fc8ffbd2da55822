"""What a fault cuts off, of all that leaves its host. No I/O."""

import enum
from collections.abc import Mapping
from dataclasses import dataclass, replace

from doctor.inspector.faults.fault import Fault, State
from doctor.inspector.links.wiring import HostWiring
from doctor.inventory.port_map import Placed
from doctor.inventory.ports import Uplinks, plain_mac
from doctor.inventory.subjects import Scope, Subject

_NOT_BACK = (State.AWAITING_FENCE, State.FENCED, State.RECOVERING)


class Level(enum.StrEnum):
    SUSPECTED = 'suspected'
    DOWN = 'down'


def level_of(fault: Fault) -> Level | None:
    """How its ports fare, if it has any."""
    if fault.rule.is_outage:
        off = fault.fenced_at and fault.state in _NOT_BACK
        return Level.DOWN if off else None
    if fault.scope is not Scope.LINK or not fault.fails:
        return None
    if fault.state in (State.SILENCED, State.CLEARED):
        return None
    return Level.DOWN if fault.established else Level.SUSPECTED


@dataclass(frozen=True)
class Cut:
    level: Level
    everything: bool = False
    # The paths that the host's switch has lost, and how surely.
    switched: frozenset[str] = frozenset()
    switched_level: Level | None = None
    # For ports on a NIC's own functions: the paths on which they have no
    # other NIC, those of which no agent says, and the NIC's address.
    direct: frozenset[str] = frozenset()
    presumed: frozenset[str] = frozenset()
    mac: str = ''
    bond_holds: bool = False
    caveat: str = ''  # why it cuts off less than one might think

    def level_for(self, placed: Placed) -> Level | None:
        carrier, path = placed.carrier, placed.path
        if self.everything:
            return self.level
        if not carrier.is_direct:
            return self.switched_level if path in self.switched else None
        if path in self.direct:
            return self.level
        if self.mac and carrier.nic_mac:
            return self.level if self.mac == carrier.nic_mac else None
        return self.switched_level if path in self.presumed else None


def cut_of(
    subject: Subject,
    level: Level,
    wiring: HostWiring,
    uplinks: Uplinks,
    failed_nics: Mapping[str, Level],
) -> Cut:
    """`failed_nics` are those of the host's other faults."""
    nic, mac = subject.nic.casefold(), plain_mac(subject.mac)
    named = subject.physnets
    if not (nic or mac):
        caveat = '' if named else 'it names no port, NIC or physical network'
        return Cut(level, False, named, level, named, caveat=caveat)

    bond = wiring.bond_of(nic)
    own = {nic, *wiring.members.get(nic, ())}
    offered = {path for path, name in uplinks.direct_nics if name in own}
    elsewhere = {path for path, name in uplinks.direct_nics if name not in own}
    switched = wiring.carried_by(bond or nic) | {
        path for path, name in uplinks.switched_nics if name == (bond or nic)
    }
    if bond or not offered:
        switched = switched or named
    cut = Cut(
        level,
        switched=switched,
        switched_level=level,
        direct=frozenset(offered - elsewhere),
        presumed=switched - offered - elsewhere,
        mac=mac,
    )
    if bond:
        members = wiring.members[bond] - {nic}
        if alive := sorted(members - failed_nics.keys()):
            caveat = f'{bond} still has {", ".join(alive)}'
            return replace(
                cut, switched_level=None, bond_holds=True, caveat=caveat
            )
        if any(failed_nics[name] is Level.SUSPECTED for name in members):
            cut = replace(cut, switched_level=Level.SUSPECTED)
    if offered & elsewhere and not mac:
        caveat = f'it lacks the `mac` of {nic}, which tells its SR-IOV ports'
        return replace(cut, caveat=f'{caveat} from those of other NICs')
    if not (switched or offered):
        name = bond or nic or subject.mac
        caveat = f'neither `[links] nic` nor an agent says what {name} carries'
        return replace(cut, caveat=caveat)
    return cut
