"""Ports as the API shows them."""

from datetime import datetime
from typing import Literal

import pydantic

from doctor.inspector.links.cuts import Level
from doctor.inspector.links.mark_plan import State
from doctor.inventory.ports import DataPlaneStatus
from doctor.messages import PortOutcome

DataPlane = Literal['down', 'up']


class AffectedPort(pydantic.BaseModel):
    port_id: str
    name: str
    project_id: str
    device_id: str
    level: Level
    told_at: datetime
    outcome: PortOutcome | None = pydantic.Field(
        description='once the fault is over for it'
    )
    mark: State | None = pydantic.Field(
        description="Doctor's part in its data plane status"
    )
    reason: str | None


class PortFault(pydantic.BaseModel):
    fault_id: str
    level: Level
    told_at: datetime


class Setting(pydantic.BaseModel, from_attributes=True):
    at: datetime
    operator: str
    data_plane: DataPlane
    reason: str
    result: str


class PortDetail(pydantic.BaseModel):
    """The last four are for administrators, and null for others."""

    id: str
    name: str
    project_id: str
    network_id: str
    device_id: str
    status: str
    data_plane_status: DataPlaneStatus | None
    faults: list[PortFault] = pydantic.Field(description='that cut it off now')
    host: str | None = None
    mark: State | None = None
    reason: str | None = None
    settings: list[Setting] | None = pydantic.Field(
        default=None, description='the latest by operators, newest first'
    )
