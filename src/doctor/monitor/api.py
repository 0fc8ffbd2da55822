"""What monitors said, for operators."""

import json
from datetime import datetime
from typing import Any

import pydantic
import sqlalchemy as sa

from doctor.core.database import Database
from doctor.core.http import inputs, paging
from doctor.core.http.auth import Caller, Keystone
from doctor.core.http.routes import Route
from doctor.monitor import policy
from doctor.monitor.tables import reports
from doctor.monitor.verdicts import Outcome


class ReportFilter(inputs.Page):
    host: inputs.Name | None = None
    outcome: Outcome | None = None


class ReportView(pydantic.BaseModel):
    id: str
    received_at: datetime
    sender: str
    type: str
    hostname: str | None
    host: str | None
    outcome: Outcome
    detail: str
    event: dict[str, Any]


class ReportList(pydantic.BaseModel):
    reports: list[ReportView]


class ReportsApi:
    def __init__(self, db: Database) -> None:
        self._db = db

    def routes(self, keystone: Keystone) -> list[Route]:
        return [Route('GET', '/v1/reports', self.index, keystone.identify)]

    def index(self, caller: Caller, query: ReportFilter) -> ReportList:
        """List reports, newest first, those not acted on included."""
        caller.require(policy.READ)
        wanted = query.model_dump(
            mode='json', include={'host', 'outcome'}, exclude_none=True
        )
        with self._db.read() as connection:
            rows = paging.newest_first(
                connection,
                sa.select(reports).filter_by(**wanted),
                query,
                reports.c.id,
                reports.c.received_at,
            )
        return ReportList(
            reports=[
                ReportView(**{**row._asdict(), 'event': json.loads(row.event)})
                for row in rows
            ]
        )
