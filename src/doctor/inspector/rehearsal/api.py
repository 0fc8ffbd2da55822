"""Rehearsals, for operators."""

import threading

import sqlalchemy as sa

from doctor.core.http.auth import Caller, Keystone
from doctor.core.http.errors import (
    BadRequestError,
    NotFoundError,
    UnavailableError,
)
from doctor.core.http.routes import Route
from doctor.core.runtime import Runtime
from doctor.drivers.errors import CloudError
from doctor.drivers.session import CREDENTIALS, open_session
from doctor.inspector import naming
from doctor.inspector.domains.rules import as_uuid
from doctor.inspector.rehearsal import policy, views
from doctor.inspector.rehearsal.rehearser import Rehearser
from doctor.inventory import domains
from doctor.inventory import queries as inventory

MAX_HOSTS = 200
# Far fewer than the door has threads: a hung Nova must not shut tenants out.
MAX_AT_ONCE = 4


class RehearsalApi:
    def __init__(self, runtime: Runtime) -> None:
        self._db = runtime.db
        self._hosts = inventory.HostDirectory()
        self._slots = threading.Semaphore(MAX_AT_ONCE)
        self._rehearser: Rehearser | None = None
        account = runtime.conf[CREDENTIALS]
        if account.auth_type or account.auth_section:
            self._rehearser = Rehearser(runtime, open_session(runtime.conf))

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
        if self._rehearser is None:
            raise UnavailableError(
                f'doctor-api needs [{CREDENTIALS}] to reach Nova'
            )
        if not self._slots.acquire(blocking=False):
            raise UnavailableError(
                f'{MAX_AT_ONCE} rehearsals are under way; try again',
                {'Retry-After': '1'},
            )
        try:
            return self._rehearser.rehearse(scope, name, hosts)
        except CloudError as error:
            raise UnavailableError(str(error)) from error
        finally:
            self._slots.release()

    def _find(
        self, connection: sa.Connection, target: views.Target
    ) -> tuple[views.Kind, str, list[str]]:
        text, host, domain = target.name, None, None
        if target.scope != 'domain':
            name = naming.resolve(connection, self._hosts, text)
            host = inventory.host(connection, name)
        if target.scope != 'host':
            id = as_uuid(text)
            find = domains.by_id if id else domains.by_name
            domain = find(connection, id or text)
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
