"""When owners are told of their ports. It never waits for Neutron."""

import functools
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import sqlalchemy as sa

from doctor.core import clock
from doctor.core.database import Transaction
from doctor.core.runtime import Runtime
from doctor.inspector import queries as faults
from doctor.inspector.faults import store as fault_store
from doctor.inspector.faults.fault import REASONS, Fault, Signal, State
from doctor.inspector.links import covering, queries, store
from doctor.inspector.links.checker import Checker, Question
from doctor.inspector.links.covering import Changes, Cover, Reach
from doctor.inspector.links.cuts import level_of
from doctor.inspector.links.finder import Finder
from doctor.inspector.links.publisher import Publisher
from doctor.inspector.telling import told
from doctor.inventory.port_map import PortMap
from doctor.inventory.subjects import Scope


class _Plan(NamedTuple):
    covers: dict[str, Cover]
    changes: Changes
    fault: Fault  # as it should be


class Teller:
    def __init__(
        self,
        runtime: Runtime,
        ports: PortMap,
        finder: Finder,
        checker: Checker,
        on_change: Callable[[], None],
    ) -> None:
        self._db = runtime.db
        self._outbox = runtime.outbox
        self._leases = runtime.leases
        self._faults = fault_store.FaultStore(runtime.outbox)
        self._ports = ports
        self._finder = finder
        self._checker = checker
        self._on_change = on_change

    def tell(self, tx: Transaction, fault: Fault) -> Fault:
        """The bad news of a new or locked fault, by the map alone."""
        if level_of(fault) is None:
            return fault
        covers = queries.covers(tx.connection, fault.id)
        reach = self._finder.reach(tx.connection, fault, covers)
        publisher = Publisher(self._outbox.send_ahead, tx, fault, covers)
        news = covering.bad_news(fault, reach, covers, None, clock.now())
        publisher.begun(news, 'by the map')
        fault = replace(fault, notes=(*fault.notes, *publisher.notes))
        is_mild = reach.is_only_a_warning and fault.state is State.OPEN
        if is_mild and fault.rule.severity == 'critical':
            rule = fault.rule.model_copy(update={'severity': 'moderate'})
            fault = replace(fault, rule=rule)
        return _explained(fault, reach)

    def look(self) -> None:
        """Bring what owners have heard in line with the stored faults."""
        with self._db.read() as connection:
            due = _with_ports(connection)
        questions = {}
        if not (due and self._leases.acquire(store.LEASE)):
            due = []
        for fault in due:
            with self._db.read() as connection:
                covers, changes, wanted = self._plan(connection, fault)
            if changes or wanted != fault:
                covers = self._db.write(
                    functools.partial(self._advance, fault=fault)
                )
                self._on_change()
            if level_of(fault):
                standing = [c for c in covers.values() if not c.ended_at]
                questions[fault.id] = Question(fault, standing)
        self._checker.keep_checked(questions)

    def _plan(self, connection: sa.Connection, fault: Fault) -> _Plan:
        # The check comes first: the map must be at least as new as it is.
        check, now = self._checker.latest(fault), clock.now()
        covers = queries.covers(connection, fault.id)
        reach = self._finder.reach(connection, fault, covers)
        changes = covering.changes(
            fault, reach, covers, check, self._ports, now
        )
        standing = sum(not cover.ended_at for cover in covers.values())
        none_left = standing == len(changes.ended) and not changes.begun
        listed = fault.subject.ports
        if listed and none_left and check and check.port_ids >= set(listed):
            detail = 'each of its ports is deleted, or is not on the host'
            fault = fault.after(Signal.ENDED, now, 'cleared', detail)
        return _Plan(covers, changes, _explained(fault, reach))

    def _advance(self, tx: Transaction, fault: Fault) -> dict[str, Cover]:
        if not fault.closed_at:
            fault_store.lock(tx, fault.key)
        self._leases.check(tx, store.LEASE)
        fault = faults.fault(tx.connection, fault.id) or fault
        covers, changes, wanted = self._plan(tx.connection, fault)
        publisher = Publisher(self._outbox.send, tx, fault, covers)
        by_neutron = all(cover.checked for cover in changes.begun)
        how = "by Neutron's word" if by_neutron else 'by the map'
        publisher.begun(changes.begun, how)
        publisher.checked(changes.checked)
        publisher.ended(changes.ended, self._ports)
        fault_store.add_notes(tx, fault, publisher.notes)
        if wanted != fault:
            self._faults.save(tx, wanted)
        return publisher.covers


def _with_ports(connection: sa.Connection) -> list[Fault]:
    """Open faults come first, so that a port is not freed between two."""
    told_of = queries.faults_with_ports(connection)
    due = {
        fault.id: fault
        for fault in faults.open_faults(connection, Scope.HOST, Scope.LINK)
        if told.is_confirmed(fault)
        or (fault.scope is Scope.LINK and level_of(fault))
    }
    newest_first = sorted(due.values(), key=lambda f: f.opened_at)[::-1]
    rest = (faults.fault(connection, id) for id in told_of - due.keys())
    return [*newest_first, *filter(None, rest)]


def _explained(fault: Fault, reach: Reach) -> Fault:
    """With the reason for which it cuts off no port, or not all."""
    if fault.state is not State.OPEN or reach.caveat is None:
        return fault
    reason = REASONS[State.OPEN]
    detail = reach.caveat or 'it now cuts off all that the link carries'
    if reach.is_only_a_warning:
        reason = f'only a warning: {reach.caveat}'
    elif reach.caveat:
        reason += f'; {reach.caveat}'
    elif fault.subject.physnet and not reach.ports:
        detail = f'the host has no port bound on {fault.subject.physnet}'
        reason += f'; {detail}'
    if reason == fault.reason:
        return fault
    return replace(fault, reason=reason).noting(clock.now(), 'link', detail)
