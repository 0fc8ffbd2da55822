"""The three checks, each for the nodes in one provision state. No I/O.

A node is *set aside*, in maintenance and `manageable`, while a OneView user
holds its server. Its only way back leads through cleaning.
"""

import enum
from collections.abc import Callable
from dataclasses import dataclass

from doctor.drivers.ironic import Node
from doctor.drivers.oneview.claim import LOST_RACE, UNCLEAN
from doctor.drivers.oneview.ownership import Owner

# The maintenance is known for Doctor's by these very words.
REASON = 'Doctor: a OneView user has taken the server'


class Step(enum.Enum):
    MARK_UNCLEAN = enum.auto()
    SET_MAINTENANCE = enum.auto()
    MANAGE = enum.auto()
    LIFT_MAINTENANCE = enum.auto()
    PROVIDE = enum.auto()


@dataclass(frozen=True)
class Decision:
    step: Step | None
    reason: str


def stay_of(node: Node) -> str:
    """Names the node's present stay in its state.

    What Doctor owes a node is noted under this name, and so lapses as soon
    as anybody moves the node.
    """
    return f'{node.provision_state} since {node.provision_updated_at}'


def becomes_owed(node: Node, owner: Owner) -> bool:
    """It must be cleaned, even if it is free by the time Doctor may act."""
    return node.provision_state == 'available' and owner is Owner.ONEVIEW


def decide(node: Node, owner: Owner, owed: bool) -> Decision | None:
    """The next step, or why it must wait. None if the node needs nothing."""
    check = _CHECKS.get(node.provision_state)
    decision = check(node, owner, owed) if check else None
    if decision is None:
        return None
    if node.reservation:
        return Decision(None, 'Ironic has locked it')
    if node.maintenance and not node.is_held_for(REASON):
        # It may end between two passes, and a tenant may come at once.
        is_exposed = check is _taken and not node.driver_info.get(UNCLEAN)
        step = Step.MARK_UNCLEAN if is_exposed else None
        return Decision(step, "it is in a maintenance that is not Doctor's")
    return decision


def _taken(node: Node, owner: Owner, owed: bool) -> Decision | None:
    was_taken = owed or node.driver_info.get(UNCLEAN)
    if owner is Owner.ONEVIEW or was_taken or node.is_held_for(REASON):
        return _set_aside(node, 'a OneView user has taken its server')
    return None


def _freed(node: Node, owner: Owner, owed: bool) -> Decision | None:
    is_aside = node.is_held_for(REASON)
    if not (is_aside or owed):
        return None
    # A profile of Ironic's own goes with the cleaning, and only so.
    if owner not in (Owner.FREE, Owner.IRONIC):
        again = Decision(Step.SET_MAINTENANCE, 'its server is no longer free')
        return None if is_aside else again
    if node.retired:
        return Decision(None, 'it is retired')
    step = Step.LIFT_MAINTENANCE if is_aside else Step.PROVIDE
    return Decision(step, 'its server is free again')


def _lost_race(node: Node, owner: Owner, owed: bool) -> Decision | None:
    # A manual cleaning was never meant to end in `available`.
    is_manual = node.target_provision_state == 'manageable'
    if node.driver_internal_info.get(LOST_RACE) and not is_manual:
        return _set_aside(node, 'its server was taken before it was cleaned')
    return None


def _set_aside(node: Node, reason: str) -> Decision:
    step = Step.MANAGE if node.maintenance else Step.SET_MAINTENANCE
    return Decision(step, reason)


_CHECKS: dict[str, Callable[[Node, Owner, bool], Decision | None]] = {
    'available': _taken,
    'manageable': _freed,
    'clean failed': _lost_race,
}
