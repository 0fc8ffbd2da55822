"""Reading the ports of faults, and their marks."""

import collections
from collections.abc import Collection
from datetime import datetime

import sqlalchemy as sa

from doctor.core.database import in_chunks
from doctor.inspector.links import tables
from doctor.inspector.links.covering import Cover
from doctor.inspector.links.cuts import Level
from doctor.inspector.links.mark_plan import OURS, Mark, State
from doctor.inspector.links.views import AffectedPort, Setting

_COVER, _MARK = tables.covers.c, tables.marks.c
_OPEN = _COVER.ended_at.is_(None)
_DOWN = _COVER.level == Level.DOWN
_LATEST_SETTINGS = 20

OPEN_COVERS = sa.select(_COVER.fault_id).where(_OPEN)
OWN_MARKS = sa.select(_MARK.port_id).where(_MARK.state.in_(OURS))

ByPort = collections.defaultdict[str, list[Cover]]


def covers(connection: sa.Connection, fault_id: str) -> dict[str, Cover]:
    """By port, with those that have ended."""
    found = _covers(connection, _COVER.fault_id == fault_id)
    return {cover.port_id: cover for cover in found}


def faults_with_ports(connection: sa.Connection) -> set[str]:
    """Those that some owner does not yet know to be over."""
    return set(connection.scalars(OPEN_COVERS.distinct()))


def open_covers(
    connection: sa.Connection, port_ids: Collection[str]
) -> ByPort:
    return _by_port(
        [
            cover
            for some in in_chunks(list(port_ids))
            for cover in _covers(connection, _OPEN, _COVER.port_id.in_(some))
        ]
    )


def ports_down(connection: sa.Connection) -> ByPort:
    return _by_port(_covers(connection, _OPEN, _DOWN))


def last_told(
    connection: sa.Connection, port_ids: Collection[str]
) -> dict[str, datetime]:
    latest = sa.select(_COVER.port_id, sa.func.max(_COVER.told_at))
    return {
        id: at
        for some in in_chunks(list(port_ids))
        for id, at in connection.execute(
            latest.where(_COVER.port_id.in_(some)).group_by(_COVER.port_id)
        )
    }


def marks(
    connection: sa.Connection, port_ids: Collection[str]
) -> dict[str, Mark]:
    return {
        mark.port_id: mark
        for some in in_chunks(list(port_ids))
        for mark in _marks(connection, _MARK.port_id.in_(some))
    }


def own_marks(connection: sa.Connection) -> dict[str, Mark]:
    """Those that Doctor has yet to undo."""
    return {m.port_id: m for m in _marks(connection, _MARK.state.in_(OURS))}


def settings(connection: sa.Connection, port_id: str) -> list[Setting]:
    query = sa.select(tables.settings).filter_by(port_id=port_id)
    query = query.order_by(tables.settings.c.at.desc()).limit(_LATEST_SETTINGS)
    return [Setting.model_validate(row) for row in connection.execute(query)]


def fault_at(
    connection: sa.Connection, port_id: str, at: datetime
) -> str | None:
    """The id in the events of the fault for which a port was DOWN then."""
    # The mark outlasts its fault until Neutron has been written.
    was_marked = sa.exists().where(
        _MARK.port_id == port_id,
        _MARK.state.in_(OURS)
        | ((_MARK.state == State.RESTORED) & (_MARK.changed_at >= at)),
    )
    query = sa.select(_COVER.told_as).where(
        _COVER.port_id == port_id,
        _DOWN,
        _COVER.told_at <= at,
        _OPEN | (_COVER.ended_at >= at) | was_marked,
    )
    latest = query.order_by(_COVER.told_at.desc()).limit(1)
    fault_id: str | None = connection.scalar(latest)
    return fault_id


def ports_of(connection: sa.Connection, fault_id: str) -> list[AffectedPort]:
    found = covers(connection, fault_id)
    its_marks = {
        id: mark
        for id, mark in marks(connection, found).items()
        if mark.fault_id == fault_id
        or (found[id].level is Level.DOWN and not found[id].ended_at)
    }
    return [
        AffectedPort(
            **cover.port.model_dump(exclude={'told_at'}),
            port_id=id,
            level=cover.level,
            told_at=cover.told_at,
            mark=its_marks[id].state if id in its_marks else None,
            reason=its_marks[id].reason if id in its_marks else None,
        )
        for id, cover in sorted(found.items())
    ]


def _covers(
    connection: sa.Connection, *conditions: sa.ColumnElement[bool]
) -> list[Cover]:
    rows = connection.execute(sa.select(tables.covers).where(*conditions))
    return [Cover(**row._asdict()) for row in rows]


def _marks(
    connection: sa.Connection, condition: sa.ColumnElement[bool]
) -> list[Mark]:
    rows = connection.execute(sa.select(tables.marks).where(condition))
    return [Mark(**row._asdict()) for row in rows]


def _by_port(found: list[Cover]) -> ByPort:
    by_port: ByPort = collections.defaultdict(list)
    for cover in sorted(found, key=lambda cover: cover.told_at):
        by_port[cover.port_id].append(cover)
    return by_port
