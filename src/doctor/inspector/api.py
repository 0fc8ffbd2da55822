"""Hosts and faults, for operators."""

from collections.abc import Callable
from datetime import datetime

import sqlalchemy as sa

from doctor.core import clock
from doctor.core.database import Transaction
from doctor.core.http import inputs, paging
from doctor.core.http.auth import Caller, Keystone
from doctor.core.http.errors import (
    BadRequestError,
    ConflictError,
    NotFoundError,
)
from doctor.core.http.routes import Route
from doctor.core.runtime import Runtime
from doctor.inspector import evidence, ledger, policy, queries, views
from doctor.inspector.fault import Fault, State
from doctor.inspector.server_plan import Affected
from doctor.inspector.tables import faults
from doctor.inventory import queries as inventory
from doctor.inventory.model import Host
from doctor.messages import FaultChanged
from doctor.notifier import queries as notifier


class FaultFilter(inputs.Page):
    host: inputs.Name | None = None
    state: State | None = None
    open: bool | None = None


class OperatorsWord(inputs.Input):
    reason: inputs.Prose | None = None


class InspectorApi:
    def __init__(self, runtime: Runtime) -> None:
        self._db = runtime.db
        self._outbox = runtime.outbox
        self._faults = ledger.Ledger(runtime.outbox)
        self._hosts = inventory.HostDirectory()

    def routes(self, keystone: Keystone) -> list[Route]:
        table: list[tuple[str, str, Callable[..., object]]] = [
            ('GET', '/v1/hosts', self.list_hosts),
            ('GET', '/v1/hosts/<host>', self.show_host),
            ('GET', '/v1/faults', self.list_faults),
            ('GET', '/v1/faults/<fault_id>', self.show_fault),
            ('POST', '/v1/faults/<fault_id>/confirm', self.confirm),
            ('POST', '/v1/faults/<fault_id>/clear', self.clear),
        ]
        return [Route(*row, keystone.identify) for row in table]

    def list_hosts(self, caller: Caller, query: inputs.Page) -> views.HostList:
        """List the compute hosts by name."""
        caller.require(policy.READ_HOSTS)
        with self._db.read() as connection:
            hosts = inventory.hosts(connection, query.marker, query.limit)
            counts = inventory.count_servers(
                connection, [h.name for h in hosts]
            )
            faulty = {f.host: f for f in queries.open_faults(connection)}
        return views.HostList(
            hosts=[
                _summary(host, faulty.get(host.name), counts.get(host.name, 0))
                for host in hosts
            ]
        )

    def show_host(self, caller: Caller, host: str) -> views.HostDetail:
        """Show a host, by any of its names, with the servers in the map."""
        caller.require(policy.READ_HOSTS)
        with self._db.read() as connection:
            found = inventory.host(connection, self._resolve(connection, host))
            if found is None:
                raise NotFoundError(
                    f'Nova has no compute host called {host!r}'
                )
            servers = sorted(inventory.servers(connection, found.name))
            fault = queries.open_fault(connection, found.name)
        return views.HostDetail.model_validate(
            dict(_summary(found, fault, len(servers)), servers=servers)
        )

    def list_faults(
        self, caller: Caller, query: FaultFilter
    ) -> views.FaultList:
        """List faults, newest first."""
        caller.require(policy.READ_FAULTS)
        select = queries.FAULTS
        with self._db.read() as connection:
            if query.host is not None:
                host = self._resolve(connection, query.host)
                select = select.where(faults.c.host == host)
            if query.state is not None:
                select = select.where(faults.c.state == query.state)
            if query.open is not None:
                is_open = faults.c.open_host.is_not(None)
                select = select.where(is_open if query.open else ~is_open)
            rows = paging.newest_first(
                connection, select, query, faults.c.id, faults.c.opened_at
            )
        return views.FaultList.model_validate({'faults': rows})

    def show_fault(self, caller: Caller, fault_id: str) -> views.FaultDetail:
        """Show a fault with its servers, timeline and deliveries."""
        caller.require(policy.READ_FAULTS)
        return self._detail(fault_id)

    def confirm(
        self, caller: Caller, fault_id: str, body: OperatorsWord
    ) -> views.FaultDetail:
        """Vouch that the host is off, so that Doctor may act on Nova."""
        caller.require(policy.CONFIRM)
        return self._apply(evidence.confirmed, caller, fault_id, body)

    def clear(
        self, caller: Caller, fault_id: str, body: OperatorsWord
    ) -> views.FaultDetail:
        """Withdraw the fault. A fenced host still needs a fresh heartbeat."""
        caller.require(policy.CLEAR)
        return self._apply(evidence.cleared, caller, fault_id, body)

    def _apply(
        self,
        rule: Callable[[Fault, str, str, datetime], Fault],
        caller: Caller,
        fault_id: str,
        word: OperatorsWord,
    ) -> views.FaultDetail:
        reason = word.reason or 'no reason given'

        def work(tx: Transaction) -> None:
            fault = _find(tx.connection, fault_id)
            current = ledger.lock(tx, fault.host)
            if current is None or current.id != fault.id:
                raise ConflictError(f'fault {fault.id} is already cleared')
            if current.state is State.RESTORING:
                raise ConflictError(
                    f'{fault.host} is back; report it if it is down again'
                )
            self._faults.save(
                tx, rule(current, caller.name, reason, clock.now())
            )
            self._outbox.send(tx, FaultChanged(host=fault.host))

        self._db.write(work)
        return self._detail(fault_id)

    def _detail(self, fault_id: str) -> views.FaultDetail:
        with self._db.read() as connection:
            fault = _find(connection, fault_id)
            return views.FaultDetail.model_validate(
                dict(
                    vars(fault),
                    servers=_servers(connection, fault),
                    timeline=queries.notes(connection, fault.id),
                    deliveries=notifier.deliveries_of(connection, fault.id),
                )
            )

    def _resolve(self, connection: sa.Connection, name: str) -> str:
        """A name that Nova no longer knows stays as it is, for old faults."""
        hosts = self._hosts.candidates(connection, name)
        if len(hosts) > 1:
            raise BadRequestError(
                f'{name!r} could be {" or ".join(hosts[:10])}'
            )
        return hosts[0] if hosts else name


def _find(connection: sa.Connection, fault_id: str) -> Fault:
    if fault := queries.fault(connection, fault_id.lower()):
        return fault
    raise NotFoundError(f'there is no fault {fault_id}')


def _servers(
    connection: sa.Connection, fault: Fault
) -> list[dict[str, object]]:
    told = queries.heard(connection, fault.id).servers
    untouched = {
        id: Affected(id, t.server.name, t.server.project_id)
        for id, t in told.items()
    }
    records = untouched | queries.affected(connection, fault.id)
    return [
        dict(vars(record), told_at=told[id].at if id in told else None)
        for id, record in sorted(records.items())
    ]


def _summary(host: Host, fault: Fault | None, count: int) -> views.HostSummary:
    return views.HostSummary(
        name=host.name,
        aliases=list(host.aliases),
        state=fault.state if fault else 'ok',
        fault_id=fault.id if fault else None,
        server_count=count,
    )
