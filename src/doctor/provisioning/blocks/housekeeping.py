"""Noticing deadlines, and forgetting objects that have long been finished."""

import sqlalchemy as sa

from doctor.core import clock
from doctor.core.loop import Loop
from doctor.core.runtime import Runtime
from doctor.provisioning.blocks.entry import Act, Entry, State, Status
from doctor.provisioning.blocks.ledger import Ledger
from doctor.provisioning.blocks.tables import blocks, objects

_BATCH = 500
_WITH_DEADLINES = sa.select(blocks.c.object_key).where(
    blocks.c.state == State.WAITING, blocks.c.deadline.is_not(None)
)


class Housekeeper:
    def __init__(self, runtime: Runtime, ledger: Ledger) -> None:
        self._ledger = ledger
        self._keep_for: int = runtime.conf.provisioning.keep_for
        self._loops = [
            runtime.lookout.loop(
                'watching deadlines', self._expire, 1, _WITH_DEADLINES
            ),
            Loop('purging the ledger', self._purge, min(self._keep_for, 600)),
        ]

    def start(self) -> None:
        for loop in self._loops:
            loop.start()

    def stop(self) -> None:
        for loop in self._loops:
            loop.stop()

    def _expire(self) -> float | None:
        now = clock.now()
        late = _WITH_DEADLINES.where(blocks.c.deadline <= now)
        keys = self._ledger.keys(objects.c.object_key.in_(late), _BATCH)
        self._ledger.change_each(keys, lambda entry: entry.expire(now))
        return 0 if len(keys) == _BATCH else None

    def _purge(self) -> float | None:
        cutoff = clock.after(-self._keep_for)
        old = (
            objects.c.status.in_([Status.ACTIVE, Status.CANCELLED])
            & (objects.c.changed_at < cutoff)
            & ~objects.c.held
        )

        def forget(entry: Entry) -> None:
            untouched = entry.since is not None and entry.since < cutoff
            if untouched and not (entry.open_blocks or entry.is_held):
                entry.delete(Act(clock.now()))

        keys = self._ledger.keys(old, _BATCH)
        self._ledger.change_each(keys, forget)
        return 1 if len(keys) == _BATCH else None
