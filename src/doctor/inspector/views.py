"""Hosts and faults as the API shows them."""

from datetime import datetime
from typing import Literal

import pydantic

from doctor.inspector.fault import State
from doctor.inspector.server_plan import Step
from doctor.notifier.queries import DeliveryView


class View(pydantic.BaseModel, from_attributes=True):
    """Filled from the attributes of the same names."""


class HostSummary(View):
    name: str
    aliases: list[str]
    state: Literal['ok'] | State = pydantic.Field(
        description='"ok", or the state of its open fault'
    )
    fault_id: str | None
    server_count: int


class HostList(View):
    hosts: list[HostSummary]


class MappedServer(View):
    id: str
    name: str
    project_id: str
    state: str
    task: str | None


class HostDetail(HostSummary):
    servers: list[MappedServer]


class FaultSummary(View):
    id: str
    type: str
    host: str
    state: State
    reason: str
    problem: str | None
    opened_at: datetime
    closed_at: datetime | None
    fenced_at: datetime | None
    fenced_by: str | None
    reports: int


class FaultList(View):
    faults: list[FaultSummary]


class AffectedServer(View):
    server_id: str
    name: str
    project_id: str
    told_at: datetime | None
    earlier_state: str | None
    step: Step
    reason: str


class TimelineEntry(View):
    at: datetime
    step: str
    detail: str
    server_id: str | None


class FaultDetail(FaultSummary):
    servers: list[AffectedServer]
    timeline: list[TimelineEntry]
    deliveries: list[DeliveryView]
