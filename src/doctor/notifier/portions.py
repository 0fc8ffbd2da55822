"""Which events go into one transaction. No I/O.

Nothing is sent before its transaction commits, so a project with thousands of
actions must not share one with its neighbours on the host.
"""

import collections
from collections.abc import Mapping

from doctor.notifier.events import Event

BUDGET = 200  # deliveries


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
