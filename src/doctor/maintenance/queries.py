"""Reading sessions, and the faults that bear on them."""

from collections.abc import Collection
from typing import Any

import pydantic
import sqlalchemy as sa

from doctor.core.database import in_chunks
from doctor.inspector import queries as inspector
from doctor.inventory.subjects import Scope
from doctor.maintenance.rules.session import OpenFault, Session
from doctor.maintenance.rules.window import UNDER_WAY, Window
from doctor.maintenance.tables import held_groups, sessions, windows

SESSIONS = sa.select(*(c for c in sessions.c if c.name != 'version'))
WINDOW = pydantic.TypeAdapter(Window)

_SESSION = SESSIONS.where(sessions.c.id == sa.bindparam('id'))
_OPEN_SESSIONS = sa.select(sessions.c.id).where(sessions.c.ended_at.is_(None))
_UNDER_WAY = sa.select(windows).where(
    windows.c.session_id == sa.bindparam('id'), windows.c.state.in_(UNDER_WAY)
)


def as_session(row: sa.Row[Any]) -> Session:
    return Session(**row._asdict())


def session(connection: sa.Connection, id: str) -> Session | None:
    row = connection.execute(_SESSION, {'id': id}).first()
    return as_session(row) if row else None


def open_session_ids(connection: sa.Connection) -> set[str]:
    return set(connection.scalars(_OPEN_SESSIONS))


def under_way(connection: sa.Connection, session_id: str) -> list[Window]:
    # Sorted here: with ORDER BY, a database may walk all the session's hosts.
    found = map(_as_window, connection.execute(_UNDER_WAY, {'id': session_id}))
    return sorted(found, key=lambda window: window.position)


def windows_from(
    connection: sa.Connection, session_id: str, position: int, count: int
) -> list[Window]:
    query = sa.select(windows).where(
        windows.c.session_id == session_id,
        windows.c.position.between(position, position + count - 1),
    )
    rows = connection.execute(query.order_by(windows.c.position))
    return list(map(_as_window, rows))


def window(connection: sa.Connection, **columns: str) -> Window | None:
    row = connection.execute(sa.select(windows).filter_by(**columns)).first()
    return _as_window(row) if row else None


def sessions_of(
    connection: sa.Connection, hosts: Collection[str]
) -> dict[str, str]:
    """For those of the hosts that are in a session, its id."""
    query = sa.select(windows.c.host, windows.c.session_id)
    return {
        row.host: row.session_id
        for some in in_chunks(list(hosts))
        for row in connection.execute(
            query.where(windows.c.open_host.in_(some))
        )
    }


def holder_of(
    connection: sa.Connection, groups: Collection[str]
) -> str | None:
    """A host that holds one of these anti-affinity groups."""
    query = (
        sa.select(windows.c.host)
        .join(held_groups, held_groups.c.window_id == windows.c.id)
        .where(held_groups.c.group_id.in_(groups))
    )
    return min(connection.scalars(query), default=None) if groups else None


def open_faults(connection: sa.Connection) -> list[OpenFault]:
    """The crash of one server is no reason to stop maintaining hosts."""
    scopes = Scope.HOST, Scope.LINK, Scope.DOMAIN
    return [
        OpenFault(
            id=fault.id,
            subject=str(fault.subject),
            host=fault.host,
            is_outage=fault.rule.is_outage,
            is_established=fault.established,
            is_silenced=fault.state == 'silenced',
        )
        for fault in inspector.open_faults(connection, *scopes)
        if fault.fails
    ]


def _as_window(row: sa.Row[Any]) -> Window:
    return WINDOW.validate_python(row.progress | row._asdict())
