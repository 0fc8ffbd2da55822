"""Who may act on what, among the replicas of a service."""

import uuid

import sqlalchemy as sa

from doctor.core import clock, schema
from doctor.core.database import Database, Transaction
from doctor.core.loop import Loop, OutageError

LEASE_SECONDS = 5.0

leases = schema.table(
    'leases',
    schema.key('name', sa.String(300)),
    schema.required('holder', schema.Id),
    schema.required('expires_at', schema.Time),
)

_LIVE = sa.select(leases.c.holder).where(
    leases.c.name == sa.bindparam('lease'),
    leases.c.expires_at > sa.bindparam('now'),
)
_EXTEND = leases.update().where(leases.c.holder == sa.bindparam('owner'))
_EXTEND_ONE = _EXTEND.where(leases.c.name == sa.bindparam('lease'))


class LeaseLostError(OutageError):
    """Another replica has taken over."""

    def __str__(self) -> str:
        return f'another replica has taken over {super().__str__()}'


class Leases:
    """The leases of one process, renewed for as long as it runs."""

    def __init__(self, db: Database) -> None:
        self.holder = str(uuid.uuid4())
        self._db = db
        self._mine = leases.c.holder == self.holder
        self._may_hold_any = False
        self._renewal = Loop('lease renewal', self._renew, LEASE_SECONDS / 4)

    def start(self) -> None:
        self._renewal.start()

    def stop(self) -> None:
        self._renewal.stop()
        self._db.write(
            lambda tx: tx.changes(leases.delete().where(self._mine))
        )

    def acquire(self, name: str) -> bool:
        """Take or keep a lease, unless a live process has it."""
        with self._db.read() as connection:
            holder = _live_holder(connection, name)
        if holder is None:
            holder = self._db.write(lambda tx: self._take(tx, name))
        if holder == self.holder:
            self._may_hold_any = True
        return bool(holder == self.holder)

    def check(self, tx: Transaction, name: str) -> None:
        """Make `tx` commit only if the lease is still this process's."""
        which = {'owner': self.holder, 'lease': name}
        expires_at = clock.after(LEASE_SECONDS)
        if not tx.changes(_EXTEND_ONE, **which, expires_at=expires_at):
            raise LeaseLostError(name)

    def release(self, name: str) -> None:
        mine = leases.delete().where(self._mine, leases.c.name == name)
        self._db.write(lambda tx: tx.changes(mine))

    def _take(self, tx: Transaction, name: str) -> str:
        tx.execute(leases.delete().where(leases.c.expires_at <= clock.now()))
        # Of two who find it free, the primary key turns one away.
        if holder := _live_holder(tx.connection, name):
            return holder
        tx.execute(
            leases.insert().values(
                name=name,
                holder=self.holder,
                expires_at=clock.after(LEASE_SECONDS),
            )
        )
        return self.holder

    def _renew(self) -> None:
        if not self._may_hold_any:
            return
        # Lowered first, so that it cannot undo an `acquire` in between.
        self._may_hold_any, any_left = False, True
        try:
            any_left = self._db.write(self._extend)
        finally:
            if any_left:
                self._may_hold_any = True

    def _extend(self, tx: Transaction) -> bool:
        expires_at = clock.after(LEASE_SECONDS)
        return tx.changes(_EXTEND, owner=self.holder, expires_at=expires_at)


def missing(name: str) -> sa.Select[int]:
    """It has a row while there is no such lease, live or not."""
    return sa.select(sa.literal(1)).where(
        ~sa.exists().where(leases.c.name == name)
    )


def live_holders() -> sa.Select[str]:
    return sa.select(leases.c.holder).where(leases.c.expires_at > clock.now())


def _live_holder(connection: sa.Connection, name: str) -> str | None:
    which = {'lease': name, 'now': clock.now()}
    return connection.execute(_LIVE, which).scalar()
