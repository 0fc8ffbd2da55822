"""A drill's way through the notifier: one test webhook, and no alarm.

Every release tries a test only once, so none is sent again to a port that its
receiver has given up.
"""

import logging
from dataclasses import replace
from typing import NamedTuple

import sqlalchemy as sa

from doctor import drills
from doctor.core import clock
from doctor.core.bus import Work
from doctor.core.database import Database, Transaction
from doctor.core.loop import Loop
from doctor.messages import DrillInspected
from doctor.notifier import projects, purging, tables
from doctor.notifier.evaluation import subscribers
from doctor.notifier.events.event import OPERATORS, Event
from doctor.notifier.sending import delivery
from doctor.notifier.sending.dispatcher import Dispatcher
from doctor.notifier.sending.signing import Keys

LOG = logging.getLogger(__name__)

ALARM_ID = 'drill'  # those of stored alarms are UUIDs
_REASON = 'This is a drill; nothing has failed.'

DELIVERIES = replace(
    purging.DELIVERIES,
    what="drills' deliveries",
    old=lambda before: (
        purging.DELIVERIES.old(before)
        & (tables.deliveries.c.alarm_id == ALARM_ID)
    ),
)


class _DrillAlarm(NamedTuple):
    """As much of an alarm as a delivery needs. It is never stored."""

    project_id: str
    alarm_actions: list[str]
    alarm_id: str = ALARM_ID
    name: str = 'drill'
    severity: str = 'low'


def resource_id(drill_id: str) -> str:
    return f'drill:{drill_id}'


def purger(db: Database) -> Loop:
    return DELIVERIES.loop(db, drills.KEPT_FOR, interval=60)


def plan(
    dispatcher: Dispatcher, connection: sa.Connection, news: DrillInspected
) -> Work[DrillInspected]:
    drill, event = news.drill, _event(news)
    # A fault's query, for an audience that has no alarms.
    nobodys = replace(event, audience=event.resource_id)
    subscribers.effects(connection, [nobodys])

    def work(tx: Transaction) -> None:
        if drill.expires_at < clock.now():
            LOG.warning('Drill %s came too late, and is dropped', drill.id)
            return
        alarm = _DrillAlarm(drill.project_id, [drill.url])
        batch = delivery.for_event(alarm, 'alarm', event, 'ok', _REASON)
        keys = {drill.project_id: _keys(tx, drill.project_id)}
        dispatcher.send(tx, [batch], keys, {ALARM_ID})

    return work


def _event(news: DrillInspected) -> Event:
    drill = news.drill
    return Event(
        id=drill.id,
        type=delivery.TEST_EVENT,
        at=news.at,
        audience=OPERATORS,
        resource_id=resource_id(drill.id),
        traits={'service': 'doctor', 'drill_id': drill.id},
        raw=news.model_dump(mode='json'),
    )


def _keys(tx: Transaction, project_id: str) -> Keys:
    """Read with no lock, as faults wait while a drill is handled."""
    query = sa.select(*projects.KEYS).filter_by(project_id=project_id)
    row = tx.execute(query).first()
    return projects.keys_of(row or projects.lock(tx, project_id))
