"""One step for one host: look at Nova, decide, act. Safe after any crash."""

from collections.abc import Callable
from dataclasses import replace
from datetime import timedelta

import sqlalchemy as sa

from doctor.core import clock
from doctor.core.database import Transaction
from doctor.core.runtime import Runtime
from doctor.drivers.errors import CloudError
from doctor.drivers.nova import Nova
from doctor.inspector import queries
from doctor.inspector.actions.gate import Gate, HeldError
from doctor.inspector.evacuation import store as evacuation_store
from doctor.inspector.faults import store as fault_store
from doctor.inspector.faults.fault import Fault, Signal, State
from doctor.inspector.faults.store import lease_name
from doctor.inspector.recovery import host_plan, service_record
from doctor.inspector.recovery.host_plan import Action, Decision, Outlook
from doctor.inspector.recovery.server_plan import TO_RESET, TO_REVIVE, Step
from doctor.inspector.recovery.server_work import ServerWork
from doctor.inspector.recovery.service_work import ServiceWork
from doctor.inspector.recovery.surveyor import Surveyor
from doctor.inspector.telling import notices

_WAITS = {Action.HOLD: 'held', Action.AWAIT_OPERATOR: 'awaits_take_back'}


class HostWork:
    def __init__(
        self, runtime: Runtime, nova: Nova, surveyor: Surveyor
    ) -> None:
        conf, options = runtime.conf, runtime.conf.inspector
        self._db = runtime.db
        self._leases = runtime.leases
        self._outbox = runtime.outbox
        self._faults = fault_store.FaultStore(runtime.outbox)
        self._gate = Gate(runtime)
        self._nova = nova
        self._surveyor = surveyor
        self._server_work = ServerWork(runtime, nova)
        self._service_work = ServiceWork(runtime, nova)
        self._window: int = options.quarantine_window
        self._rules = host_plan.Rules(
            reset_servers=options.reset_servers,
            heartbeat_interval=timedelta(seconds=conf.nova.report_interval),
            expire_after=timedelta(seconds=options.expire_after) or None,
            dry_run=conf.actions.dry_run,
            manual_take_back=options.take_back.lower() == 'manual',
            quarantine_after=options.quarantine_after,
        )

    def stop(self) -> None:
        self._server_work.stop()

    def step(self, host: str) -> float | None:
        with self._db.read() as connection:
            fault = queries.open_fault(connection, host)
        if fault is None or not self._leases.acquire(lease_name(host)):
            return None
        try:
            try:
                more = self._advance(fault)
            except CloudError as error:
                self._set_problem(fault, str(error))
                return None
            if fault.problem:
                self._set_problem(fault, None)
        except (fault_store.FaultMovedOnError, HeldError):
            return 0
        return 0 if more else None

    def _advance(self, fault: Fault) -> bool:
        """Tell whether another step can follow at once."""
        service = self._nova.get_service(fault.host)
        if service:
            fault = self._change(
                fault,
                lambda f: service_record.observed(f, service, clock.now()),
            )
        with self._db.read() as connection:
            outlook = self._outlook(connection, fault)
            # Read last: an evacuation that ends can leave a step to be taken.
            records = queries.affected(connection, fault.id).values()
        outlook = outlook._replace(steps={record.step for record in records})
        decision = host_plan.decide(
            fault, service, outlook, self._rules, clock.now()
        )
        self._record(fault, decision)
        match action := decision.action:
            case Action.FORCE_DOWN if service:
                self._service_work.force_down(fault, service)
            case Action.QUARANTINE if service:
                self._service_work.quarantine(fault, service, decision.reason)
            case Action.LIFT if service:
                self._service_work.lift(fault, service)
            case Action.SURVEY:
                self._surveyor.survey(fault)
            case Action.RECORD_DRY_RUN:
                self._surveyor.record_dry_run(fault)
            case Action.RESET_SERVERS:
                due = [r for r in records if r.step in {*TO_RESET, Step.BUSY}]
                return self._server_work.round(fault, due)
            case Action.REVIVE_SERVERS:
                due = [r for r in records if r.step in TO_REVIVE]
                return self._server_work.round(fault, due)
        return action not in _WAITS

    def _outlook(self, connection: sa.Connection, fault: Fault) -> Outlook:
        if fault.fenced_at is None:
            return Outlook()
        fences = 0
        if fault.state is State.RESTORING:
            since = clock.after(-self._window)
            fences = queries.count_fenced(connection, fault.host, since)
        return Outlook(
            evacuations=evacuation_store.stages(connection, fault.id),
            hold=self._gate.why_held(connection, fault),
            fences=fences,
        )

    def _record(self, fault: Fault, decision: Decision) -> None:
        """Store a decision's reason, and the change of state that it is."""
        action, reason, now = *decision, clock.now()
        if action is Action.WELCOME_BACK:
            changed = fault.after(Signal.IS_BACK, now, 'host_back', reason)
        elif action is Action.CLOSE:
            changed = fault.after(Signal.ENDED, now, 'cleared', reason)
        elif reason == fault.reason:
            return
        elif step := _WAITS.get(action):
            changed = replace(fault, reason=reason).noting(now, step, reason)
        else:
            changed = replace(fault, reason=reason)

        def unless_outdated(tx: Transaction) -> None:
            if fault_store.lock(tx, fault.key) != fault:
                raise fault_store.FaultMovedOnError(fault.id)
            self._leases.check(tx, lease_name(fault.host))
            self._faults.save(tx, changed)
            if action is Action.AWAIT_OPERATOR:
                notices.tell_operators(tx, self._outbox, fault, *changed.notes)

        self._db.write(unless_outdated)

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
