"""Reading the stored fault domains."""

import hashlib
import unicodedata
from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

import sqlalchemy as sa

from doctor.core.database import in_chunks
from doctor.inventory.domain_tables import Source, domains, members


class Domain(NamedTuple):
    id: str  # the aggregate's UUID
    name: str
    kind: str
    source: Source
    nova_aggregate_id: int | None
    created_at: datetime

    @property
    def adopted(self) -> bool:
        return self.source is not Source.DOCTOR


_DOMAINS = sa.select(*(domains.c[field] for field in Domain._fields))


def name_key(name: str) -> str:
    """Blind to case, spacing and how an accent is encoded."""
    plain = unicodedata.normalize('NFKD', name).casefold()
    # A digest, because folding can make a name several times as long.
    text = ' '.join(plain.split()).encode(errors='replace')
    return hashlib.sha256(text).hexdigest()


def find(connection: sa.Connection, name: str) -> str | None:
    """A domain's name as it is stored, from one in any letter case."""
    domain = by_name(connection, name)
    return domain.name if domain else None


def hosts_of(connection: sa.Connection, name: str) -> list[str]:
    """Nova's service hosts in the domain that is stored under `name`."""
    query = (
        sa.select(members.c.host)
        .join(domains, domains.c.id == members.c.domain_id)
        .where(domains.c.name == name)
    )
    return sorted(connection.scalars(query))


def by_name(connection: sa.Connection, name: str) -> Domain | None:
    query = _DOMAINS.where(domains.c.name_key == name_key(name))
    row = connection.execute(query).first()
    return Domain(*row) if row else None


def by_id(connection: sa.Connection, id: str) -> Domain | None:
    row = connection.execute(_DOMAINS.where(domains.c.id == id)).first()
    return Domain(*row) if row else None


def listed(
    connection: sa.Connection,
    *,
    name: str | None = None,
    kind: str | None = None,
    after: str | None = None,
    limit: int | None = None,
) -> list[Domain]:
    query = _DOMAINS.order_by(domains.c.name).limit(limit)
    if name is not None:
        query = query.where(domains.c.name_key == name_key(name))
    if kind is not None:
        query = query.where(domains.c.kind == kind)
    if after is not None:
        query = query.where(domains.c.name > after)
    return [Domain(*row) for row in connection.execute(query)]


def members_of(
    connection: sa.Connection, ids: Sequence[str]
) -> dict[str, dict[str, str]]:
    """For each of these domains, its hosts with their providers' ids."""
    found: dict[str, dict[str, str]] = {id: {} for id in ids}
    for some in in_chunks(ids):
        query = sa.select(members).where(members.c.domain_id.in_(some))
        for row in connection.execute(query):
            found[row.domain_id][row.host] = row.provider_id
    return found
