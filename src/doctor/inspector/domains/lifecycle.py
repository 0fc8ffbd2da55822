"""Creating, adopting and deleting domains."""

import logging
import uuid
from collections.abc import Callable, Iterable
from typing import TypeVar

from doctor.core import clock, liveness
from doctor.core.database import Database, Transaction
from doctor.core.http import inputs
from doctor.core.http.errors import (
    BadRequestError,
    ConflictError,
    UnavailableError,
)
from doctor.drivers.errors import CloudError
from doctor.drivers.nova.aggregates import NovaAggregate, NovaAggregates
from doctor.drivers.placement import Placement
from doctor.inspector.domains import rules, store, views
from doctor.inspector.domains.membership import Membership
from doctor.inspector.domains.providers import HostsByProvider
from doctor.inventory import domains, queries
from doctor.inventory.domain_tables import Source
from doctor.inventory.domains import Domain
from doctor.inventory.model import Host

LOG = logging.getLogger(__name__)

T = TypeVar('T')
R = TypeVar('R')

_PARALLEL_HOSTS = 8


class Lifecycle:
    def __init__(
        self,
        db: Database,
        placement: Placement,
        nova: NovaAggregates,
        membership: Membership,
    ) -> None:
        self._db = db
        self._placement = placement
        self._nova = nova
        self._membership = membership

    def create(self, name: str, kind: str, hosts: Iterable[Host]) -> Domain:
        members = self._membership
        nodes = _each(
            lambda host: members.require_unshared(members.node_of(host)), hosts
        )
        # Stored first, so that no provider has a UUID that Doctor forgot.
        domain = create_empty(self._db, name, kind)
        try:
            _each(lambda node: members.add(node, domain), nodes)
        except (CloudError, ConflictError) as error:
            raise UnavailableError(
                f'domain {name!r} was created, but some of its hosts are '
                f'still to be added: {error}'
            ) from error
        return domain

    def adopt(self, aggregate: str, name: str | None, kind: str) -> Domain:
        in_nova = rules.nova_aggregate(aggregate, self._nova.list_all())
        domain = _adopted(aggregate, in_nova, name, kind)
        with self._db.read() as connection:
            hosts = HostsByProvider(queries.hosts(connection))
        providers = self._placement.list_members(domain.id)
        if not (providers or in_nova):
            raise BadRequestError(
                f'aggregate: neither Nova nor any provider has {domain.id}'
            )
        found = hosts.among(providers, before={})

        def save(tx: Transaction) -> None:
            _insert(tx, domain)
            # Nobody can have saved newer news of a domain that is new.
            seen = store.revisions(tx.connection)
            store.save_members(tx, domain.id, found, seen)

        self._db.write(save)
        if in_nova and (missing := in_nova.hosts - found.keys()):
            LOG.warning(
                'Domain %r lacks %s; see `nova-manage placement '
                'sync_aggregates`',
                domain.name,
                ', '.join(sorted(missing)),
            )
        return domain

    def delete(self, domain: Domain) -> None:
        """The domain stays until no provider has it, to be deleted again."""
        self._empty(domain)
        forget(self._db, domain)
        try:
            # A host added until now was not undone by whoever added it.
            self._empty(domain)
        except (CloudError, ConflictError) as error:
            LOG.warning('Aggregate %s may be left over: %s', domain.id, error)

    def _empty(self, domain: Domain) -> None:
        _each(
            lambda provider: self._membership.take_off(provider.id, domain),
            self._placement.list_members(domain.id),
        )


def create_empty(db: Database, name: str, kind: str) -> Domain:
    """It needs no call: an aggregate exists once a provider names it."""
    id = str(uuid.uuid4())
    domain = Domain(id, name, kind, Source.DOCTOR, None, clock.now())
    db.write(lambda tx: _insert(tx, domain))
    return domain


def forget(db: Database, domain: Domain) -> None:
    db.write(lambda tx: store.delete(tx, domain.id))


def _adopted(
    text: str, in_nova: NovaAggregate | None, name: str | None, kind: str
) -> Domain:
    now = clock.now()
    if in_nova:
        name = name or inputs.parse(views.Named, {'name': in_nova.name}).name
        return Domain(in_nova.uuid, name, kind, Source.NOVA, in_nova.id, now)
    if not (id := rules.as_uuid(text)):
        raise BadRequestError(
            f'aggregate: Nova has none with the name or id {text!r}'
        )
    if name is None:
        raise BadRequestError(f'name: required, as Nova has none for {id}')
    return Domain(id, name, kind, Source.PLACEMENT, None, now)


def _insert(tx: Transaction, domain: Domain) -> None:
    if other := domains.by_id(tx.connection, domain.id):
        raise ConflictError(
            f'aggregate {domain.id} is already the domain {other.name!r}'
        )
    if taken := domains.find(tx.connection, domain.name):
        raise ConflictError(f'there is already a domain called {taken!r}')
    store.insert(tx, domain)


def _each(work: Callable[[T], R], items: Iterable[T]) -> list[R]:
    """The first failure cancels the work that has not begun."""
    with liveness.Pool(_PARALLEL_HOSTS, 'domains') as pool:
        return list(pool.map(work, items))
