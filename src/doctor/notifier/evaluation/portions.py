"""Which events go into one transaction. No I/O.

Nothing is sent before its transaction commits, so a project with thousands of
actions must not share one with its neighbours on the host. And a few events of
a large fault go ahead, to be sent while the rest is stored.
"""

import collections
from collections.abc import Mapping, Sequence

from doctor.notifier.events.event import Event

BUDGET = 200  # deliveries
# A further commit costs as much as some twenty deliveries.
_LARGE, _AHEAD = 32, 4  # events


def sample(events: Sequence[Event]) -> list[Event]:
    """Those that may go ahead. They are spread, so as to favour no project."""
    if len(events) < _LARGE:
        return []
    return list(events[:: len(events) // _AHEAD][:_AHEAD])


def ahead(costs: Mapping[Event, int]) -> list[Event]:
    """Those of the sample that will delay nobody."""
    return [event for event, cost in costs.items() if cost <= _AHEAD]


def split(costs: Mapping[Event, int]) -> tuple[list[Event], list[Event]]:
    """The events for now, and those for later.

    Whole projects go first, the cheapest foremost. Only one that is over the
    budget by itself is divided.
    """
    totals: collections.Counter[str] = collections.Counter()
    for event, cost in costs.items():
        totals[event.audience] += cost
    queue = sorted(costs, key=lambda e: (totals[e.audience], e.audience))
    spent, audience = 0, None
    for position, event in enumerate(queue):
        cost = costs[event]
        ahead = cost if event.audience == audience else totals[event.audience]
        if spent and spent + ahead > BUDGET:
            return queue[:position], queue[position:]
        spent, audience = spent + cost, event.audience
    return queue, []
