"""Forgetting old waits and events, and nodes that nobody names any more."""

from collections.abc import Sequence
from typing import Any

import sqlalchemy as sa

from doctor.core import clock
from doctor.core.database import Transaction
from doctor.core.loop import Loop
from doctor.core.runtime import Runtime
from doctor.provisioning.baremetal.tables import events, nodes, ports, waits

_BATCH = 500
_PAUSE = 0.05


class Purger:
    def __init__(self, runtime: Runtime) -> None:
        options = runtime.conf.baremetal
        self._db = runtime.db
        self._keep_history: int = options.keep_history_for
        self._keep_nodes: int = options.keep_nodes_for
        interval = min(600, self._keep_history, self._keep_nodes)
        self._loop = Loop('purging nodes', self._purge, interval)

    def start(self) -> None:
        self._loop.start()

    def stop(self) -> None:
        self._loop.stop()

    def _purge(self) -> float | None:
        limit = clock.after(-self._keep_history)
        found = [
            self._purge_history(waits, waits.c.ended_at < limit),
            self._purge_history(events, events.c.received_at < limit),
            self._purge_nodes(),
        ]
        return _PAUSE if any(found) else None

    def _purge_history(
        self, table: sa.Table, old: sa.ColumnElement[bool]
    ) -> bool:
        if ids := self._some(table, old):
            chosen = table.delete().where(table.c.id.in_(ids))
            self._db.write(lambda tx: tx.changes(chosen))
        return bool(ids)

    def _purge_nodes(self) -> bool:
        silent = nodes.c.wait_id.is_(None) & (
            nodes.c.heard_at < clock.after(-self._keep_nodes)
        )
        ids = self._some(nodes, silent)

        def work(tx: Transaction) -> None:
            for id in sorted(ids):
                if tx.changes(nodes.delete().where(nodes.c.id == id, silent)):
                    for table in (ports, waits, events):
                        tx.execute(table.delete().filter_by(node_id=id))

        if ids:
            self._db.write(work)
        return bool(ids)

    def _some(
        self, table: sa.Table, old: sa.ColumnElement[bool]
    ) -> Sequence[Any]:
        with self._db.read() as connection:
            query = sa.select(table.c.id).where(old).limit(_BATCH)
            return connection.scalars(query).all()
