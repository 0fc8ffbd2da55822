"""One turn of a session: its own state, and then that of its hosts."""

import logging
from dataclasses import replace
from typing import NamedTuple

import sqlalchemy as sa

from doctor.core import clock, liveness
from doctor.core.database import Transaction
from doctor.core.leases import LeaseLostError
from doctor.core.loop import log_failure
from doctor.core.runtime import Runtime
from doctor.drivers.errors import CloudError
from doctor.drivers.keystone import Keystone
from doctor.maintenance import queries, store
from doctor.maintenance.reconciling.steps import Steps
from doctor.maintenance.reconciling.turn import Turn, lease_name
from doctor.maintenance.rules import course
from doctor.maintenance.rules.session import (
    OpenFault,
    Session,
    SessionState,
    steered,
)
from doctor.maintenance.rules.window import ENDED, Window

LOG = logging.getLogger(__name__)

_API_TYPE = 'fault-management'
_PARALLEL_HOSTS = 8


class _Look(NamedTuple):
    session: Session
    windows: list[Window]
    faults: list[OpenFault]

    @classmethod
    def at(cls, connection: sa.Connection, session: Session) -> '_Look':
        # In this order, a fault that came before a suspension is not missed.
        windows = queries.under_way(connection, session.id)
        return cls(session, windows, queries.open_faults(connection))

    def steered(self) -> Session:
        under_way, now = len(self.windows), clock.now()
        session = steered(self.session, under_way, self.faults, now)
        return replace(session, announced=True)


class Steering:
    def __init__(
        self, runtime: Runtime, keystone: Keystone, steps: Steps
    ) -> None:
        self._runtime = runtime
        self._store = store.Store(runtime.outbox)
        self._keystone = keystone
        self._steps = steps
        self._pool = liveness.Pool(_PARALLEL_HOSTS, 'maintenance-host')

    def close(self) -> None:
        """Calls under way are finished, so that their outcome is known."""
        self._pool.shutdown()

    def take_turn(self, session_id: str) -> bool:
        """Say whether the next turn need not wait."""
        if not self._runtime.leases.acquire(lease_name(session_id)):
            return False
        with self._runtime.db.read() as connection:
            session = queries.session(connection, session_id)
            if session is None or session.ended_at:
                return False
            look = _Look.at(connection, session)
        if look.steered() != session:
            url = session.api_url if session.announced else self._url(session)
            self._runtime.db.write(lambda tx: self._steer(tx, session_id, url))
            return True
        turns = [
            Turn(self._runtime, session, window, look.faults)
            for window in look.windows
        ]
        return any(list(self._pool.map(self._step, turns)))

    def _steer(self, tx: Transaction, session_id: str, api_url: str) -> None:
        before = store.lock(tx, session_id)
        self._runtime.leases.check(tx, lease_name(session_id))
        if before is None or before.ended_at:
            return
        after = _Look.at(tx.connection, before).steered()
        after = replace(after, api_url=api_url)
        self._store.save_session(tx, before, after)
        if not (before.announced or before.state is SessionState.STOPPING):
            self._store.announce(tx, after)
        for window in queries.windows_from(
            tx.connection,
            session_id,
            before.started,
            after.started - before.started,
        ):
            begun = course.begun(window, after.terms, clock.now())
            self._store.save_window(tx, after, window, begun)

    def _url(self, session: Session) -> str:
        """Where projects reach the API; failing that, where its opener did."""
        url = self._runtime.conf.maintenance.public_url
        try:
            url = url or self._keystone.public_url(_API_TYPE)
        except CloudError:
            if not session.cancelled_by:
                raise
        return str(url or session.api_url).rstrip('/')

    def _step(self, turn: Turn) -> bool:
        try:
            self._steps.take(turn)
        except store.MovedOnError:
            return True
        except LeaseLostError:
            LOG.warning(
                'maintenance_session_id=%s: another replica has taken over',
                turn.session.id,
            )
        except Exception as error:
            what = f'the next step for {turn.window.host}'
            log_failure(
                f'maintenance_session_id={turn.session.id}: {what}', error
            )
        return turn.window.state in ENDED
