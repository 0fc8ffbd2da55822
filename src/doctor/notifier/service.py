"""The parts of `doctor-notifier`, in the order in which they start."""

from typing import Any

import sqlalchemy as sa

from doctor.core.bus import Work
from doctor.core.database import Transaction
from doctor.core.runtime import Part, Runtime
from doctor.messages import NOTIFIER, FollowUp, ServersFailed
from doctor.notifier import evaluator, fault_events, subscribers
from doctor.notifier.courier import Courier
from doctor.notifier.feed import Feed
from doctor.notifier.guard import Guard
from doctor.notifier.purging import Purger
from doctor.notifier.sender import Sender


def parts(runtime: Runtime) -> list[Part]:
    guard = Guard(runtime)
    courier = Courier(runtime, Sender(runtime.conf, guard.may_reach))

    def plan(connection: sa.Connection, news: Any) -> Work[Any]:
        effects, later = subscribers.effects(connection, fault_events.of(news))

        def work(tx: Transaction) -> Any:
            evaluator.apply(tx, courier, effects)
            return fault_events.rest_of(news, later)

        return work

    inbox = runtime.inbox(NOTIFIER)
    inbox.plan_on(ServersFailed, plan)
    inbox.plan_on(FollowUp, plan)
    return [guard, courier, inbox, Feed(runtime, courier), Purger(runtime)]
