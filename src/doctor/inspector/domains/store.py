"""Writing the stored domains, so that older news never replaces newer.

Whoever is about to ask Placement first notes the hosts' revisions. One that
has moved by the time of saving shows that somebody else has saved meanwhile.
"""

from collections.abc import Mapping

import sqlalchemy as sa

from doctor.core.database import Transaction
from doctor.drivers.placement import Aggregates
from doctor.inventory import domains as stored
from doctor.inventory.domain_tables import domains, members, versions
from doctor.inventory.domains import Domain


def insert(tx: Transaction, domain: Domain) -> None:
    key = {'name_key': stored.name_key(domain.name)}
    tx.insert(domains, [domain._asdict() | key])


def delete(tx: Transaction, id: str) -> None:
    tx.execute(domains.delete().filter_by(id=id))
    tx.execute(members.delete().filter_by(domain_id=id))


def revisions(connection: sa.Connection) -> dict[str, int]:
    query = sa.select(versions.c.host, versions.c.revision)
    return dict(connection.execute(query).all())


def revision(connection: sa.Connection, host: str) -> int:
    query = sa.select(versions.c.revision).filter_by(host=host)
    return connection.scalar(query) or 0


def save_host(
    tx: Transaction, host: str, provider_id: str, found: Aggregates, seen: int
) -> None:
    """Store all the domains of one host. `seen` is its revision as noted."""
    revision, generation = _lock(tx, host)
    # Not by the generation alone, which starts afresh with a new provider.
    if revision != seen and generation > found.generation:
        return
    mine = versions.update().filter_by(host=host)
    tx.execute(mine.values(generation=found.generation))
    known = sa.select(domains.c.id).where(domains.c.id.in_(found.ids))
    tx.execute(members.delete().filter_by(host=host))
    tx.insert(
        members,
        [
            {'domain_id': id, 'host': host, 'provider_id': provider_id}
            for id in tx.connection.scalars(known)
        ],
    )


def save_members(
    tx: Transaction,
    domain_id: str,
    found: Mapping[str, str],
    seen: Mapping[str, int],
) -> dict[str, int]:
    """Store one domain's hosts, but for those that have had newer news.

    Returns the new revisions of the hosts that it changed.
    """
    if stored.by_id(tx.connection, domain_id) is None:
        return {}
    before = stored.members_of(tx.connection, [domain_id])[domain_id]
    changed = {}
    for host in sorted({host for host, _ in before.items() ^ found.items()}):
        revision, _ = _lock(tx, host)
        if revision != seen.get(host, 0):
            continue
        changed[host] = revision + 1
        row = {'domain_id': domain_id, 'host': host}
        tx.execute(members.delete().filter_by(**row))
        if host in found:
            tx.insert(members, [row | {'provider_id': found[host]}])
    return changed


def _lock(tx: Transaction, host: str) -> tuple[int, int]:
    """Count a write, and return the revision and generation before it."""
    mine = versions.c.host == host
    count = versions.update().values(revision=versions.c.revision + 1)
    if not tx.changes(count.where(mine)):
        tx.insert(versions, [{'host': host, 'revision': 1, 'generation': 0}])
    row = tx.execute(sa.select(versions).where(mine)).one()
    return row.revision - 1, row.generation
