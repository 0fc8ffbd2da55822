"""Listing a fenced host's servers, and storing what is due for each."""

from collections.abc import Callable
from dataclasses import replace

from doctor.core import clock
from doctor.core.database import Transaction
from doctor.core.runtime import Runtime
from doctor.drivers.nova.moves import Guest, Moves
from doctor.inspector import queries
from doctor.inspector.evacuation import store as evacuation_store
from doctor.inspector.evacuation.rules import Rules
from doctor.inspector.faults import store as fault_store
from doctor.inspector.faults.fault import Fault
from doctor.inspector.faults.store import lease_name
from doctor.inspector.recovery import survey
from doctor.inspector.recovery.server_plan import Affected, Step
from doctor.inventory.server_map import ServerMap


class Surveyor:
    def __init__(
        self,
        runtime: Runtime,
        moves: Moves,
        servers: ServerMap,
        on_news: Callable[[], None],
    ) -> None:
        self._db = runtime.db
        self._leases = runtime.leases
        self._faults = fault_store.FaultStore(runtime.outbox)
        self._moves = moves
        self._servers = servers
        self._on_news = on_news
        self._rules = Rules.of(runtime.conf)

    def survey(self, fault: Fault) -> None:
        guests = self._guests(fault)
        evacuates = any(map(self._rules.concerns, guests))
        groups = self._moves.groups() if evacuates else []

        def work(tx: Transaction) -> None:
            current = self._lock(tx, fault)
            known = queries.affected(tx.connection, fault.id)
            steps, queued = survey.of(
                fault,
                guests,
                groups,
                known,
                evacuation_store.of(tx.connection, fault.id),
                self._rules,
                clock.now(),
            )
            new = [
                Affected(s.id, s.name, s.project_id, steps[s.id])
                for s, _ in guests
                if s.id in steps and s.id not in known
            ]
            fault_store.add_servers(tx, fault, new)
            for step in Step.DUE, Step.UNTOUCHED:
                ids = [id for id in known if steps.get(id) is step]
                fault_store.update_servers(tx, fault, ids, step=step)
            evacuation_store.put(tx, fault.id, queued)
            if queued:
                detail = f'{len(queued)} server(s) are opted in'
                current = current.noting(clock.now(), 'evacuating', detail)
            self._faults.save(tx, replace(current, surveyed=True))

        self._db.write(work)
        self._on_news()

    def record_dry_run(self, fault: Fault) -> None:
        """Record what a dry run leaves undone."""
        guests = self._guests(fault)

        def work(tx: Transaction) -> None:
            now = clock.now()
            current = self._lock(tx, fault).noting(
                now, 'would_force_down', 'dry run: Nova is not told'
            )
            notes = (
                *current.notes,
                *survey.as_dry_run(guests, self._rules, now),
            )
            self._faults.save(
                tx, replace(current, rehearsed=True, notes=notes)
            )

        self._db.write(work)
        self._on_news()

    def _guests(self, fault: Fault) -> list[Guest]:
        guests = self._moves.guests(fault.host)
        for server, _ in guests:
            self._servers.update(server)
        return guests

    def _lock(self, tx: Transaction, fault: Fault) -> Fault:
        current = fault_store.require_unchanged(tx, fault)
        self._leases.check(tx, lease_name(fault.host))
        return current
