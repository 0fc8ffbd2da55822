"""What a handler is. Other packages import this module to write their own."""

import enum
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from doctor.inventory.ports import Port

__all__ = ['Event', 'Evidence', 'Handler', 'Outcome', 'Port', 'Verdict']


class Outcome(enum.StrEnum):
    WAITING = 'waiting'
    DONE = 'done'
    FAILED = 'failed'


@dataclass(frozen=True)
class Verdict:
    outcome: Outcome
    reason: str


@dataclass(frozen=True)
class Event:
    received_at: datetime
    fields: Mapping[str, Any]  # as they were sent


@dataclass(frozen=True)
class Evidence:
    node_id: str
    started_at: datetime
    # The wait's Neutron ports on the handler's network, by id, as Neutron
    # has them now. None stands for one that it does not have.
    ports: Mapping[str, Port | None]
    # The handler's events that no earlier wait has used, oldest first. They
    # may be older than this wait, repeated, or out of order.
    events: Sequence[Event]


@dataclass(frozen=True)
class Handler:
    """One thing that a node can wait for.

    `judge` is asked when a wait starts, after each event and on a timer. It
    must not block, as all nodes share one thread.
    """

    event: str  # '<interface>.<name>'
    judge: Callable[[Evidence], Verdict]
    network: str | None = None  # which Neutron ports it needs, if any
