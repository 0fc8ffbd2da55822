"""Fault domains and their hosts, for operators."""

import functools
from collections.abc import Callable, Sequence
from typing import NamedTuple

from keystoneauth1.session import Session

from doctor.core.http.auth import Caller, Keystone
from doctor.core.http.errors import (
    BadRequestError,
    ConflictError,
    NotFoundError,
)
from doctor.core.http.routes import Route
from doctor.core.runtime import Runtime
from doctor.drivers.nova.aggregates import NovaAggregates
from doctor.drivers.placement import Aggregates, Placement
from doctor.inspector import naming
from doctor.inspector.domains import lifecycle, policy, rules, views
from doctor.inspector.domains.lifecycle import Lifecycle
from doctor.inspector.domains.membership import Membership
from doctor.inspector.outside import Access, Slots
from doctor.inspector.queries import open_faults
from doctor.inventory import domains, queries
from doctor.inventory.domains import Domain
from doctor.inventory.model import Host
from doctor.inventory.subjects import Scope


class _Cloud(NamedTuple):
    lifecycle: Lifecycle
    membership: Membership


class DomainsApi:
    def __init__(self, runtime: Runtime, slots: Slots) -> None:
        self._db = runtime.db
        self._access = Access(
            runtime.conf,
            slots,
            'Placement',
            functools.partial(_connect, runtime),
        )
        self._hosts = queries.HostDirectory()

    def routes(self, keystone: Keystone) -> list[Route]:
        member = '/v1/domains/<domain>/hosts/<host>'
        table: list[tuple[str, str, Callable[..., object], int]] = [
            ('GET', '/v1/domains', self.list_domains, 200),
            ('POST', '/v1/domains', self.create, 201),
            ('GET', '/v1/domains/<domain>', self.show, 200),
            ('DELETE', '/v1/domains/<domain>', self.delete, 204),
            ('PUT', member, self.add_host, 200),
            ('DELETE', member, self.remove_host, 200),
            ('GET', '/v1/hosts/<host>/domains', self.show_of_host, 200),
            ('PUT', '/v1/hosts/<host>/domains', self.replace_of_host, 200),
        ]
        return [
            Route(method, path, view, keystone.identify, status)
            for method, path, view, status in table
        ]

    def list_domains(
        self, caller: Caller, query: views.DomainFilter
    ) -> views.DomainList:
        """List the fault domains by name."""
        caller.require(policy.READ)
        with self._db.read() as connection:
            found = domains.listed(
                connection,
                name=query.name,
                kind=query.kind,
                after=query.marker,
                limit=query.limit,
            )
        return views.DomainList(domains=self._views(found))

    def create(
        self, caller: Caller, body: views.NewDomain
    ) -> views.DomainView:
        """Create a domain, or adopt an aggregate of Nova or Placement."""
        caller.require(policy.MANAGE)
        try:
            return self._views([self._create(body)])[0]
        except NotFoundError as error:
            raise BadRequestError(f'hosts: {error}') from None

    def show(self, caller: Caller, domain: str) -> views.DomainView:
        """Show a domain, by name or id, with the hosts its fault covers."""
        caller.require(policy.READ)
        return self._views([self._domain(domain)])[0]

    def delete(self, caller: Caller, domain: str) -> None:
        """Delete a domain. An adopted aggregate is left as it is."""
        caller.require(policy.MANAGE)
        found = self._domain(domain)
        self._require_no_fault(found.name)
        if found.adopted:
            lifecycle.forget(self._db, found)
            return
        with self._access.client() as cloud:
            cloud.lifecycle.delete(found)

    def add_host(
        self, caller: Caller, domain: str, host: str
    ) -> views.DomainView:
        """Put a host in a domain, whoever else is changing its provider."""
        caller.require(policy.MANAGE)
        rules.require_own(found := self._domain(domain))
        known = self._host(host)
        with self._access.client() as (_, membership):
            node = membership.require_unshared(membership.node_of(known))
            membership.add(node, found)
        return self._views([found])[0]

    def remove_host(
        self, caller: Caller, domain: str, host: str
    ) -> views.DomainView:
        """Take a host out of a domain."""
        caller.require(policy.MANAGE)
        rules.require_own(found := self._domain(domain))
        known = self._host(host)
        with self._access.client() as (_, membership):
            membership.remove(membership.node_of(known), found)
        return self._views([found])[0]

    def show_of_host(self, caller: Caller, host: str) -> views.HostDomains:
        """Read a host's domains from Placement, with their generation."""
        caller.require(policy.READ)
        known = self._host(host)
        with self._access.client() as (_, membership):
            return self._named(membership.read(membership.node_of(known)))

    def replace_of_host(
        self, caller: Caller, host: str, body: views.HostDomains
    ) -> views.HostDomains:
        """Set all of a host's domains; 409 if the generation is stale."""
        caller.require(policy.MANAGE)
        known = self._host(host)
        try:
            wanted = {self._domain(name).id for name in body.domains}
        except NotFoundError as error:
            raise BadRequestError(f'domains: {error}') from None
        if len(wanted) < len(body.domains):
            raise BadRequestError('domains: one is named twice')
        with self._access.client() as (_, membership):
            written = membership.replace(
                membership.node_of(known),
                wanted,
                body.resource_provider_generation,
            )
        return self._named(written)

    def _create(self, body: views.NewDomain) -> Domain:
        name, kind = body.name, body.kind
        if body.aggregate is not None:
            with self._access.client() as cloud:
                return cloud.lifecycle.adopt(body.aggregate, name, kind)
        assert name
        if not (hosts := sorted(set(map(self._host, body.hosts)))):
            return lifecycle.create_empty(self._db, name, kind)
        with self._access.client() as cloud:
            return cloud.lifecycle.create(name, kind, hosts)

    def _require_no_fault(self, name: str) -> None:
        """Its recovery would name a domain that nobody knows."""
        with self._db.read() as connection:
            for fault in open_faults(connection, Scope.DOMAIN):
                if fault.subject.domain == name:
                    raise ConflictError(f'first clear its fault {fault.id}')

    def _domain(self, text: str) -> Domain:
        with self._db.read() as connection:
            found = naming.find_domain(connection, text)
        if found is None:
            raise NotFoundError(f'there is no domain {text!r}')
        return found

    def _host(self, text: str) -> Host:
        with self._db.read() as connection:
            return naming.require_host(connection, self._hosts, text)

    def _views(self, found: Sequence[Domain]) -> list[views.DomainView]:
        with self._db.read() as connection:
            hosts = domains.members_of(connection, [d.id for d in found])
        return [
            views.DomainView(**d._asdict(), hosts=sorted(hosts[d.id]))
            for d in found
        ]

    def _named(self, aggregates: Aggregates) -> views.HostDomains:
        with self._db.read() as connection:
            known = domains.listed(connection)
        return views.HostDomains(
            domains=[d.name for d in known if d.id in aggregates.ids],
            resource_provider_generation=aggregates.generation,
        )


def _connect(runtime: Runtime, session: Session) -> _Cloud:
    conf, db = runtime.conf, runtime.db
    # Shorter than a client's own, so that the client hears the cause.
    session.timeout = conf.domains.timeout
    placement = Placement(session, conf)
    membership = Membership(db, placement, conf.domains.write_attempts)
    nova = NovaAggregates(session, conf)
    return _Cloud(Lifecycle(db, placement, nova, membership), membership)
