"""Forgetting sessions that ended long ago."""

import sqlalchemy as sa

from doctor.core import clock
from doctor.core.database import Transaction
from doctor.core.loop import Loop
from doctor.core.runtime import Runtime
from doctor.maintenance.tables import (
    project_views,
    sessions,
    timeline,
    windows,
)

_BATCH = 1000
_PAUSE = 0.05


def purger(runtime: Runtime) -> Loop:
    keep: int = runtime.conf.maintenance.keep_sessions_for

    def purge() -> float | None:
        old = sessions.c.ended_at < clock.after(-keep)
        with runtime.db.read() as connection:
            id = connection.scalar(
                sa.select(sessions.c.id).where(old).limit(1)
            )
        if id is None:
            return None
        runtime.db.write(lambda tx: _purge_some(tx, id))
        return _PAUSE

    return Loop('purging sessions', purge, min(3600, keep))


def _purge_some(tx: Transaction, session_id: str) -> None:
    lines = sa.select(timeline.c.id).filter_by(session_id=session_id)
    if ids := tx.connection.scalars(lines.limit(_BATCH)).all():
        tx.execute(timeline.delete().where(timeline.c.id.in_(ids)))
        return
    for table in project_views, windows:
        tx.execute(table.delete().filter_by(session_id=session_id))
    tx.execute(sessions.delete().filter_by(id=session_id))
