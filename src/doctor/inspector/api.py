"""Hosts and faults, for operators."""

from collections.abc import Callable
from datetime import datetime

import sqlalchemy as sa

from doctor.core import clock
from doctor.core.database import Transaction
from doctor.core.http import inputs, paging
from doctor.core.http.auth import Caller, Keystone
from doctor.core.http.errors import (
    ConflictError,
    NotFoundError,
)
from doctor.core.http.routes import Route
from doctor.core.runtime import Runtime
from doctor.inspector import describing, naming, policy, queries, views
from doctor.inspector.bmcs import queries as bmc_queries
from doctor.inspector.faults import evidence, folding, testimony
from doctor.inspector.faults import store as fault_store
from doctor.inspector.faults.fault import Fault, State
from doctor.inspector.tables import faults
from doctor.inventory import queries as inventory
from doctor.inventory.model import Host
from doctor.inventory.subjects import Scope
from doctor.messages import FaultChanged


class FaultFilter(inputs.Page):
    host: inputs.Name | None = None
    scope: Scope | None = None
    state: State | None = None
    open: bool | None = None


class InspectorApi:
    def __init__(self, runtime: Runtime) -> None:
        self._db = runtime.db
        self._outbox = runtime.outbox
        self._faults = fault_store.FaultStore(runtime.outbox)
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
            open_faults = _open_by_host(connection)
            why = bmc_queries.unprotected(connection, [h.name for h in hosts])
        return views.HostList(
            hosts=[
                _summary(host, open_faults, counts.get(host.name, 0), why)
                for host in hosts
            ]
        )

    def show_host(self, caller: Caller, host: str) -> views.HostDetail:
        """Show a host, by any of its names, with the servers in the map."""
        caller.require(policy.READ_HOSTS)
        with self._db.read() as connection:
            found = naming.require_host(connection, self._hosts, host)
            servers = sorted(inventory.servers(connection, found.name))
            open_faults = _open_by_host(connection)
            why = bmc_queries.unprotected(connection, [found.name])
            bmc = bmc_queries.status(connection, found.name)
        summary = _summary(found, open_faults, len(servers), why)
        return views.HostDetail.model_validate(
            dict(summary, bmc=bmc, servers=servers)
        )

    def list_faults(
        self, caller: Caller, query: FaultFilter
    ) -> views.FaultList:
        """List faults, newest first; those in a domain's only by host."""
        caller.require(policy.READ_FAULTS)
        select = queries.FAULTS
        with self._db.read() as connection:
            if query.host is not None:
                host = naming.resolve(connection, self._hosts, query.host)
                select = select.where(faults.c.host == host)
            else:
                select = select.where(faults.c.part_of.is_(None))
            if query.scope is not None:
                select = select.where(faults.c.scope == query.scope)
            if query.state is not None:
                select = select.where(faults.c.state == query.state)
            if query.open is not None:
                is_open = faults.c.open_key.is_not(None)
                select = select.where(is_open if query.open else ~is_open)
            rows = paging.newest_first(
                connection, select, query, faults.c.id, faults.c.opened_at
            )
        return views.FaultList(
            faults=[describing.summary(queries.as_fault(r)) for r in rows]
        )

    def show_fault(self, caller: Caller, fault_id: str) -> views.FaultDetail:
        """Show a fault with its servers, timeline and deliveries."""
        caller.require(policy.READ_FAULTS)
        return self._detail(fault_id)

    def confirm(
        self, caller: Caller, fault_id: str, body: views.OperatorsWord
    ) -> views.FaultDetail:
        """Vouch that the host, or each of a domain's, is off."""
        caller.require(policy.CONFIRM)
        with self._db.read() as connection:
            fault = _find(connection, fault_id)
        if not (fault.fails and fault.scope in (Scope.HOST, Scope.DOMAIN)):
            raise ConflictError(f'fault {fault.id} has no host down')
        if fault.scope is Scope.DOMAIN and fault.state is State.SILENCED:
            raise ConflictError(
                f'fault {fault.id} is silenced, so it has no host down; '
                'end the silence first'
            )
        return self._apply(evidence.confirmed, caller, fault_id, body)

    def clear(
        self, caller: Caller, fault_id: str, body: views.OperatorsWord
    ) -> views.FaultDetail:
        """Withdraw the fault. A fenced host still needs a fresh heartbeat."""
        caller.require(policy.CLEAR)
        return self._apply(evidence.cleared, caller, fault_id, body)

    def _apply(
        self,
        rule: Callable[[Fault, str, str, datetime], Fault],
        caller: Caller,
        fault_id: str,
        word: views.OperatorsWord,
    ) -> views.FaultDetail:
        reason = word.why

        def change(
            tx: Transaction, fault: Fault, domain: Fault | None = None
        ) -> Fault:
            changed = rule(fault, caller.name, reason, clock.now())
            changed = folding.alone_if_worse(fault, changed, domain)
            self._outbox.send(tx, FaultChanged(host=fault.host))
            return self._faults.save(tx, changed)

        def work(tx: Transaction) -> None:
            fault = _find(tx.connection, fault_id)
            current = fault_store.lock(tx, fault.key)
            if current is None or current.id != fault.id:
                raise ConflictError(f'fault {fault.id} is already cleared')
            if current.state is State.RESTORING:
                raise ConflictError(
                    f'{fault.host} is back; report it if it is down again'
                )
            whole = change(tx, current)
            for host in _lock_hosts(tx, whole):
                change(tx, host, whole)
            # Hosts that another domain has must lose this one's word too.
            word = folding.word_of(whole, clock.now())
            if word and whole.withdrawn:
                reports = folding.for_each_host(tx.connection, whole, word)
                self._outbox.send(tx, *reports)

        self._db.write(work)
        return self._detail(fault_id)

    def _detail(self, fault_id: str) -> views.FaultDetail:
        with self._db.read() as connection:
            return describing.detail(connection, _find(connection, fault_id))


def _find(connection: sa.Connection, fault_id: str) -> Fault:
    if fault := queries.fault(connection, fault_id.lower()):
        return fault
    raise NotFoundError(f'there is no fault {fault_id}')


def _lock_hosts(tx: Transaction, domain: Fault) -> list[Fault]:
    """Those for which an operator's word on a stored domain counts."""
    covered = folding.covered(tx.connection, domain)
    return [
        host
        for each in covered
        if (host := fault_store.lock(tx, each.key))
        and host.id == each.id
        and host.state is not State.RESTORING
        and not (domain.withdrawn and _is_anothers(tx, host, domain))
    ]


def _is_anothers(tx: Transaction, host: Fault, domain: Fault) -> bool:
    everyone = testimony.about(tx.connection, host.key)
    held = folding.domain_still_down(tx.connection, everyone)
    return host.part_of != domain.id or held is not None


def _open_by_host(connection: sa.Connection) -> dict[str, list[Fault]]:
    found: dict[str, list[Fault]] = {}
    for fault in queries.open_faults(connection):
        found.setdefault(fault.host, []).append(fault)
    return found


def _summary(
    host: Host,
    faults: dict[str, list[Fault]],
    count: int,
    unprotected: dict[str, str],
) -> views.HostSummary:
    own = faults.get(host.name, [])
    outage = next((fault for fault in own if fault.rule.is_outage), None)
    return views.HostSummary(
        name=host.name,
        aliases=list(host.aliases),
        state=outage.state if outage else 'ok',
        fault_id=outage.id if outage else None,
        other_fault_ids=[fault.id for fault in own if fault is not outage],
        server_count=count,
        protected=host.name not in unprotected,
        unprotected_reason=unprotected.get(host.name),
    )
