"""Reading faults."""

from datetime import datetime
from typing import Any

import sqlalchemy as sa

from doctor.inspector.faults.fault import Fault, Note
from doctor.inspector.recovery.server_plan import Affected
from doctor.inspector.tables import fault_servers, faults, tellings, timeline
from doctor.inspector.telling.told import Heard, Telling
from doctor.inventory.subjects import Scope

FAULTS = sa.select(*(c for c in faults.c if c.name in Fault.__annotations__))
OPEN_IDS = sa.select(faults.c.id).where(faults.c.open_key.is_not(None))
_AFFECTED = sa.select(*(c for c in fault_servers.c if c.name != 'fault_id'))
_BY_ID = FAULTS.where(faults.c.id == sa.bindparam('id'))
_BY_KEY = FAULTS.where(faults.c.open_key == sa.bindparam('key'))
_OPEN = FAULTS.where(faults.c.open_key.is_not(None))
_IS_OUTAGE = faults.c.open_key == faults.c.host
_OUTAGE_IDS = sa.select(faults.c.host, faults.c.id).where(_IS_OUTAGE)
_TELLINGS = (
    sa.select(*(tellings.c[field] for field in Telling._fields))
    .where(tellings.c.fault_id == sa.bindparam('id'))
    .order_by(tellings.c.number)
)


def as_fault(row: sa.Row[Any]) -> Fault:
    return Fault(**row._asdict())


def fault(connection: sa.Connection, id: str) -> Fault | None:
    row = connection.execute(_BY_ID, {'id': id}).first()
    return as_fault(row) if row else None


def open_fault(connection: sa.Connection, key: str) -> Fault | None:
    row = connection.execute(_BY_KEY, {'key': key}).first()
    return as_fault(row) if row else None


def open_faults(connection: sa.Connection, *scopes: Scope) -> list[Fault]:
    query = _OPEN.where(faults.c.scope.in_(scopes)) if scopes else _OPEN
    return [as_fault(row) for row in connection.execute(query)]


def outages(connection: sa.Connection) -> list[Fault]:
    """The open faults that are about a whole host being down."""
    rows = connection.execute(FAULTS.where(_IS_OUTAGE))
    return [as_fault(row) for row in rows]


def outage_ids(connection: sa.Connection) -> dict[str, str]:
    """Theirs, by host."""
    return {row.host: row.id for row in connection.execute(_OUTAGE_IDS)}


def count_fenced(connection: sa.Connection, host: str, since: datetime) -> int:
    """A proof from before its fault was only taken over."""
    query = sa.select(faults.c.refenced).where(
        faults.c.host == host,
        faults.c.fenced_at >= since,
        faults.c.fenced_at >= faults.c.opened_at,
    )
    return sum(1 + again for again in connection.scalars(query))


def members(connection: sa.Connection, fault_id: str) -> list[Fault]:
    """The hosts' faults that are part of a domain's, oldest first."""
    query = FAULTS.where(faults.c.part_of == fault_id)
    rows = connection.execute(query.order_by(faults.c.opened_at, faults.c.key))
    return [as_fault(row) for row in rows]


def affected(
    connection: sa.Connection, fault_id: str, server_id: str | None = None
) -> dict[str, Affected]:
    query = _AFFECTED.where(fault_servers.c.fault_id == fault_id)
    if server_id:
        query = query.where(fault_servers.c.server_id == server_id)
    return {
        r.server_id: Affected(**r._asdict()) for r in connection.execute(query)
    }


def fault_at(connection: sa.Connection, host: str, at: datetime) -> str | None:
    """The id in the events of the outage that a host had at some moment."""
    query = FAULTS.where(
        faults.c.host == host,
        faults.c.key == host,
        faults.c.established,
        faults.c.opened_at <= at,
        faults.c.closed_at.is_(None) | (faults.c.closed_at >= at),
    )
    row = connection.execute(query.order_by(faults.c.opened_at.desc())).first()
    return as_fault(row).told_as if row else None


def heard(connection: sa.Connection, fault_id: str) -> Heard:
    rows = connection.execute(_TELLINGS, {'id': fault_id})
    return Heard.from_log(Telling(*row) for row in rows)


def notes(connection: sa.Connection, fault_id: str) -> list[Note]:
    query = (
        sa.select(*(timeline.c[field] for field in Note._fields))
        .where(timeline.c.fault_id == fault_id)
        .order_by(timeline.c.at, timeline.c.id)
    )
    return [Note(*row) for row in connection.execute(query)]
