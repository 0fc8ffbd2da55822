"""The parts of `doctor-notifier`, in the order in which they start."""

from typing import Any

from doctor.core.database import Transaction
from doctor.core.runtime import Part, Runtime
from doctor.messages import NOTIFIER, FollowUp, ServersFailed
from doctor.notifier import evaluator, fault_events
from doctor.notifier.courier import Courier
from doctor.notifier.feed import Feed
from doctor.notifier.guard import Guard
from doctor.notifier.purging import Purger
from doctor.notifier.sender import Sender


def parts(runtime: Runtime) -> list[Part]:
    guard = Guard(runtime)
    courier = Courier(runtime, Sender(runtime.conf, guard.may_reach))

    def hear(tx: Transaction, news: Any) -> Any:
        later = evaluator.evaluate(tx, courier, fault_events.of(news))
        return fault_events.rest_of(news, later)

    inbox = runtime.inbox(NOTIFIER)
    inbox.on(ServersFailed, hear)
    inbox.on(FollowUp, hear)
    return [guard, courier, inbox, Feed(runtime, courier), Purger(runtime)]
