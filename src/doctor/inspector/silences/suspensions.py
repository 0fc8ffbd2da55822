"""A host in maintenance is under a silence that its session controls."""

import logging

import sqlalchemy as sa

from doctor.core import clock
from doctor.core.bus import Outbox
from doctor.core.database import Transaction
from doctor.inspector.faults import evidence
from doctor.inspector.faults import store as fault_store
from doctor.inspector.faults.fault import State
from doctor.inspector.silences.queries import OPEN_ENDED
from doctor.inspector.tables import silences
from doctor.messages import (
    HostInMaintenance,
    HostMaintenanceOver,
    HostSuspended,
)

LOG = logging.getLogger(__name__)

_OWNER = 'maintenance'


def is_suspended(connection: sa.Connection, host: str) -> bool:
    query = sa.select(silences.c.id).filter_by(
        expires_at=OPEN_ENDED, host=host
    )
    return connection.execute(query).first() is not None


class Suspensions:
    def __init__(self, outbox: Outbox) -> None:
        self._outbox = outbox
        self._faults = fault_store.FaultStore(outbox)

    def begin(self, tx: Transaction, news: HostInMaintenance) -> None:
        if _add(tx, news):
            self._outbox.send(tx, HostSuspended(**dict(news)))
            tx.after_commit(lambda: _log(news, 'is suspended'))

    def end(self, tx: Transaction, news: HostMaintenanceOver) -> None:
        """What is still silenced is then taken up by the timekeeper."""
        now = clock.now()
        _add(tx, news)  # so that a beginning that comes late does nothing
        in_force = silences.update().filter_by(
            id=news.suspension_id, expires_at=OPEN_ENDED
        )
        tx.execute(in_force.values(expires_at=now, ended_by=_OWNER))
        tx.after_commit(lambda: _log(news, 'goes on'))
        fault = fault_store.lock(tx, news.host)
        if not (fault and fault.state is State.SILENCED and news.alive_at):
            return
        # Some monitors send no recoveries, and a host that is well must not
        # be fenced for having been rebooted.
        if fault.last_down_at < news.alive_at:
            who = f'maintenance session {news.maintenance_session_id}'
            why = 'Nova has had a heartbeat since the last report'
            self._faults.save(tx, evidence.cleared(fault, who, why, now))


def _add(
    tx: Transaction, news: HostInMaintenance | HostMaintenanceOver
) -> bool:
    known = sa.select(silences.c.id).filter_by(id=news.suspension_id)
    if tx.execute(known).first():
        return False
    silence = {
        'id': news.suspension_id,
        'owner': _OWNER,
        'reason': f'maintenance session {news.maintenance_session_id}',
        'host': news.host,
        'created_at': clock.now(),
        'expires_at': OPEN_ENDED,
    }
    tx.insert(silences, [silence])
    return True


def _log(news: HostInMaintenance | HostMaintenanceOver, what: str) -> None:
    LOG.info(
        'maintenance_session_id=%s %s: fault handling %s',
        news.maintenance_session_id,
        news.host,
        what,
    )
