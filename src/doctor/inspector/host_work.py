"""One step for one host: look at Nova, decide, act. Safe after any crash."""

from collections.abc import Callable
from dataclasses import replace
from datetime import timedelta
from typing import Any

from doctor.core import clock
from doctor.core.database import Transaction
from doctor.core.runtime import Runtime
from doctor.drivers.errors import CloudError, RefusedError
from doctor.drivers.nova import ComputeService, Nova
from doctor.inspector import host_plan, ledger, queries, service_record
from doctor.inspector.fault import Fault, ForceDown, Signal
from doctor.inspector.host_plan import Action, Decision
from doctor.inspector.server_plan import TO_RESET, TO_REVIVE, Affected, Step
from doctor.inspector.server_work import ServerWork, lease_name
from doctor.inspector.telling import Teller
from doctor.inventory.server_map import ServerMap


class HostWork:
    def __init__(
        self, runtime: Runtime, nova: Nova, servers: ServerMap, teller: Teller
    ) -> None:
        conf = runtime.conf
        self._db = runtime.db
        self._leases = runtime.leases
        self._faults = ledger.Ledger(runtime.outbox)
        self._nova = nova
        self._servers = servers
        self._teller = teller
        self._server_work = ServerWork(runtime, nova)
        self._rules = host_plan.Rules(
            reset_servers=conf.inspector.reset_servers,
            heartbeat_interval=timedelta(seconds=conf.nova.report_interval),
            expire_after=timedelta(seconds=conf.inspector.expire_after)
            or None,
        )

    def stop(self) -> None:
        self._server_work.stop()

    def step(self, host: str) -> bool:
        """Take one step, and tell whether another can follow at once."""
        with self._db.read() as connection:
            fault = queries.open_fault(connection, host)
        if fault is None or not self._leases.acquire(lease_name(host)):
            return False
        try:
            try:
                more = self._advance(fault)
            except CloudError as error:
                self._set_problem(fault, str(error))
                return False
            if fault.problem:
                self._set_problem(fault, None)
        except ledger.FaultMovedOnError:
            return True
        return more

    def _advance(self, fault: Fault) -> bool:
        service = self._nova.get_service(fault.host)
        if service:
            fault = self._change(
                fault,
                lambda f: service_record.observed(f, service, clock.now()),
            )
        with self._db.read() as connection:
            records = queries.affected(connection, fault.id).values()
        steps = {record.step for record in records}
        decision = host_plan.decide(
            fault, service, steps, self._rules, clock.now()
        )
        self._record(fault, decision)
        match action := decision.action:
            case Action.FORCE_DOWN if service:
                self._force_down(fault, service)
            case Action.LIFT if service:
                self._lift(fault, service)
            case Action.SURVEY:
                self._survey(fault)
            case Action.RESET_SERVERS:
                due = [r for r in records if r.step in {*TO_RESET, Step.BUSY}]
                return self._server_work.round(fault, due)
            case Action.REVIVE_SERVERS:
                due = [r for r in records if r.step in TO_REVIVE]
                return self._server_work.round(fault, due)
        return action is not Action.HOLD

    def _record(self, fault: Fault, decision: Decision) -> None:
        """Store a decision's reason, and the change of state that it is."""
        action, reason, now = *decision, clock.now()
        if action is Action.WELCOME_BACK:
            changed = fault.after(Signal.IS_BACK, now, 'host_back', reason)
        elif action is Action.CLOSE:
            changed = fault.after(Signal.ENDED, now, 'cleared', reason)
        elif reason == fault.reason:
            return
        elif action is Action.HOLD:
            changed = replace(fault, reason=reason).noting(now, 'held', reason)
        else:
            changed = replace(fault, reason=reason)

        def unless_outdated(current: Fault) -> Fault:
            if current != fault:
                raise ledger.FaultMovedOnError(fault.id)
            return changed

        self._change(fault, unless_outdated)

    def _force_down(self, fault: Fault, service: ComputeService) -> None:
        """Safe to repeat, but while one may still land it is not lifted."""
        until = clock.now() + self._nova.call_lifetime
        self._commit_intent(
            fault, force_down=ForceDown.ASKED, force_may_land_until=until
        )

        def take_answer(record: ComputeService) -> None:
            earlier = fault.force_may_land_until
            self._change(
                fault,
                lambda f: service_record.written(
                    replace(f, force_may_land_until=earlier),
                    record,
                    clock.now(),
                ),
            )

        try:
            take_answer(self._nova.set_forced_down(service.id, True))
        except RefusedError:
            take_answer(service)  # it stands as it was
            raise

    def _lift(self, fault: Fault, service: ComputeService) -> None:
        self._commit_intent(fault, force_down=ForceDown.LIFTING)
        reply = self._nova.set_forced_down(service.id, False)
        self._change(
            fault, lambda f: service_record.written(f, reply, clock.now())
        )

    def _commit_intent(self, fault: Fault, **intent: Any) -> None:
        def work(tx: Transaction) -> None:
            current = ledger.require_unchanged(tx, fault)
            self._leases.check(tx, lease_name(fault.host))
            self._faults.save(tx, replace(current, **intent))

        self._db.write(work)

    def _survey(self, fault: Fault) -> None:
        """Mark as due what Nova, not the map, has on the host."""
        listed = {s.id: s for s in self._nova.list_servers(fault.host)}
        for server in listed.values():
            self._servers.update(server)
        self._teller.wake()
        # After an earlier proof, one in error keeps its record, and its claim
        # to be revived.
        not_in_error = {id for id in listed if listed[id].state != 'error'}

        def work(tx: Transaction) -> None:
            current = ledger.require_unchanged(tx, fault)
            self._leases.check(tx, lease_name(fault.host))
            self._faults.save(tx, replace(current, surveyed=True))
            if not self._rules.reset_servers:
                return
            known = queries.affected(tx.connection, fault.id)
            ledger.add_servers(
                tx,
                fault,
                [
                    Affected(s.id, s.name, s.project_id, Step.DUE)
                    for s in listed.values()
                    if s.id not in known
                ],
            )
            due = [
                id
                for id, record in known.items()
                if id in not_in_error and record.step is not Step.RESETTING
            ]
            ledger.update_servers(tx, fault, due, step=Step.DUE)

        self._db.write(work)

    def _set_problem(self, fault: Fault, problem: str | None) -> None:
        def with_problem(current: Fault) -> Fault:
            # Noted once, however long Nova is in trouble.
            if problem and not current.problem:
                current = current.noting(clock.now(), 'nova_error', problem)
            return replace(current, problem=problem)

        self._change(fault, with_problem)

    def _change(self, fault: Fault, how: Callable[[Fault], Fault]) -> Fault:
        def work(tx: Transaction) -> Fault:
            changed = self._faults.change(tx, fault, how)
            self._leases.check(tx, lease_name(fault.host))
            return changed

        return self._db.write(work)
