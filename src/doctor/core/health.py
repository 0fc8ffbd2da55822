"""Whether a process does its work, for a health check and the watchdog."""

import logging
import threading
from collections.abc import Callable

import sqlalchemy as sa
from oslo_config import cfg

from doctor.core import database, liveness, loop
from doctor.core.database import Database

LOG = logging.getLogger(__name__)


class Health:
    def __init__(self, conf: cfg.ConfigOpts, db: Database) -> None:
        self._db = db
        self._patience: float = conf.stall_timeout
        self._lock = threading.Lock()
        self._logged: set[liveness.Watched] = set()
        self._checks: list[tuple[str, Callable[[], str | None]]] = []

    def watch(self, service: str, check: Callable[[], str | None]) -> None:
        """`check` says what the service lacks, which no restart would mend."""
        self._checks.append((service, check))

    def impairments(self, service: str) -> list[str]:
        found = [check() for owner, check in self._checks if owner == service]
        found += [f'not yet {name}' for name in loop.unconnected()]
        return list(filter(None, found))

    def stall(self) -> str | None:
        """What has stalled, in words. The log is told where, once."""
        with self._lock:
            stalled = set(liveness.stalled(self._patience))
            for work in stalled - self._logged:
                LOG.error('%s has stalled:\n%s', work.name, work.whereabouts())
            self._logged = stalled
        names = ', '.join(sorted({work.name for work in stalled}))
        return f'stalled: {names}' if names else None

    def try_database(self) -> None:
        with self._db.read() as connection:
            connection.execute(sa.select(1))


def database_outage(conf: cfg.ConfigOpts) -> str | None:
    """Why a process that started now would not reach the database.

    The connection is a new one, as only the making of one has a time limit
    that a frozen PostgreSQL cannot defeat.
    """
    db = Database(conf.database.connection, conf.database.timeout)
    try:
        db.read().close()
    except sa.exc.DBAPIError as error:
        return database.describe(error)
    finally:
        db.close()
    return None
