"""How far a drill has come."""

import json
from datetime import datetime
from typing import Literal

import pydantic
import sqlalchemy as sa

from doctor.core.database import Database
from doctor.core.http.auth import Caller
from doctor.core.http.errors import NotFoundError
from doctor.drills import waiting
from doctor.messages import Drill, DrillInspected, DrillReported
from doctor.notifier import drills, policy
from doctor.notifier.api.rule import canonical_id
from doctor.notifier.queries import DeliveryView
from doctor.notifier.tables import deliveries


class DrillView(pydantic.BaseModel):
    id: str
    host: str
    waits_for: Literal['inspector', 'notifier'] | None
    received_at: datetime
    inspected_at: datetime | None = None
    server_count: int | None = pydantic.Field(
        None, description='running on the host, by the map'
    )
    delivery: DeliveryView | None = None


class DrillsApi:
    def __init__(self, db: Database) -> None:
        self._db = db

    def show(self, caller: Caller, drill_id: str) -> DrillView:
        """Show how far a drill has come."""
        caller.require(policy.READ_DRILLS)
        with self._db.read() as connection:
            if found := _find(connection, canonical_id(drill_id)):
                return found
        raise NotFoundError(f'there is no drill {drill_id}, or it has expired')


def _find(connection: sa.Connection, id: str) -> DrillView | None:
    """It looks in the order of travel, so one that moves on is not missed."""
    for report in waiting(connection, DrillReported).values():
        if report.drill.id == id:
            return _view(report.drill, waits_for='inspector')
    for news in waiting(connection, DrillInspected).values():
        if news.drill.id == id:
            return _inspected(news, waits_for='notifier')
    query = deliveries.select().filter_by(
        alarm_id=drills.ALARM_ID, resource_id=drills.resource_id(id)
    )
    if row := connection.execute(query).first():
        raw = json.loads(row.body)['reason_data']['event']['raw']
        news = DrillInspected.model_validate(raw)
        return _inspected(news, waits_for=None, delivery=row._asdict())
    return None


def _inspected(news: DrillInspected, **rest: object) -> DrillView:
    return _view(
        news.drill,
        inspected_at=news.at,
        server_count=news.server_count,
        **rest,
    )


def _view(drill: Drill, **rest: object) -> DrillView:
    return DrillView.model_validate(drill.model_dump() | rest)
