"""Storing which hosts answer, so that nobody else's word can fence them."""

from doctor.core import clock
from doctor.core.database import Database, Transaction
from doctor.core.loop import Loop
from doctor.monitor.queries import VIEW_LIFETIME
from doctor.monitor.tables import probe_views


class AnswerStore:
    def __init__(self, db: Database, witness: str) -> None:
        self._db = db
        self._witness = witness
        self._answering: frozenset[str] = frozenset()
        self._stored: frozenset[str] | None = None
        self._loop = Loop('storing answers', self._store, VIEW_LIFETIME / 4)

    def start(self) -> None:
        self._loop.start()

    def stop(self) -> None:
        self._loop.stop()

    def offer(self, answering: frozenset[str]) -> None:
        if answering != self._answering:
            self._answering = answering
            self._loop.wake(0.1)  # after the report, which has owners waiting

    def _store(self) -> None:
        answering = self._answering
        own = probe_views.update().filter_by(witness=self._witness)

        def work(tx: Transaction) -> None:
            now = clock.now()
            if answering == self._stored and tx.changes(own.values(at=now)):
                return
            row = {'at': now, 'answering': sorted(answering)}
            if not tx.changes(own.values(row)):
                tx.insert(probe_views, [row | {'witness': self._witness}])

        self._db.write(work)
        self._stored = answering
