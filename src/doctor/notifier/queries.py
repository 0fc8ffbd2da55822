"""What other services may ask about deliveries and alarms."""

from collections.abc import Iterable
from datetime import datetime
from typing import NamedTuple

import pydantic
import sqlalchemy as sa

from doctor.messages import ServersFailed
from doctor.notifier.evaluation import subscribers
from doctor.notifier.events import faults
from doctor.notifier.events.event import OPERATORS, Event
from doctor.notifier.tables import DeliveryState, deliveries

FAULTS_BEING_TOLD = sa.select(deliveries.c.fault_id).where(
    deliveries.c.state == DeliveryState.PENDING
)


class DeliveryView(pydantic.BaseModel):
    """Without the URL, which may hold its owner's secret."""

    id: str
    alarm_id: str
    project_id: str
    resource_id: str
    event_type: str
    state: DeliveryState
    attempts: int
    last_error: str | None
    created_at: datetime
    sent_at: datetime | None
    finished_at: datetime | None


def deliveries_of(
    connection: sa.Connection, fault_id: str
) -> list[DeliveryView]:
    query = (
        sa.select(*(deliveries.c[name] for name in DeliveryView.model_fields))
        .where(deliveries.c.fault_id == fault_id)
        .order_by(deliveries.c.created_at, deliveries.c.id)
    )
    return [DeliveryView(**row._asdict()) for row in connection.execute(query)]


class WouldFire(NamedTuple):
    alarm_id: str
    name: str
    project_id: str
    action_count: int
    event_type: str
    server_ids: list[str]  # those of which the event tells their owner


def would_fire(
    connection: sa.Connection, messages: Iterable[ServersFailed]
) -> list[WouldFire]:
    """The alarms that this news would fire, once for each event."""
    effects = []
    for news in messages:
        events: list[Event] = [*faults.of(news)]
        while events:
            portion, events = subscribers.effects(connection, events)
            effects += portion
    return [
        WouldFire(
            alarm.alarm_id,
            alarm.name,
            alarm.project_id,
            len(alarm.alarm_actions),
            event.type,
            _told_of(event),
        )
        for alarm, event, _, reaction in effects
        if reaction.fires
    ]


def _told_of(event: Event) -> list[str]:
    if event.audience == OPERATORS:
        return []
    listed = [each['id'] for each in event.raw.get('resources', ())]
    return listed or [event.resource_id]
