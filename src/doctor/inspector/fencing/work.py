"""One step with one host's BMC: read, decide, command. Safe after a crash."""

from collections.abc import Callable
from datetime import timedelta

import sqlalchemy as sa
from oslo_config import cfg

from doctor.core import clock
from doctor.core.database import Transaction
from doctor.core.runtime import Runtime
from doctor.drivers.bmc import Bmc, BmcError, Power
from doctor.drivers.errors import CloudError
from doctor.drivers.nova import ComputeService, Nova
from doctor.inspector import queries
from doctor.inspector.actions.gate import Gate
from doctor.inspector.bmcs import queries as bmc_queries
from doctor.inspector.bmcs.registry import Bmcs
from doctor.inspector.faults import folding
from doctor.inspector.faults import store as fault_store
from doctor.inspector.faults.fault import Fault, State
from doctor.inspector.faults.store import lease_name
from doctor.inspector.fencing import plan, witnesses
from doctor.inspector.fencing.case import Case, Rules
from doctor.inspector.fencing.plan import Observation
from doctor.inspector.telling import notices
from doctor.monitor import queries as monitor

_AFTER_A_COMMAND = 0.2  # seconds between readings
_IDLE_FACTOR = 5  # a host may stay dead for months


def look(runtime: Runtime, bmc: Bmc, host: str) -> Observation:
    seen = Observation(clock.now(), bmc.call_lifetime)
    try:
        reading = bmc.read()
    except BmcError as error:
        return seen._replace(silence=str(error))
    with runtime.db.read() as connection:
        status = bmc_queries.status(connection, host)
    mismatch = bmc_queries.mismatch(status, reading)
    return seen._replace(power=reading.power, mismatch=mismatch)


class FenceWork:
    def __init__(
        self,
        runtime: Runtime,
        nova: Nova,
        bmcs: Bmcs,
        wake: Callable[[str], None],
    ) -> None:
        self._runtime = runtime
        self._db = runtime.db
        self._leases = runtime.leases
        self._faults = fault_store.FaultStore(runtime.outbox)
        self._gate = Gate(runtime)
        self._nova = nova
        self._bmcs = bmcs
        self._wake = wake
        self._rules = _rules(runtime.conf)
        self._interval: float = runtime.conf.inspector.poll_interval

    def stop(self) -> None:
        """Its steps are short."""

    def step(self, host: str) -> float | None:
        with self._db.read() as connection:
            fault = queries.open_fault(connection, host)
            bmc = self._bmcs.of(connection, host)
        if not (fault and plan.is_watched(fault)):
            return None
        if not (bmc and self._leases.acquire(lease_name(host))):
            return None
        try:
            return self._delay(self._advance(fault, bmc))
        except fault_store.FaultMovedOnError:
            return 0

    def _advance(self, fault: Fault, bmc: Bmc) -> Fault:
        seen = look(self._runtime, bmc, fault.host)
        with self._db.read() as connection:
            draft = self._decide(connection, fault, seen)
        if draft == (fault, None):
            return fault
        service, doubt = self._last_look(draft.fault)
        decision = self._db.write(
            lambda tx: self._commit(tx, fault, seen, service, doubt)
        )
        if decision.command:
            self._send(decision.fault, bmc, decision.command)
        return decision.fault

    def _last_look(self, fault: Fault) -> tuple[ComputeService | None, str]:
        """Nova's record of this moment, or else why there is none."""
        if not (fault.fence.corroborated_at and plan.may_cut(fault)):
            return None, 'it must first be looked up in Nova'
        try:
            service = self._nova.get_service(fault.host)
        except CloudError:
            return None, 'Nova cannot be asked for its heartbeat'
        return service, 'the host was removed from Nova'

    def _decide(
        self,
        connection: sa.Connection,
        fault: Fault,
        seen: Observation,
        service: ComputeService | None = None,
        doubt: str | None = None,
    ) -> plan.Decision:
        case = Case({})
        if plan.may_cut(fault):
            hold = self._gate.why_held(connection, fault)
            case = Case(
                witnesses.of(connection, fault),
                monitor.probes_answered_by(connection, fault.host),
                hold or (None if service else doubt),
                service,
            )
        return plan.step(fault, seen, case, self._rules, clock.now())

    def _commit(
        self,
        tx: Transaction,
        earlier: Fault,
        seen: Observation,
        service: ComputeService | None,
        doubt: str,
    ) -> plan.Decision:
        """Decide again on what holds now, with the fault locked."""
        fault = fault_store.require_unchanged(tx, earlier)
        self._leases.check(tx, lease_name(fault.host))
        changed, command = self._decide(
            tx.connection, fault, seen, service, doubt
        )
        if command is Power.OFF:
            self._gate.require_open(tx, fault)
        for note in changed.notes:
            if note.step in (plan.FENCE_FAILED, plan.POWER_ON_FAILED):
                notices.tell_operators(tx, self._runtime.outbox, fault, note)
        if changed.state is not fault.state or changed.fence.would_cut:
            tx.after_commit(lambda: self._wake(fault.host))
        changed = folding.alone_if_worse(fault, changed, None)
        return plan.Decision(self._faults.save(tx, changed), command)

    def _send(self, fault: Fault, bmc: Bmc, power: Power) -> None:
        try:
            (bmc.power_on if power is Power.ON else bmc.power_off)()
        except BmcError as error:
            refusal = str(error)

            def refused(current: Fault) -> Fault:
                noted = current.noting(clock.now(), 'bmc_error', refusal)
                return noted.with_fence(refusal=refusal)

            self._db.write(lambda tx: self._faults.change(tx, fault, refused))

    def _delay(self, fault: Fault) -> float:
        fence = fault.fence
        if fence.wanted:
            return min(self._interval, _AFTER_A_COMMAND)
        if fence.silent or fault.state is State.FENCED:
            return self._interval * _IDLE_FACTOR
        return self._interval / (4 if fence.corroborated_at else 2)


def _rules(conf: cfg.ConfigOpts) -> Rules:
    own = conf.fencing
    return Rules(
        witnesses=own.witnesses,
        fence_delay=timedelta(seconds=own.fence_delay),
        evidence_lifetime=timedelta(seconds=own.evidence_lifetime),
        await_heartbeat=own.await_heartbeat,
        deadline=timedelta(seconds=own.deadline),
        retry_interval=timedelta(seconds=own.retry_interval),
        boot_timeout=timedelta(seconds=own.boot_timeout),
        heartbeat_interval=timedelta(seconds=conf.nova.report_interval),
        dry_run=conf.actions.dry_run,
    )
