"""Storing entries. A change and its events are one transaction."""

import collections
import functools
import logging
import uuid
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import fields
from typing import Any, TypeVar

import sqlalchemy as sa

from doctor.core import clock
from doctor.core.database import Transaction, in_chunks
from doctor.core.runtime import Runtime
from doctor.messages import ProvisioningEvent, ProvisioningNews
from doctor.provisioning.blocks.entry import Block, Entry, Key
from doctor.provisioning.blocks.ports.hold import Hold
from doctor.provisioning.blocks.tables import announcements, blocks, objects

LOG = logging.getLogger(__name__)

T = TypeVar('T')
Entries = Mapping[Key, Entry]

_BLOCK_IDS = uuid.UUID('6f0e2f0c-3b1d-4a53-9d0b-6c1f6a1d7e42')
_EVENTS_PER_MESSAGE = 200

_KEYS: Any = sa.bindparam('keys', expanding=True)
# Locks are taken in one order, so that two batches cannot deadlock.
_OBJECTS = (
    sa.select(objects)
    .where(objects.c.object_key.in_(_KEYS))
    .order_by(objects.c.object_key)
)
_LOCKED_OBJECTS = _OBJECTS.with_for_update()
_BLOCKS = (
    sa.select(blocks.c.object_key, *(blocks.c[f.name] for f in fields(Block)))
    .where(blocks.c.object_key.in_(_KEYS))
    .order_by(blocks.c.since, blocks.c.entity)
)


class Ledger:
    def __init__(self, runtime: Runtime) -> None:
        self._db = runtime.db
        self._outbox = runtime.outbox
        self._announce = bool(runtime.conf.provisioning.notification_topics)

    def read(self, keys: Iterable[Key]) -> Entries:
        with self._db.read() as connection:
            return load(connection, keys)

    def keys(
        self, which: sa.ColumnElement[bool], limit: int | None
    ) -> list[Key]:
        query = sa.select(objects.c.object_type, objects.c.object_id)
        with self._db.read() as connection:
            rows = connection.execute(query.where(which).limit(limit))
            return [Key(*row) for row in rows]

    def change(self, keys: Collection[Key], how: Callable[[Entries], T]) -> T:
        """Let `how` change the entries, each locked; a new one is blank."""

        def work(tx: Transaction) -> T:
            before = load(tx.connection, keys, _LOCKED_OBJECTS)
            entries = {key: entry.copy() for key, entry in before.items()}
            result = how(entries)
            for entry in entries.values():
                entry.conclude()
            changed = [e for key, e in entries.items() if e != before[key]]
            _save(tx, changed, before)
            self._tell(tx, [e for entry in changed for e in _events(entry)])
            return result

        return self._db.write(work)

    def change_each(
        self, keys: Iterable[Key], how: Callable[[Entry], object]
    ) -> None:
        """Only those entries are locked that `how` would change."""

        def would_change(entry: Entry) -> bool:
            how(copy := entry.copy())
            return copy != entry

        for some in in_chunks(list(keys)):
            read = self.read(some)
            if chosen := [key for key in read if would_change(read[key])]:
                self.change(chosen, lambda e: list(map(how, e.values())))

    def _tell(self, tx: Transaction, events: list[ProvisioningEvent]) -> None:
        self._outbox.send(tx, *_messages(events))
        if self._announce:
            rows = [{'event': event.model_dump_json()} for event in events]
            tx.insert(announcements, rows)
        tx.after_commit(functools.partial(_log, events))


def load(
    connection: sa.Connection,
    keys: Iterable[Key],
    query: sa.Select[Any] = _OBJECTS,
) -> dict[Key, Entry]:
    entries = {str(key): Entry(key) for key in keys}
    entries = dict(sorted(entries.items()))
    found = []
    for row in connection.execute(query, {'keys': list(entries)}):
        entry = entries[row.object_key]
        entry.status, entry.since = row.status, row.since
        entry.project_id, entry.alarmed = row.project_id, row.alarmed
        entry.hold = row.hold and Hold.model_validate_json(row.hold)
        found.append(row.object_key)
    for key, *columns in connection.execute(_BLOCKS, {'keys': found}):
        block = Block(*columns)
        entries[key].blocks[block.entity.lower()] = block
    return {entry.key: entry for entry in entries.values()}


def _save(tx: Transaction, entries: Iterable[Entry], before: Entries) -> None:
    new: dict[sa.Table, list[dict[str, Any]]] = {objects: [], blocks: []}
    updated: dict[sa.Table, list[dict[str, Any]]] = {objects: [], blocks: []}
    deleted = []
    for entry in entries:
        key, old = str(entry.key), before[entry.key]
        if entry.status is None:
            deleted.append(key)
            continue
        # The object's row is written whatever has changed: on Galera only a
        # write, and no lock, meets a rival on another node.
        (updated if old.status else new)[objects].append(_columns(entry))
        for name, block in entry.blocks.items():
            if block != old.blocks.get(name):
                id = str(uuid.uuid5(_BLOCK_IDS, repr((key, name))))
                row = vars(block) | {'id': id, 'object_key': key}
                (updated if name in old.blocks else new)[blocks].append(row)
    for table, rows in new.items():
        tx.insert(table, rows)
        if deleted:
            tx.execute(table.delete().where(table.c.object_key.in_(deleted)))
    for table, rows in updated.items():
        tx.rewrite(table, rows)


def _columns(entry: Entry) -> dict[str, Any]:
    return {
        'object_key': str(entry.key),
        'object_type': entry.key.type,
        'object_id': entry.key.id,
        'project_id': entry.project_id,
        'status': entry.status,
        'since': entry.since,
        'changed_at': clock.now(),
        'hold': entry.hold and entry.hold.model_dump_json(),
        'held': entry.is_held,
        'owed': entry.owed,
        'alarmed': entry.alarmed,
    }


def _events(entry: Entry) -> Iterator[ProvisioningEvent]:
    for what, block in entry.news:
        yield ProvisioningEvent(
            id=str(uuid.uuid4()),
            what=what,
            at=clock.now(),
            object_type=entry.key.type,
            object_id=entry.key.id,
            project_id=entry.project_id,
            entity=block.entity,
            generation=block.generation,
            since=block.since,
            host=(entry.hold and entry.hold.port.host) or None,
            detail=block.detail,
        )


def _messages(events: Iterable[ProvisioningEvent]) -> list[ProvisioningNews]:
    """The notifier takes one event for each id from a message."""
    rounds = collections.defaultdict(list)
    seen: collections.Counter[str] = collections.Counter()
    for event in events:
        rounds[seen[event.object_id]].append(event)
        seen[event.object_id] += 1
    return [
        ProvisioningNews(events=list(some))
        for batch in rounds.values()
        for some in in_chunks(batch, _EVENTS_PER_MESSAGE)
    ]


def _log(events: Iterable[ProvisioningEvent]) -> None:
    for event in events:
        LOG.log(
            logging.INFO if event.what == 'complete' else logging.WARNING,
            'Provisioning of %s %r is %s: %r %r',
            event.object_type,
            event.object_id,
            event.what,
            event.entity,
            event.detail,
        )
