"""Hosts and faults as the API shows them."""

from datetime import datetime
from typing import Literal

import pydantic

from doctor.core.http import inputs
from doctor.drivers.bmc import Power
from doctor.inspector.evacuation.record import Stage
from doctor.inspector.faults.fault import State
from doctor.inspector.links.views import AffectedPort
from doctor.inspector.recovery.server_plan import Step
from doctor.inventory.subjects import Response, Scope, Severity
from doctor.messages import Outcome
from doctor.notifier.queries import DeliveryView


class View(pydantic.BaseModel, from_attributes=True):
    """Filled from the attributes of the same names."""


class OperatorsWord(inputs.Input):
    reason: inputs.Prose | None = None

    @property
    def why(self) -> str:
        return self.reason or 'no reason given'


class HostSummary(View):
    name: str
    aliases: list[str]
    state: Literal['ok'] | State = pydantic.Field(
        description='"ok", or the state of the fault that has it down'
    )
    fault_id: str | None
    other_fault_ids: list[str]  # open, and about less than the whole host
    server_count: int
    protected: bool = pydantic.Field(description='its BMC could fence it')
    unprotected_reason: str | None


class HostList(View):
    hosts: list[HostSummary]


class MappedServer(View):
    id: str
    name: str
    project_id: str
    state: str
    task: str | None


class Bmc(View):
    """As of its last check."""

    driver: str
    power: Power
    checked_at: datetime | None
    seen_serial: str | None
    enrolled_serial: str | None
    enrolled_at: datetime | None
    enrolled_by: str | None = pydantic.Field(description='if an operator did')
    problem: str | None


class HostDetail(HostSummary):
    bmc: Bmc | None
    servers: list[MappedServer]


class FaultSummary(View):
    id: str
    type: str
    scope: Scope
    severity: Severity
    response: Response
    subject: str = pydantic.Field(description='what has failed, in words')
    host: str | None
    domain: str | None
    part_of: str | None = pydantic.Field(description="a domain's fault")
    state: State
    reason: str
    problem: str | None
    opened_at: datetime
    closed_at: datetime | None
    fenced_at: datetime | None
    fenced_by: str | None
    maybe_alive_at: datetime | None = pydantic.Field(
        description='if the whole host is down: when it last may have run, by '
        "a heartbeat, a monitor's `up`, a power-on or an operator's word"
    )
    bmc_reads_on: bool = pydantic.Field(
        description='at its last reading for this fault'
    )
    reports: int


class FaultList(View):
    faults: list[FaultSummary]


class Evacuation(View):
    stage: Stage
    reason: str
    destination: str | None


class AffectedServer(View):
    server_id: str
    name: str
    project_id: str
    told_at: datetime | None
    outcome: Outcome | None = pydantic.Field(
        description='if the failure has ended for it before the fault did'
    )
    earlier_state: str | None
    step: Step
    reason: str
    evacuation: Evacuation | None


class TimelineEntry(View):
    at: datetime
    step: str
    detail: str
    server_id: str | None
    host: str | None = None  # in a domain's fault


class FaultDetail(FaultSummary):
    hosts: list[FaultSummary]  # of a domain
    servers: list[AffectedServer]
    ports: list[AffectedPort]
    timeline: list[TimelineEntry]
    deliveries: list[DeliveryView]
