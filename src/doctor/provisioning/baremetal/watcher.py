"""Looks at Neutron for the nodes that are due, and ends their waits."""

import collections
import json
import logging
from dataclasses import dataclass
from datetime import datetime, timedelta

import sqlalchemy as sa

from doctor.core import clock
from doctor.core.database import Transaction
from doctor.core.leases import LeaseLostError
from doctor.core.loop import log_failure
from doctor.core.runtime import Runtime
from doctor.drivers.errors import CloudError
from doctor.drivers.neutron import Neutron
from doctor.provisioning.baremetal import store
from doctor.provisioning.baremetal.handlers import Event, Outcome
from doctor.provisioning.baremetal.registry import Handlers
from doctor.provisioning.baremetal.tables import events, nodes, ports
from doctor.provisioning.baremetal.wait import Decision, Sight, Wait, decide

LOG = logging.getLogger(__name__)

# One replica looks at a time, so an older sight never follows a newer one.
_LEASE = 'baremetal'
# The doors are other processes, and prompt a look through the database.
_PROMPT_INTERVAL = 0.2
_NODES_PER_LOOK = 100
_DELETED = 'DELETED'


@dataclass(frozen=True)
class _Case:
    """A node as it was before Neutron was asked."""

    node: store.Node
    wait: Wait | None
    statuses: dict[str, str | None]  # of its ports' VIFs, by their ids
    events: dict[str, list[Event]]  # the unused ones, by name
    event_ids: list[int]

    @property
    def vifs(self) -> list[str]:
        return [*self.statuses, *(self.wait.vifs if self.wait else ())]


class Watcher:
    def __init__(
        self, runtime: Runtime, neutron: Neutron, handlers: Handlers
    ) -> None:
        self._db = runtime.db
        self._leases = runtime.leases
        self._neutron = neutron
        self._handlers = handlers
        seconds: float = runtime.conf.baremetal.poll_interval
        self._interval = timedelta(seconds=seconds)
        self._neutron_answers = True
        self._loop = runtime.lookout.loop(
            'watching nodes',
            self._look,
            min(seconds, _PROMPT_INTERVAL),
            sa.select(nodes.c.id).where(nodes.c.look_at.is_not(None)),
        )

    def start(self) -> None:
        self._loop.start()

    def stop(self) -> None:
        self._loop.stop()

    def _look(self) -> float | None:
        due = (
            sa.select(nodes)
            .where(nodes.c.look_at <= clock.now())
            .order_by(nodes.c.look_at)
            .limit(_NODES_PER_LOOK)
        )
        with self._db.read() as connection:
            found = connection.execute(due).all()
        if not found or not self._leases.acquire(_LEASE):
            return None
        with self._db.read() as connection:
            cases = [self._open_case(connection, node) for node in found]
        sight = self._ask_neutron([id for case in cases for id in case.vifs])
        more = len(cases) == _NODES_PER_LOOK
        for case in cases:
            try:
                self._conclude(case, sight)
            except LeaseLostError:
                LOG.warning('Another replica has taken over the nodes')
                return None
            except Exception as error:
                log_failure(f'The look at node {case.node.id}', error)
                more = False
        return 0 if more else None

    def _open_case(self, connection: sa.Connection, node: store.Node) -> _Case:
        wait = node.wait_id and store.find_wait(connection, node.wait_id)
        followed = sa.select(ports.c.vif_id, ports.c.network_status).where(
            ports.c.node_id == node.id, ports.c.vif_id.is_not(None)
        )
        statuses = {
            id: status
            for id, status in connection.execute(followed)
            if status != _DELETED
        }
        case = _Case(node, wait, statuses, collections.defaultdict(list), [])
        if wait:
            known = filter(None, map(self._handlers.get, wait.handlers))
            unused = (
                sa.select(events)
                .filter_by(node_id=node.id, used=False)
                .where(events.c.name.in_([h.event for h in known]))
                .order_by(events.c.id)
            )
            for row in connection.execute(unused):
                event = Event(row.received_at, json.loads(row.body))
                case.events[row.name].append(event)
                case.event_ids.append(row.id)
        return case

    def _ask_neutron(self, vifs: list[str]) -> Sight:
        try:
            sight = Sight(self._neutron.ports_by_id(vifs))
        except CloudError as error:
            sight = Sight({}, str(error))
            if self._neutron_answers:  # an outage is one line
                LOG.warning('Cannot read the ports of nodes: %s', error)
        self._neutron_answers = sight.problem is None
        return sight

    def _conclude(self, case: _Case, sight: Sight) -> None:
        now = clock.now()
        decision = None
        if wait := case.wait:
            decision = decide(wait, self._handlers, sight, case.events, now)

        def work(tx: Transaction) -> None:
            self._leases.check(tx, _LEASE)
            if (node := store.lock(tx, case.node.id)) is None:
                return
            # A wait that began meanwhile is owed a sight of its own.
            if node.wait_id != case.node.wait_id:
                return
            if sight.problem is None:
                _note_statuses(tx, case, sight, now)
            if decision:
                _record(tx, node, case, decision, now)
            if node.prompts == case.node.prompts:
                look_at = self._next_look(case, sight, decision, now)
                store.update(tx, node.id, look_at=look_at)

        self._db.write(work)

    def _next_look(
        self,
        case: _Case,
        sight: Sight,
        decision: Decision | None,
        now: datetime,
    ) -> datetime | None:
        if case.wait and decision and decision.outcome is Outcome.WAITING:
            return min(now + self._interval, case.wait.deadline)
        unread = sight.problem is not None and case.statuses
        return now + self._interval if unread else None


def _note_statuses(
    tx: Transaction, case: _Case, sight: Sight, now: datetime
) -> None:
    for id, earlier in case.statuses.items():
        status = sight.ports[id].status if id in sight.ports else _DELETED
        if status != earlier:
            tx.execute(
                ports.update()
                .filter_by(node_id=case.node.id, vif_id=id)
                .values(network_status=status, network_status_at=now)
            )


def _record(
    tx: Transaction,
    node: store.Node,
    case: _Case,
    decision: Decision,
    now: datetime,
) -> None:
    if decision != Decision(Outcome.WAITING, node.reason, node.waiting_for):
        store.record(tx, node, decision, now)
    if decision.outcome is not Outcome.WAITING and case.event_ids:
        seen = events.c.id.in_(case.event_ids)
        tx.execute(events.update().where(seen).values(used=True))
