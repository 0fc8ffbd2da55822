"""Forgetting old reports."""

from doctor.core.loop import Loop
from doctor.core.purging import Purge
from doctor.core.runtime import Runtime
from doctor.monitor.tables import reports

REPORTS = Purge(
    'reports', reports.c.id, lambda before: reports.c.received_at < before
)


def purger(runtime: Runtime) -> Loop:
    keep_for = runtime.conf.monitor.keep_reports_for
    return REPORTS.loop(runtime.db, keep_for, interval=60)
