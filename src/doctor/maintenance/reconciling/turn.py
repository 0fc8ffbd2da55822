"""What a step for one host starts from, and how it stores what it decides."""

from collections.abc import Sequence
from dataclasses import replace

from doctor.core import bus
from doctor.core.database import Transaction
from doctor.core.runtime import Runtime
from doctor.maintenance import queries, store
from doctor.maintenance.rules.session import OpenFault, Session
from doctor.maintenance.rules.window import Window
from doctor.messages import Notices


def lease_name(session_id: str) -> str:
    return f'maintenance:{session_id}'


class Turn:
    def __init__(
        self,
        runtime: Runtime,
        session: Session,
        window: Window,
        faults: Sequence[OpenFault],
    ) -> None:
        self.session = session
        self.window = window
        self.faults = [each for each in faults if each.host == window.host]
        self._runtime = runtime
        self._store = store.Store(runtime.outbox)

    def decide(self, window: Window) -> None:
        """Store a step, unless the session was paused or stopped since."""
        self._save(window, is_decision=True)

    def record(self, window: Window) -> None:
        """Store what has happened, whatever has become of the session."""
        self._save(window, is_decision=False)

    def note_problem(self, problem: str | None) -> None:
        self.record(replace(self.window, problem=problem))

    def holder_of(self, groups: frozenset[str]) -> str | None:
        with self._runtime.db.read() as connection:
            return queries.holder_of(connection, groups)

    def notifier_is_behind(self) -> bool:
        """So far behind that projects would have had no time to reply."""
        seconds = self.session.terms.reply_timeout / 2
        if not seconds:
            return False
        with self._runtime.db.read() as connection:
            return bus.is_overdue(connection, Notices, seconds)

    def _save(self, window: Window, is_decision: bool) -> None:
        def work(tx: Transaction) -> Window:
            session = store.lock(tx, self.session.id)
            self._runtime.leases.check(tx, lease_name(self.session.id))
            if not session or (
                is_decision and session.basis != self.session.basis
            ):
                raise store.MovedOnError
            return self._store.save_window(tx, session, self.window, window)

        if window != self.window:
            self.window = self._runtime.db.write(work)
