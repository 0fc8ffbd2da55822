"""Nodes and their waits as the API shows them."""

from datetime import datetime
from typing import Any

import pydantic

from doctor.provisioning.baremetal.forms import Kind
from doctor.provisioning.baremetal.handlers import Outcome
from doctor.provisioning.baremetal.states import Operation, State


class View(pydantic.BaseModel, from_attributes=True):
    """Filled from the attributes of the same names."""


class NodeSummary(View):
    id: str
    name: str | None
    state: State
    waiting_for: list[str]
    reason: str
    changed_at: datetime


class NodeList(View):
    nodes: list[NodeSummary]


class NodePort(View):
    id: str
    kind: Kind
    mac_address: str | None
    vif_id: str | None = pydantic.Field(description='its latest Neutron port')
    network: str | None
    network_status: str | None = pydantic.Field(
        description="that port's status as Doctor last read it, or DELETED"
    )
    network_status_at: datetime | None


class NodeWait(View):
    id: str
    node_id: str
    operation: Operation
    handlers: list[str]
    vifs: dict[str, str]
    outcome: Outcome
    reason: str
    started_at: datetime
    deadline: datetime
    ended_at: datetime | None


class NodeEvent(View):
    received_at: datetime
    sender: str
    expected: bool
    event: dict[str, Any]


class NodeDetail(NodeSummary):
    ports: list[NodePort]
    waits: list[NodeWait]
    events: list[NodeEvent]
