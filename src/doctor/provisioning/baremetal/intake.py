"""Finding the node that an event is about, and storing the event."""

import collections
import enum
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime

import sqlalchemy as sa

from doctor.core import clock
from doctor.core.database import Database, Transaction, in_chunks
from doctor.provisioning.baremetal import store
from doctor.provisioning.baremetal.forms import EventForm
from doctor.provisioning.baremetal.registry import Handlers
from doctor.provisioning.baremetal.tables import events, nodes, ports

# For each kind, so that a flapping link cannot crowd another event out.
EVENTS_KEPT = 50


class Fate(enum.StrEnum):
    HANDLED = 'handled'
    UNEXPECTED = 'unexpected'
    UNKNOWN_NODE = 'unknown_node'
    UNKNOWN_EVENT = 'unknown_event'
    MALFORMED = 'malformed'


@dataclass(frozen=True)
class Heard:
    fate: Fate
    detail: str
    node_id: str | None = None


class Intake:
    def __init__(self, db: Database, handlers: Handlers) -> None:
        self._db = db
        self._handlers = handlers
        self._known = {handler.event for handler in handlers.values()}

    def take(
        self, sender: str, batch: Mapping[int, EventForm]
    ) -> dict[int, Heard]:
        """Store the events of a batch, which are given by their places."""
        with self._db.read() as connection:
            owners = _Owners(connection, list(batch.values()))
        heard: dict[int, Heard] = {}
        by_node = collections.defaultdict[str, dict[int, EventForm]](dict)
        for index, event in batch.items():
            if event.event not in self._known:
                detail = f'no handler knows {event.event}'
                heard[index] = Heard(Fate.UNKNOWN_EVENT, detail)
            elif node_id := owners.of(event):
                by_node[node_id][index] = event
            else:
                heard[index] = _without_node(event)

        def work(tx: Transaction) -> None:
            now = clock.now()
            for node_id in sorted(by_node):  # so that batches cannot deadlock
                heard.update(
                    self._store(tx, node_id, by_node[node_id], sender, now)
                )

        if by_node:
            self._db.write(work)
        return heard

    def _store(
        self,
        tx: Transaction,
        node_id: str,
        batch: Mapping[int, EventForm],
        sender: str,
        now: datetime,
    ) -> dict[int, Heard]:
        if (node := store.lock(tx, node_id)) is None:  # purged this moment
            return {
                index: _without_node(event) for index, event in batch.items()
            }
        wait = node.wait_id and store.find_wait(tx.connection, node.wait_id)
        vifs = wait.vifs if wait else {}
        awaited = [
            self._handlers[name]
            for name in node.waiting_for
            if name in self._handlers
        ]

        def is_expected(event: EventForm) -> bool:
            # The MAC alone would take a late event about the provisioning
            # port for news of the tenant's.
            return any(
                handler.event == event.event
                and (
                    not (handler.network and event.port_id)
                    or vifs.get(event.port_id) == handler.network
                )
                for handler in awaited
            )

        rows = [
            {
                'node_id': node_id,
                'name': event.event,
                'vif_id': event.port_id,
                'body': as_json(event),
                'sender': sender,
                'received_at': now,
                'expected': is_expected(event),
                'used': False,
            }
            for event in batch.values()
        ]
        tx.insert(events, rows)
        for name in {event.event for event in batch.values()}:
            _trim(tx, node_id, name)
        # Even if unexpected: the ports' stored status may be out of date.
        store.prompt(tx, node_id, now)
        return {
            index: Heard(Fate.HANDLED, 'the node waits for it', node_id)
            if is_expected(event)
            else Heard(
                Fate.UNEXPECTED,
                f'node {node_id} does not wait for this {event.event}',
                node_id,
            )
            for index, event in batch.items()
        }


class _Owners:
    """The nodes that a batch may be about."""

    def __init__(
        self, connection: sa.Connection, batch: Sequence[EventForm]
    ) -> None:
        def owners(
            key: sa.Column[str], values: set[str | None]
        ) -> dict[str | None, str]:
            query = sa.select(key, nodes.c.id.label('node'))
            if key.table is not nodes:
                query = query.where(key.table.c.node_id == nodes.c.id)
            # A card can move, so the node that Ironic named last has it.
            query = query.order_by(nodes.c.described_at)
            return {
                value: node_id
                for chunk in in_chunks(list(filter(None, values)))
                for value, node_id in connection.execute(
                    query.where(key.in_(chunk))
                )
            }

        vifs = {event.port_id for event in batch}
        self._by_id = owners(nodes.c.id, {event.node_id for event in batch})
        self._by_mac = owners(
            ports.c.mac_address, {event.mac_address for event in batch}
        )
        self._by_vif = owners(events.c.vif_id, vifs) | owners(
            ports.c.vif_id, vifs
        )

    def of(self, event: EventForm) -> str | None:
        """A port group may have no MAC, and an unbound port gets a new one."""
        return (
            self._by_mac.get(event.mac_address)
            or self._by_id.get(event.node_id)
            or self._by_vif.get(event.port_id)
        )


def as_json(event: EventForm) -> str:
    fields = event.model_dump(by_alias=True, exclude_unset=True)
    return json.dumps(fields, ensure_ascii=False)


def _without_node(event: EventForm) -> Heard:
    if event.mac_address:
        detail = f'no node has the MAC address {event.mac_address}'
    elif event.node_id:
        detail = f'no node has the id {event.node_id}'
    elif event.port_id:
        detail = f'no node has the Neutron port {event.port_id}'
    else:
        return Heard(Fate.UNEXPECTED, f'this {event.event} names no node')
    return Heard(Fate.UNKNOWN_NODE, detail)


def _trim(tx: Transaction, node_id: str, name: str) -> None:
    alike = (events.c.node_id == node_id) & (events.c.name == name)
    newest_first = sa.select(events.c.id).order_by(events.c.id.desc())
    surplus = tx.execute(newest_first.where(alike).offset(EVENTS_KEPT))
    for ids in in_chunks(surplus.scalars().all()):
        tx.execute(events.delete().where(events.c.id.in_(ids)))
