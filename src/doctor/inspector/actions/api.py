"""The pause and the brake, for operators."""

from collections.abc import Callable
from dataclasses import replace
from datetime import datetime

import pydantic
import sqlalchemy as sa

from doctor.core import clock
from doctor.core.database import Transaction
from doctor.core.http import inputs, paging
from doctor.core.http.auth import Caller, Keystone
from doctor.core.http.routes import Route
from doctor.core.runtime import Runtime
from doctor.inspector.actions import brake, policy, store
from doctor.inspector.actions.gate import Gate, hosts_in
from doctor.inspector.actions.tables import log
from doctor.inspector.faults import store as fault_store
from doctor.inspector.views import OperatorsWord, View


class Actions(View):
    dry_run: bool
    evacuation_enabled: bool
    paused_at: datetime | None
    braked_at: datetime | None
    max_hosts_down: int = pydantic.Field(description='by count and by share')
    hosts_down: list[str]
    hosts_held: list[str]


class LogEntry(View):
    id: str
    at: datetime
    what: store.Change
    who: str
    detail: str


class ActionLog(View):
    log: list[LogEntry]


class ActionsApi:
    def __init__(self, runtime: Runtime) -> None:
        self._db = runtime.db
        self._outbox = runtime.outbox
        self._faults = fault_store.FaultStore(runtime.outbox)
        self._gate = Gate(runtime)
        self._evacuates: bool = runtime.conf.evacuation.enabled

    def routes(self, keystone: Keystone) -> list[Route]:
        table: list[tuple[str, str, Callable[..., object]]] = [
            ('GET', '/v1/actions', self.show_actions),
            ('GET', '/v1/actions/log', self.list_action_log),
            ('POST', '/v1/actions/pause', self.pause_actions),
            ('POST', '/v1/actions/resume', self.resume_actions),
            ('POST', '/v1/actions/release', self.release_brake),
        ]
        return [Route(*row, keystone.identify) for row in table]

    def show_actions(self, caller: Caller) -> Actions:
        """Show whether actions are held, and for which hosts."""
        caller.require(policy.READ)
        return self._view()

    def list_action_log(self, caller: Caller, query: inputs.Page) -> ActionLog:
        """List the changes of the pause and the brake, newest first."""
        caller.require(policy.READ)
        with self._db.read() as connection:
            rows = paging.newest_first(
                connection, sa.select(log), query, log.c.id, log.c.at
            )
        return ActionLog(log=list(map(LogEntry.model_validate, rows)))

    def pause_actions(self, caller: Caller, body: OperatorsWord) -> Actions:
        """Let no action begin. Alarms go on."""
        return self._set_pause(caller, body, paused=True)

    def resume_actions(self, caller: Caller, body: OperatorsWord) -> Actions:
        """End the pause. The brake stays as it is."""
        return self._set_pause(caller, body, paused=False)

    def release_brake(self, caller: Caller, body: OperatorsWord) -> Actions:
        """Act on the hosts that are down now. One more brakes again."""
        caller.require(policy.CONTROL)

        def work(tx: Transaction) -> None:
            tally = self._gate.tally(tx.connection)
            if not (tally.is_over or store.read(tx.connection).braked_at):
                return
            hosts = sorted(f.host for f in tally.down if brake.applies_to(f))
            held = [f for host in hosts if (f := fault_store.lock(tx, host))]
            if not (store.lock(tx).braked_at or held):
                return
            said = f'{caller.name} releases the brake: {body.why}'
            for fault in held:
                noted = fault.noting(clock.now(), 'admitted', said)
                self._faults.save(tx, replace(noted, admitted=True))
            detail = f'{body.why} (for {hosts_in(held) or "no host"})'
            store.change(tx, self._outbox, 'released', caller.name, detail)

        self._db.write(work)
        return self._view()

    def _set_pause(
        self, caller: Caller, word: OperatorsWord, paused: bool
    ) -> Actions:
        caller.require(policy.CONTROL)
        what: store.Change = 'paused' if paused else 'resumed'

        def work(tx: Transaction) -> None:
            if bool(store.lock(tx).paused_at) != paused:
                store.change(tx, self._outbox, what, caller.name, word.why)

        self._db.write(work)
        return self._view()

    def _view(self) -> Actions:
        with self._db.read() as connection:
            controls = store.read(connection)
            tally = self._gate.tally(connection)
        braked = controls.braked_at or tally.is_over
        return Actions(
            **controls._asdict(),
            dry_run=self._gate.dry_run,
            evacuation_enabled=self._evacuates,
            max_hosts_down=tally.limit,
            hosts_down=sorted(fault.host for fault in tally.down),
            hosts_held=sorted(
                fault.host
                for fault in tally.down
                if controls.paused_at or (braked and brake.applies_to(fault))
            ),
        )
