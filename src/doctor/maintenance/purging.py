"""Forgetting sessions that ended long ago."""

from doctor.core.loop import Loop
from doctor.core.purging import Purge
from doctor.core.runtime import Runtime
from doctor.maintenance.tables import (
    project_views,
    sessions,
    timeline,
    windows,
)

SESSIONS = Purge(
    'maintenance sessions',
    sessions.c.id,
    lambda before: sessions.c.ended_at < before,
    parts=[project_views.c.session_id, windows.c.session_id],
    logs=[timeline.c.session_id],
    batch=1,
)


def purger(runtime: Runtime) -> Loop:
    keep: int = runtime.conf.maintenance.keep_sessions_for
    return SESSIONS.loop(runtime.db, keep, min(3600, keep))
