"""Rehearsals, for operators."""

import functools

import sqlalchemy as sa

from doctor.core.http.auth import Caller, Keystone
from doctor.core.http.errors import (
    BadRequestError,
    NotFoundError,
)
from doctor.core.http.routes import Route
from doctor.core.runtime import Runtime
from doctor.inspector import naming
from doctor.inspector.outside import Access, Slots
from doctor.inspector.rehearsal import policy, views
from doctor.inspector.rehearsal.rehearser import Rehearser
from doctor.inventory import domains
from doctor.inventory import queries as inventory

MAX_HOSTS = 200


class RehearsalApi:
    def __init__(self, runtime: Runtime, slots: Slots) -> None:
        self._db = runtime.db
        self._hosts = inventory.HostDirectory()
        self._access = Access(
            runtime.conf, slots, 'Nova', functools.partial(Rehearser, runtime)
        )

    def routes(self, keystone: Keystone) -> list[Route]:
        return [
            Route('GET', '/v1/rehearsal', self.rehearse, keystone.identify)
        ]

    def rehearse(self, caller: Caller, query: views.Target) -> views.Rehearsal:
        """Say what the failure of a host or a domain would bring."""
        caller.require(policy.REHEARSE)
        with self._db.read() as connection:
            scope, name, hosts = self._find(connection, query)
        if len(hosts) > MAX_HOSTS:
            raise BadRequestError(
                f'{name} has {len(hosts)} hosts; a rehearsal takes {MAX_HOSTS}'
            )
        with self._access.client() as rehearser:
            return rehearser.rehearse(scope, name, hosts)

    def _find(
        self, connection: sa.Connection, target: views.Target
    ) -> tuple[views.Kind, str, list[str]]:
        text, host, domain = target.name, None, None
        if target.scope != 'domain':
            name = naming.resolve(connection, self._hosts, text)
            host = inventory.host(connection, name)
        if target.scope != 'host':
            domain = naming.find_domain(connection, text)
        if host and domain:
            raise BadRequestError(
                f'{text!r} is both a host and a domain; give a scope'
            )
        if host:
            return 'host', host.name, [host.name]
        if domain:
            hosts = domains.hosts_of(connection, domain.name)
            return 'domain', domain.name, hosts
        what = target.scope or 'host or domain'
        raise NotFoundError(f'there is no {what} called {text!r}')
