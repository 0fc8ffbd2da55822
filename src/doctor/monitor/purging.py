"""Forgetting old reports."""

import sqlalchemy as sa

from doctor.core import clock
from doctor.core.loop import Loop
from doctor.core.runtime import Runtime
from doctor.monitor.tables import reports

# Short transactions, since a report may be waiting to commit.
_BATCH = 500
_PAUSE = 0.05


def purger(runtime: Runtime) -> Loop:
    db, keep_for = runtime.db, runtime.conf.monitor.keep_reports_for

    def purge() -> float | None:
        old = reports.c.received_at < clock.after(-keep_for)
        with db.read() as connection:
            some = sa.select(reports.c.id).where(old).limit(_BATCH)
            ids = connection.scalars(some).all()
        if not ids:
            return None
        chosen = reports.delete().where(reports.c.id.in_(ids))
        db.write(lambda tx: tx.changes(chosen))
        return _PAUSE

    return Loop('purging reports', purge, interval=60)
