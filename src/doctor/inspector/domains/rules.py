"""Which aggregate is meant, and which changes are Doctor's to make."""

import uuid
from collections.abc import Collection, Iterable, Set

from doctor.core.http.errors import BadRequestError
from doctor.drivers.nova.aggregates import NovaAggregate
from doctor.inventory.domain_tables import Source
from doctor.inventory.domains import Domain, name_key


def as_uuid(text: str) -> str | None:
    try:
        return str(uuid.UUID(text.strip()))
    except ValueError:
        return None


def nova_aggregate(
    text: str, aggregates: Collection[NovaAggregate]
) -> NovaAggregate | None:
    """The one that has `text` as its UUID, id or name."""
    found = (
        [a for a in aggregates if a.uuid == as_uuid(text)]
        or [a for a in aggregates if text in (str(a.id), a.name)]
        or [a for a in aggregates if name_key(a.name) == name_key(text)]
    )
    if len(found) > 1:
        choices = ' or '.join(f'{a.name!r} ({a.uuid})' for a in found[:10])
        raise BadRequestError(
            f'aggregate: {text!r} could be {choices}; give the UUID'
        )
    return found[0] if found else None


def require_own(domain: Domain) -> None:
    if domain.source is Source.NOVA:
        raise BadRequestError(
            f"domain {domain.name!r} follows Nova's aggregate "
            f'{domain.nova_aggregate_id}; change its hosts there, with '
            '`openstack aggregate add host` or `remove host`'
        )
    if domain.source is Source.PLACEMENT:
        raise BadRequestError(
            f"domain {domain.name!r} follows Placement's aggregate "
            f'{domain.id}; change its hosts there, with '
            '`openstack resource provider aggregate set`'
        )


def with_domains(
    current: Set[str], wanted: Set[str], domains: Iterable[Domain]
) -> set[str]:
    """A provider's aggregates, once its domains are those in `wanted`."""
    ids = set(current)
    for domain in domains:
        if (domain.id in current) != (domain.id in wanted):
            require_own(domain)
            ids ^= {domain.id}
    return ids
