"""Ends the faults and the silences whose time has come. Never asks Nova."""

import functools
from datetime import timedelta

import sqlalchemy as sa

from doctor.core import clock
from doctor.core.database import Transaction
from doctor.core.loop import Loop
from doctor.core.runtime import Runtime
from doctor.inspector import queries
from doctor.inspector.faults import evidence, folding, testimony
from doctor.inspector.faults import store as fault_store
from doctor.inspector.faults.fault import Fault, Signal, State
from doctor.inspector.faults.reports import ReportHandler
from doctor.inspector.silences import queries as silences
from doctor.inspector.telling.teller import Teller
from doctor.inventory.subjects import Scope

_DAY = 86400


class Timekeeper:
    def __init__(
        self, runtime: Runtime, reports: ReportHandler, teller: Teller
    ) -> None:
        options = runtime.conf.inspector
        self._db = runtime.db
        self._faults = fault_store.FaultStore(runtime.outbox)
        self._reports = reports
        self._teller = teller
        self._lifetime = timedelta(seconds=options.lapse_after)
        self._loops = [
            runtime.lookout.loop(
                'timekeeping',
                self._look,
                min(options.poll_interval, 0.5),
                queries.OPEN_IDS,
            ),
            Loop('forgetting testimony', self._forget, _DAY / 24),
        ]

    def start(self) -> None:
        for loop in self._loops:
            loop.start()

    def stop(self) -> None:
        for loop in self._loops:
            loop.stop()

    def _look(self) -> None:
        with self._db.read() as connection:
            due = [
                fault.key
                for fault in queries.open_faults(connection)
                if self._aged(connection, fault) != fault
                or _has_lost_its_silence(connection, fault)
            ]
        for key in due:
            self._db.write(functools.partial(self._advance, key=key))

    def _advance(self, tx: Transaction, key: str) -> None:
        if (fault := fault_store.lock(tx, key)) is None:
            return
        if (aged := self._aged(tx.connection, fault)) != fault:
            still_down: set[str] = set()
            if fault.scope is Scope.DOMAIN:
                self._teller.catch_up(tx, fault)  # with its hosts' outcomes
                still_down = self._unfold(tx, fault)
            self._faults.save(tx, aged, still_down)
        elif _has_lost_its_silence(tx.connection, fault):
            self._reports.unsilence(tx, fault)

    def _unfold(self, tx: Transaction, domain: Fault) -> set[str]:
        """Let go of the hosts that outlast it; name their failed servers."""
        servers: set[str] = set()
        for each in folding.covered(tx.connection, domain):
            host = fault_store.lock(tx, each.key)
            if host and host.part_of == domain.id:
                if host.established:
                    servers.update(queries.heard(tx.connection, host.id).down)
                alone = folding.unfolded(host, domain, clock.now())
                self._faults.save(tx, alone)
        return servers

    def _aged(self, connection: sa.Connection, fault: Fault) -> Fault:
        now = clock.now()
        if fault.is_quiet(now) and (why := _why_over(connection, fault)):
            return fault.after(Signal.ENDED, now, 'cleared', why)
        return evidence.aged(fault, now, self._lifetime)

    def _forget(self) -> None:
        self._db.write(lambda tx: testimony.forget(tx, clock.after(-_DAY)))


def _why_over(connection: sa.Connection, fault: Fault) -> str | None:
    """Some faults end with what they cover."""
    if fault.scope is Scope.DOMAIN and fault.fails:
        members = queries.members(connection, fault.id)
        waits = any(folding.is_waited_for(m, clock.now()) for m in members)
        if fault.withdrawn and not waits:
            return 'it is over for the hosts that failed with it'
        all_closed = members and all(member.closed_at for member in members)
        if all_closed and not folding.covered(connection, fault):
            return 'it is over for all its hosts'
    elif fault.scope is Scope.SERVER:
        heard = queries.heard(connection, fault.id)
        if heard.servers and not heard.down:
            return 'it is over for the server'
    return None


def _has_lost_its_silence(connection: sa.Connection, fault: Fault) -> bool:
    silenced = fault.state is State.SILENCED
    return silenced and not silences.covering(connection, fault, clock.now())
