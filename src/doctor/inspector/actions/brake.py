"""Whether Doctor may act. No I/O.

When many hosts seem to fail together, the likelier fault is in the monitors
or the network, and acting would do the harm.
"""

import math
from datetime import datetime
from fractions import Fraction
from typing import Final, NamedTuple

from doctor.inspector.faults.fault import DOWN, Fault, State

PAUSED: Final = 'actions are paused; `doctor actions resume` ends that'
BRAKED: Final = (
    'the brake holds actions, as too many hosts are down; '
    '`doctor actions release` ends that'
)


class Controls(NamedTuple):
    paused_at: datetime | None
    braked_at: datetime | None  # it stays on when the hosts come back


class Limits(NamedTuple):
    hosts: int
    share: float

    def among(self, hosts: int) -> int:
        """How many may be down."""
        # As floats, 0.07 of 100 is more than 7.
        return min(self.hosts, math.ceil(Fraction(str(self.share)) * hosts))


def counts(outage: Fault) -> bool:
    not_back = outage.state is State.RECOVERING and outage.fenced_at
    return outage.state in DOWN or bool(not_back)


def applies_to(outage: Fault) -> bool:
    """Not to one that an operator has seen to, nor to undoing."""
    return counts(outage) and not outage.admitted
