"""What to do next about one port's `data_plane_status`. No I/O."""

import enum
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import NamedTuple

from doctor.inspector.links.covering import Cover
from doctor.inventory.ports import DataPlaneStatus, Port


class State(enum.StrEnum):
    MARKING = 'marking'  # an intent: the port may be either way
    MARKED = 'marked'
    RESTORING = 'restoring'  # an intent too
    RESTORED = 'restored'
    LEFT = 'left'  # alone, in the faults that have been told so far


INTENTS = (State.MARKING, State.RESTORING)
OURS = (State.MARKED, *INTENTS)


@dataclass(frozen=True)
class Mark:
    """Doctor's own part in a port's data plane status."""

    port_id: str
    state: State
    reason: str
    changed_at: datetime
    revision: int  # of the port, as it was last seen
    fault_id: str | None = None


class Decision(NamedTuple):
    state: State
    reason: str
    write: DataPlaneStatus | None = None


MARKED = Decision(State.MARKED, 'data_plane_status is DOWN')
RESTORED = Decision(State.RESTORED, 'data_plane_status is ACTIVE again')


def is_due(
    mark: Mark | None, covers: Sequence[Cover], cached: Port | None
) -> bool:
    """`covers` are those of the faults that have the port down."""
    if mark is None or mark.state not in OURS:
        left_at = mark and mark.state is State.LEFT and mark.changed_at
        return any(
            cover.checked and not (left_at and left_at >= cover.told_at)
            for cover in covers
        )
    if mark.state in INTENTS:
        return True
    overruled = (
        cached is not None
        and cached.revision > mark.revision
        and cached.data_plane_status != 'DOWN'
    )
    return overruled or all(c.fault_id != mark.fault_id for c in covers)


def decide(
    mark: Mark | None,
    covered: bool,
    port: Port | None,
    obstacle: str,
    now: datetime,
    call_lifetime: timedelta,
) -> Decision | None:
    """None is to wait. `obstacle` says why no port may be marked."""
    ours = mark is not None and mark.state in OURS
    if port is None:
        return Decision(State.LEFT, 'deleted')
    is_down = port.data_plane_status == 'DOWN'
    if mark and mark.state in INTENTS:
        # A write names a revision, so it can land only while that stands.
        may_land = (
            port.revision == mark.revision
            and now < mark.changed_at + call_lifetime
        )
        is_unwanted = covered is (mark.state is State.RESTORING)
        if may_land and is_unwanted:
            return None
    if not covered:
        if is_down and ours:
            return Decision(State.RESTORING, 'no longer cut off', 'ACTIVE')
        if mark and mark.state is State.RESTORING:
            return RESTORED
        return Decision(State.RESTORED, 'not DOWN, so nothing is undone')
    if is_down:
        return (
            MARKED if ours else Decision(State.LEFT, 'DOWN before the fault')
        )
    if mark and mark.state is State.MARKED:
        return Decision(State.LEFT, 'set ACTIVE by somebody else')
    if obstacle:
        return Decision(State.LEFT, f'nothing is set, as {obstacle}')
    return Decision(State.MARKING, 'cut off', 'DOWN')
