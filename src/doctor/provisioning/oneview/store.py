"""What the checks remember, stored together with the events about it."""

import logging
from collections.abc import Callable, Sequence

import sqlalchemy as sa

from doctor.core.database import Transaction, in_chunks
from doctor.core.runtime import Runtime
from doctor.drivers.oneview.ownership import Owner
from doctor.messages import Notice, Notices
from doctor.provisioning.oneview import checks
from doctor.provisioning.oneview.fleet import Sighting, Stray
from doctor.provisioning.oneview.tables import nodes, outages

LOG = logging.getLogger(__name__)

LEASE = 'oneview checks'
_PREFIX = 'doctor.oneview.'
_BATCH = 200


class Store:
    """Every write fails unless this process still has the lease."""

    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime

    def note_owners(self, found: Sequence[Sighting | Stray]) -> dict[str, str]:
        """Return, by node, the stays in which something is owed."""
        with self._runtime.db.read() as connection:
            known = {
                row.id: (row.owner, row.owed_in)
                for row in connection.execute(sa.select(nodes))
            }
        changes: list[tuple[Sighting, Owner | None, str | None]] = []
        owed = {}
        for seen in found:
            before = known.pop(seen.node.uuid, (None, None))
            if isinstance(seen, Sighting):
                owner, stay = _entry(seen, *before)
                if stay:
                    owed[seen.node.uuid] = stay
                if (owner, stay) != before:
                    changes.append((seen, before[0], stay))
        for some in in_chunks(changes, _BATCH):
            self._save(some)
        for gone in known:
            self._change(nodes.delete().filter_by(id=gone))
        return owed

    def intend(self, node_id: str, owed_in: str) -> None:
        self._change(
            nodes.update().filter_by(id=node_id).values(owed_in=owed_in)
        )

    def tell_done(self, seen: Sighting, what: str, reason: str) -> None:
        paid = nodes.update().filter_by(id=seen.node.uuid).values(owed_in=None)
        self._change(paid, _notice(what, seen, reason=reason))

    def note_reach(self, system: str, problem: str | None) -> None:
        """One event as an outage begins, and one as it ends."""
        with self._runtime.db.read() as connection:
            was_out = system in connection.scalars(sa.select(outages)).all()
        if was_out == bool(problem):
            return
        notice = Notice(
            type=_PREFIX + ('unreachable' if problem else 'reachable'),
            resource_id=system,
            traits={'reason': problem},
            trouble='begins' if problem else 'ends',
        )
        if problem:
            self._change(outages.insert().values(system=system), notice)
        else:
            self._change(outages.delete().filter_by(system=system), notice)

    def _save(
        self, changes: Sequence[tuple[Sighting, Owner | None, str | None]]
    ) -> None:
        rows, notices = [], []
        for seen, old, stay in changes:
            owner, _ = _entry(seen, old, stay)
            rows.append(
                {'id': seen.node.uuid, 'owner': owner, 'owed_in': stay}
            )
            # Of a new node, only that it is taken is news.
            if owner != old and (old or owner is Owner.ONEVIEW):
                LOG.info('Node %s: %s', seen.node.uuid, seen.holding)
                notices.append(_notice('owner_changed', seen, old_owner=old))
        ids = [row['id'] for row in rows]

        def work(tx: Transaction) -> None:
            tx.execute(nodes.delete().where(nodes.c.id.in_(ids)))
            tx.insert(nodes, rows)

        self._write(work, notices)

    def _change(self, statement: sa.Executable, *notices: Notice) -> None:
        self._write(lambda tx: tx.execute(statement), notices)

    def _write(
        self, work: Callable[[Transaction], object], notices: Sequence[Notice]
    ) -> None:
        def guarded(tx: Transaction) -> None:
            self._runtime.leases.check(tx, LEASE)
            work(tx)
            if notices:
                self._runtime.outbox.send(tx, Notices(notices=list(notices)))

        self._runtime.db.write(guarded)


def _entry(
    seen: Sighting, owner: Owner | None, owed_in: str | None
) -> tuple[Owner | None, str | None]:
    now, stay = seen.holding.owner, checks.stay_of(seen.node)
    is_owed = owed_in == stay or checks.becomes_owed(seen.node, now)
    return owner if now is Owner.UNSETTLED else now, stay if is_owed else None


def _notice(what: str, seen: Sighting, **traits: str | None) -> Notice:
    return Notice(
        type=_PREFIX + what,
        resource_id=seen.node.uuid,
        traits={
            'name': seen.node.name,
            'owner': seen.holding.owner.value,
            'server': seen.holding.server.name,
            'server_hardware_uri': seen.holding.server.uri,
            'server_profile_uri': seen.holding.profile_uri,
            **traits,
        },
    )
