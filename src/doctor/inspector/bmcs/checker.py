"""Enrolling the BMCs, and finding a bad one before it is needed."""

import logging
import math
import threading
import time
from dataclasses import dataclass
from datetime import timedelta

import sqlalchemy as sa

from doctor.core import clock
from doctor.core.database import Transaction
from doctor.core.leases import LeaseLostError
from doctor.core.loop import Loop, log_failure
from doctor.core.runtime import Runtime
from doctor.drivers.bmc import Bmc, BmcError, Power, Reading
from doctor.drivers.nova import Nova
from doctor.inspector.bmcs import queries, store
from doctor.inspector.bmcs.heartbeats import Heartbeats, observed
from doctor.inspector.bmcs.registry import Assignment, Bmcs
from doctor.inspector.bmcs.tables import LEASE
from doctor.inspector.bmcs.tables import bmcs as table
from doctor.inventory import queries as inventory

LOG = logging.getLogger(__name__)

_TICK = 0.5
_RETRY_AFTER = 30
_HEARTBEATS_OF_PATIENCE = 3


@dataclass
class _Watch:
    """Only the host's one running check changes it."""

    due: float = 0
    busy: bool = False
    problem: str | None = None
    heartbeats: Heartbeats | None = None


class Checker:
    """One replica checks them all, and starts afresh when it takes over."""

    def __init__(self, runtime: Runtime, nova: Nova, bmcs: Bmcs) -> None:
        self._db = runtime.db
        self._leases = runtime.leases
        self._nova = nova
        self._bmcs = bmcs
        self._interval: float = runtime.conf.bmc.check_interval
        self._parallel: int = runtime.conf.bmc.max_parallel_checks
        self._heartbeat: int = runtime.conf.nova.report_interval
        self._followed: Assignment | None = None
        self._watches: dict[str, _Watch] = {}
        self._stopped = False
        self._loop = Loop(
            'checking the BMCs', self._step, min(_TICK, self._interval)
        )

    def start(self) -> None:
        self._loop.start()

    def stop(self) -> None:
        self._stopped = True
        self._loop.stop()

    def _step(self) -> float | None:
        if not any(self._bmcs) and not self._has_rows():
            return self._interval
        if not self._leases.acquire(LEASE):
            self._followed, self._watches = None, {}
            return None
        with self._db.read() as connection:
            assignment = self._bmcs.assignment(connection)
        if assignment is not self._followed:
            self._follow(assignment)
        self._start_checks(assignment)
        if any(self._bmcs):
            return None
        self._followed = None
        self._leases.release(LEASE)  # to a replica that has sections
        return self._interval

    def _has_rows(self) -> bool:
        with self._db.read() as connection:
            query = sa.select(table.c.host).limit(1)
            return connection.scalar(query) is not None

    def _follow(self, assignment: Assignment) -> None:
        def write(tx: Transaction) -> bool:
            self._leases.check(tx, LEASE)
            store.follow(tx, assignment)
            return bool(inventory.hosts(tx.connection, limit=1))

        if self._db.write(write):
            for entry in assignment.strays:
                LOG.warning('%s: Nova has no such host', entry.section)
        for why in {why for _, why in assignment.unclear.values()}:
            LOG.warning('%s', why)
        self._watches = {
            host: self._watches.get(host) or _Watch()
            for host in assignment.entries
        }
        self._followed = assignment

    def _start_checks(self, assignment: Assignment) -> None:
        now, watches = time.monotonic(), self._watches
        idle = [host for host, watch in watches.items() if not watch.busy]
        query = sa.select(table.c.host).where(table.c.asked > table.c.answered)
        with self._db.read() as connection:
            asked = set(connection.scalars(query))
        due = [h for h in idle if h in asked or watches[h].due <= now]
        due.sort(key=lambda h: -math.inf if h in asked else watches[h].due)
        room = self._parallel - (len(watches) - len(idle))
        for host in due[:room]:
            watches[host].busy = True
            # Not a pool, whose threads a silent BMC would keep from exiting.
            threading.Thread(
                target=self._run,
                args=(host, assignment.entries[host].bmc, watches[host]),
                name=f'checking the BMC of {host}',
                daemon=True,
            ).start()

    def _run(self, host: str, bmc: Bmc, watch: _Watch) -> None:
        wait, pause = float(_RETRY_AFTER), _TICK
        try:
            wait, pause = self._check(host, bmc, watch), 0
        except LeaseLostError:
            pass
        except Exception as error:
            if not self._stopped:
                log_failure(f'Checking the BMC of {host}', error)
        watch.due = time.monotonic() + min(wait, self._interval)
        watch.busy = False
        self._loop.wake(pause)

    def _check(self, host: str, bmc: Bmc, watch: _Watch) -> float:
        """Returns the seconds until the next."""
        with self._db.read() as connection:
            query = sa.select(table.c.asked).filter_by(host=host)
            asked = connection.scalar(query) or 0
        outcome: Reading | BmcError
        try:
            outcome = bmc.read()
        except BmcError as error:
            outcome = error
        off = isinstance(outcome, Reading) and outcome.power is Power.OFF
        heartbeats, watch.heartbeats = watch.heartbeats if off else None, None
        disproved = heartbeats is not None and heartbeats.disproves
        self._save(host, outcome, asked, disproved, watch)
        if off and not disproved:
            watch.heartbeats = self._read_heartbeats(host, heartbeats)
        if watch.heartbeats and watch.heartbeats.is_worth_watching:
            return self._heartbeat / 2
        return _RETRY_AFTER if watch.problem else self._interval

    def _save(
        self,
        host: str,
        outcome: Reading | BmcError,
        asked: int,
        disproved: bool,
        watch: _Watch,
    ) -> None:
        def write(tx: Transaction) -> tuple[bool, queries.BmcStatus | None]:
            self._leases.check(tx, LEASE)
            if disproved:
                first = sa.func.coalesce(
                    table.c.disproved_at,
                    sa.literal(clock.now(), table.c.disproved_at.type),
                )
                store.update(tx, host, disproved_at=first)
            enrolled = store.save_check(tx, host, outcome, asked)
            return enrolled, queries.status(tx.connection, host)

        if self._stopped:
            raise LeaseLostError(LEASE)
        enrolled, status = self._db.write(write)
        if status is None:
            return
        if enrolled:
            LOG.info('%s is enrolled as %s', host, status.enrolled_serial)
        if status.problem and status.problem != watch.problem:
            LOG.warning('%s cannot be fenced: %s', host, status.problem)
        elif watch.problem and not status.problem:
            LOG.info('The BMC of %s is in order again', host)
        watch.problem = status.problem

    def _read_heartbeats(
        self, host: str, heartbeats: Heartbeats | None
    ) -> Heartbeats | None:
        service = self._nova.get_service(host)
        patience = timedelta(seconds=_HEARTBEATS_OF_PATIENCE * self._heartbeat)
        return (
            observed(heartbeats, service, clock.now(), patience)
            if service
            else None
        )
