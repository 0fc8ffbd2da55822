"""An operator's word that the machine behind a BMC is the host."""

import logging
import time

import sqlalchemy as sa

from doctor.core import clock
from doctor.core.database import Database, LostRaceError, Transaction
from doctor.core.http.errors import ConflictError, UnavailableError
from doctor.inspector.bmcs import queries, trust
from doctor.inspector.bmcs.tables import bmcs
from doctor.inspector.bmcs.trust import BmcStatus

LOG = logging.getLogger(__name__)

_PATIENCE = 25
_POLL_INTERVAL = 0.05


def enrol(
    db: Database, host: str, operator: str, expected: str | None
) -> BmcStatus:
    """Trust the serial number that the BMC gives now."""
    asked = db.write(lambda tx: _ask_for_reading(tx, host))
    _wait_for_reading(db, host, asked)
    status = db.write(lambda tx: _accept(tx, host, operator, expected))
    LOG.info('%s enrolled %s as %s', operator, host, status.enrolled_serial)
    return status


def _ask_for_reading(tx: Transaction, host: str) -> int:
    if unclear := _status(tx.connection, host).unclear:
        raise ConflictError(unclear)
    if not queries.are_checked(tx.connection):
        raise UnavailableError(trust.UNCHECKED)
    row = bmcs.c.host == host
    tx.execute(bmcs.update().where(row).values(asked=bmcs.c.asked + 1))
    return tx.execute(sa.select(bmcs.c.asked).where(row)).scalar() or 0


def _wait_for_reading(db: Database, host: str, asked: int) -> None:
    waiting = sa.select(bmcs.c.host).where(
        bmcs.c.host == host, bmcs.c.answered < asked
    )
    end = time.monotonic() + _PATIENCE
    while time.monotonic() < end:
        with db.read() as connection:
            if connection.scalar(waiting) is None:
                return
        time.sleep(_POLL_INTERVAL)
    raise UnavailableError(
        f'doctor-inspector has not read the BMC within {_PATIENCE} s'
    )


def _accept(
    tx: Transaction, host: str, operator: str, expected: str | None
) -> BmcStatus:
    status = _status(tx.connection, host)
    if refusal := trust.why_not_enrol(status, expected):
        raise ConflictError(refusal)
    judged = bmcs.update().filter_by(host=host, checked_at=status.checked_at)
    enrolment = judged.values(
        enrolled_serial=status.seen_serial,
        enrolled_at=clock.now(),
        enrolled_by=operator,
        disproved_at=None,
    )
    if not tx.changes(enrolment):
        raise LostRaceError
    return _status(tx.connection, host)


def _status(connection: sa.Connection, host: str) -> BmcStatus:
    if status := queries.status(connection, host):
        return status
    raise ConflictError(trust.no_bmc(host))
