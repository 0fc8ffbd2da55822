"""Reading faults."""

from datetime import datetime
from typing import Any, NamedTuple

import sqlalchemy as sa

from doctor.inspector.fault import Fault, Note
from doctor.inspector.server_plan import Affected
from doctor.inspector.tables import fault_servers, faults, tellings, timeline

FAULTS = sa.select(*(c for c in faults.c if c.name in Fault.__annotations__))
_AFFECTED = sa.select(*(c for c in fault_servers.c if c.name != 'fault_id'))


class Told(NamedTuple):
    name: str
    project_id: str
    at: datetime


def as_fault(row: sa.Row[Any]) -> Fault:
    return Fault(**row._asdict())


def fault(connection: sa.Connection, id: str) -> Fault | None:
    row = connection.execute(FAULTS.where(faults.c.id == id)).first()
    return as_fault(row) if row else None


def open_fault(connection: sa.Connection, host: str) -> Fault | None:
    row = connection.execute(FAULTS.where(faults.c.open_host == host)).first()
    return as_fault(row) if row else None


def open_faults(connection: sa.Connection) -> list[Fault]:
    query = FAULTS.where(faults.c.open_host.is_not(None))
    return [as_fault(row) for row in connection.execute(query)]


def affected(connection: sa.Connection, fault_id: str) -> dict[str, Affected]:
    query = _AFFECTED.where(fault_servers.c.fault_id == fault_id)
    return {
        r.server_id: Affected(**r._asdict()) for r in connection.execute(query)
    }


def told(connection: sa.Connection, fault_id: str) -> dict[str, Told]:
    """The servers whose owners have heard of the fault."""
    query = sa.select(tellings).where(tellings.c.fault_id == fault_id)
    return {
        id: Told(name, project_id, row.at)
        for row in connection.execute(query)
        for id, name, project_id in row.servers
    }


def notes(connection: sa.Connection, fault_id: str) -> list[Note]:
    query = (
        sa.select(*(timeline.c[field] for field in Note._fields))
        .where(timeline.c.fault_id == fault_id)
        .order_by(timeline.c.at, timeline.c.id)
    )
    return [Note(*row) for row in connection.execute(query)]
