"""Bringing a fenced host back, for operators."""

from collections.abc import Callable
from dataclasses import replace

from doctor.core import clock
from doctor.core.database import Transaction
from doctor.core.http.auth import Caller, Keystone
from doctor.core.http.errors import ConflictError
from doctor.core.http.routes import Route
from doctor.core.runtime import Runtime
from doctor.inspector import describing, policy, views
from doctor.inspector.actions.gate import DRY_RUN, Gate
from doctor.inspector.bmcs import queries as bmc_queries
from doctor.inspector.evacuation import store as evacuation_store
from doctor.inspector.evacuation.record import UNDER_WAY, Stage
from doctor.inspector.faults import store as fault_store
from doctor.inspector.faults.fault import Fault, State
from doctor.inspector.fencing import plan
from doctor.inspector.naming import require_host
from doctor.inventory.queries import HostDirectory
from doctor.messages import FaultChanged


class RecoveryApi:
    def __init__(self, runtime: Runtime) -> None:
        self._db = runtime.db
        self._outbox = runtime.outbox
        self._faults = fault_store.FaultStore(runtime.outbox)
        self._gate = Gate(runtime)
        self._hosts = HostDirectory()

    def routes(self, keystone: Keystone) -> list[Route]:
        table: list[tuple[str, str, Callable[..., object]]] = [
            ('POST', '/v1/hosts/<host>/power-on', self.power_on),
            ('POST', '/v1/hosts/<host>/take-back', self.take_back),
        ]
        return [Route(*row, keystone.identify) for row in table]

    def power_on(
        self, caller: Caller, host: str, body: views.OperatorsWord
    ) -> views.FaultDetail:
        """Have a fenced host started. Its fault shows how that goes."""
        caller.require(policy.POWER_ON)

        def change(tx: Transaction, fault: Fault) -> Fault:
            if why := self._why_it_stays_off(tx, fault):
                raise ConflictError(f'{fault.host} is not powered on: {why}')
            if fault.fence.wanted == 'on':
                return fault
            now = clock.now()
            return plan.power_on_asked(fault, caller.name, body.why, now)

        return self._change(host, change)

    def take_back(
        self, caller: Caller, host: str, body: views.OperatorsWord
    ) -> views.FaultDetail:
        """Let Doctor undo what it did, as soon as the host is back."""
        caller.require(policy.TAKE_BACK)

        def change(_: Transaction, fault: Fault) -> Fault:
            detail = f'{caller.name} takes the host back: {body.why}'
            fault = fault.noting(clock.now(), 'taken_back', detail)
            return replace(fault, taken_back=True)

        return self._change(host, change)

    def _why_it_stays_off(self, tx: Transaction, fault: Fault) -> str | None:
        if self._gate.dry_run:
            return DRY_RUN
        if fault.state is State.RESTORING:
            return 'it is back already'
        status = bmc_queries.status(tx.connection, fault.host)
        if status is None or status.unclear:
            return status.unclear if status else 'no BMC is configured for it'
        stages = evacuation_store.stages(tx.connection, fault.id)
        if Stage.OVERDUE in stages:
            return (
                'Nova may yet finish an overdue evacuation; to give that up, '
                'reset the server to error'
            )
        held = self._gate.why_held(tx.connection, fault)
        goes_on = fault.state is State.FENCED and not held
        if stages & UNDER_WAY or (Stage.QUEUED in stages and goes_on):
            return (
                'its evacuations are under way; `doctor fault show` has them'
            )
        return None

    def _change(
        self, name: str, how: Callable[[Transaction, Fault], Fault]
    ) -> views.FaultDetail:
        def work(tx: Transaction) -> Fault:
            host = require_host(tx.connection, self._hosts, name).name
            fault = fault_store.lock(tx, host)
            if fault is None or fault.fenced_at is None:
                raise ConflictError(f'{host} has no fault that fenced it')
            self._outbox.send(tx, FaultChanged(host=host))
            return self._faults.save(tx, how(tx, fault))

        fault = self._db.write(work)
        with self._db.read() as connection:
            return describing.detail(connection, fault)
