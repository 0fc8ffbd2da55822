"""Forgetting old history, finished deliveries and ended firings."""

from doctor.core.clock import DAY
from doctor.core.loop import Loop
from doctor.core.purging import Purge
from doctor.core.runtime import Runtime
from doctor.inspector import queries as inspector
from doctor.notifier.events.event import Sign
from doctor.notifier.tables import (
    DeliveryState,
    attempts,
    deliveries,
    firings,
    history,
)

_LATEST_NEWS = DAY
_FINISHED = [s for s in DeliveryState if s is not DeliveryState.PENDING]

HISTORY = Purge(
    'alarm history',
    history.c.event_id,
    lambda before: history.c.timestamp < before,
)
DELIVERIES = Purge(
    'deliveries',
    deliveries.c.id,
    # A finished delivery was last due when it finished.
    lambda before: (
        deliveries.c.state.in_(_FINISHED) & (deliveries.c.due_at < before)
    ),
    settled=lambda _: (
        deliveries.c.fault_id.is_(None)
        | deliveries.c.fault_id.not_in(inspector.OPEN_IDS)
    ),
    parts=[attempts.c.delivery_id],
)
_FIRINGS = Purge(
    'firings',
    firings.c.alarm_id,
    lambda before: (
        (firings.c.ended_at < before)
        | ((firings.c.sign == Sign.GONE) & (firings.c.at < before))
    ),
)


def purgers(runtime: Runtime) -> list[Loop]:
    db, options = runtime.db, runtime.conf.notifier
    interval = min(60, options.keep_history_for, options.keep_deliveries_for)
    return [
        HISTORY.loop(db, options.keep_history_for, interval),
        DELIVERIES.loop(db, options.keep_deliveries_for, interval),
        _FIRINGS.loop(db, _LATEST_NEWS, interval=3600),
    ]
