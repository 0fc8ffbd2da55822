"""The parts of `doctor-notifier`, in the order in which they start."""

import functools
import logging
from typing import Any

import sqlalchemy as sa

from doctor.core.bus import Message, Work
from doctor.core.database import Transaction
from doctor.core.metrics import Stage, Stopwatch
from doctor.core.runtime import Part, Runtime
from doctor.messages import (
    NOTIFIER,
    DrillInspected,
    FaultNews,
    FollowUp,
    Notices,
    PortNews,
    ProvisioningNews,
    ServersFailed,
)
from doctor.notifier import drills
from doctor.notifier.evaluation import evaluator, subscribers
from doctor.notifier.evaluation.feed import Feed
from doctor.notifier.events import faults, notices, ports, provisioning
from doctor.notifier.purging import purgers
from doctor.notifier.sending.dispatcher import Dispatcher
from doctor.notifier.sending.guard import Guard
from doctor.notifier.sending.sender import Sender

LOG = logging.getLogger(__name__)

_READERS: dict[type[Message], Any] = {
    ServersFailed: faults,
    FollowUp: faults,
    Notices: notices,
    PortNews: ports,
    ProvisioningNews: provisioning,
}


def parts(runtime: Runtime) -> list[Part]:
    guard = Guard(runtime)
    dispatcher = Dispatcher(runtime, Sender(runtime.conf, guard.may_reach))
    stopwatch = Stopwatch(Stage.EVALUATE)

    def note(news: FaultNews | PortNews, effects: int, is_last: bool) -> None:
        if is_last:
            stopwatch.record(news.at)
        LOG.info(
            "Fault %s: the news '%s' has %d effect(s) on alarms",
            news.fault_id,
            getattr(news, 'stage', 'failed'),
            effects,
        )

    def plan(
        find: Any, reader: Any, connection: sa.Connection, news: Any
    ) -> Work[Any]:
        effects, later = find(connection, reader.of(news))

        def work(tx: Transaction) -> Any:
            evaluator.apply(tx, dispatcher, effects)
            if isinstance(news, FaultNews | PortNews):  # after the sending
                tx.after_commit(lambda: note(news, len(effects), not later))
            return reader.rest_of(news, later)

        return work

    inbox = runtime.inbox(NOTIFIER)
    for kind, reader in _READERS.items():
        inbox.plan_on(
            kind,
            functools.partial(plan, subscribers.effects, reader),
            first=functools.partial(plan, subscribers.first_effects, reader),
        )
    inbox.plan_on(DrillInspected, functools.partial(drills.plan, dispatcher))
    return [
        guard,
        dispatcher,
        inbox,
        Feed(runtime, dispatcher),
        *purgers(runtime),
        drills.purger(runtime.db),
    ]
