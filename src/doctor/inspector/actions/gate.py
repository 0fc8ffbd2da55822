"""What every automatic write to the cloud or to a BMC must pass."""

from typing import NamedTuple

import sqlalchemy as sa

from doctor.core.database import Transaction
from doctor.core.loop import OutageError
from doctor.core.runtime import Runtime
from doctor.inspector import queries
from doctor.inspector.actions import brake, store
from doctor.inspector.faults.fault import Fault
from doctor.inventory import queries as inventory
from doctor.inventory.names import in_brief

DRY_RUN = '`[actions] dry_run` is on'


class HeldError(OutageError):
    """Actions were held after a step was decided."""


class Tally(NamedTuple):
    down: list[Fault]
    limit: int

    @property
    def is_over(self) -> bool:
        return len(self.down) > self.limit


class Gate:
    def __init__(self, runtime: Runtime) -> None:
        options = runtime.conf.actions
        self.dry_run: bool = options.dry_run
        self._db = runtime.db
        self._outbox = runtime.outbox
        self._limits = brake.Limits(
            options.max_hosts_down, options.max_share_down
        )

    def tally(self, connection: sa.Connection) -> Tally:
        down = list(filter(brake.counts, queries.outages(connection)))
        hosts = inventory.count_hosts(connection)
        return Tally(down, self._limits.among(hosts))

    def why_held(
        self, connection: sa.Connection, outage: Fault | None = None
    ) -> str | None:
        """Without an outage, or for undoing one, only the pause counts."""
        controls = store.read(connection)
        if controls.paused_at:
            return brake.PAUSED
        is_subject = outage and brake.applies_to(outage)
        if is_subject and (
            controls.braked_at or self.tally(connection).is_over
        ):
            return brake.BRAKED
        return None

    def require_open(
        self, tx: Transaction, outage: Fault | None = None
    ) -> None:
        """For an intent. None is committed once a pause has been answered."""
        if self.dry_run:
            raise HeldError(DRY_RUN)
        store.lock(tx)
        if why := self.why_held(tx.connection, outage):
            raise HeldError(why)

    def brake_if_due(self) -> None:
        """Make the hold last, and tell the administrators."""

        def excess(connection: sa.Connection) -> Tally | None:
            if not queries.outages(connection):
                return None  # and a calm cloud's hosts are never counted
            if store.read(connection).braked_at:
                return None
            tally = self.tally(connection)
            is_news = any(map(brake.applies_to, tally.down))
            return tally if tally.is_over and is_news else None

        def engage(tx: Transaction) -> None:
            store.lock(tx)
            if tally := excess(tx.connection):
                detail = (
                    f'{len(tally.down)} hosts are down, and the limit is '
                    f'{tally.limit}: {hosts_in(tally.down)}'
                )
                store.change(tx, self._outbox, 'braked', 'Doctor', detail)

        with self._db.read() as connection:
            due = excess(connection)
        if due:
            self._db.write(engage)


def hosts_in(outages: list[Fault]) -> str:
    return in_brief(sorted(fault.host for fault in outages), limit=20)
