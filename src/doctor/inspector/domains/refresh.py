"""Bringing the stored members of domains in line with Placement."""

import functools
from collections.abc import Sequence

from doctor.core.database import Database
from doctor.drivers.placement import Placement
from doctor.inspector.domains import store
from doctor.inspector.domains.providers import HostsByProvider
from doctor.inventory import domains, queries


def refresh_all(db: Database, placement: Placement) -> None:
    with db.read() as connection:
        ids = [domain.id for domain in domains.listed(connection)]
    if ids:
        refresh(db, placement, ids)


def refresh(db: Database, placement: Placement, ids: Sequence[str]) -> None:
    """If Placement fails, the domains not yet read stay as they are."""
    with db.read() as connection:
        seen = store.revisions(connection)
        hosts = HostsByProvider(queries.hosts(connection))
        before = domains.members_of(connection, ids)
    # By aggregate: a writer before 1.19 leaves no trace in the generations.
    for id in ids:
        found = hosts.among(placement.list_members(id), before[id])
        if found != before[id]:
            seen |= db.write(
                functools.partial(
                    store.save_members, domain_id=id, found=found, seen=seen
                )
            )
