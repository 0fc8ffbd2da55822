"""Opening a session: finding its hosts, and taking them for it alone."""

import json
import re
import uuid
from collections.abc import Iterable, Sequence

import sqlalchemy as sa

from doctor.core.database import Transaction
from doctor.core.http.errors import BadRequestError, ConflictError
from doctor.inventory import domains
from doctor.inventory import queries as inventory
from doctor.maintenance import queries, store
from doctor.maintenance.api.forms import NewSession
from doctor.maintenance.rules.session import Session
from doctor.maintenance.rules.window import Window

_NAMED = 10


class Hosts:
    def __init__(self) -> None:
        self._directory = inventory.HostDirectory()

    def of(self, connection: sa.Connection, body: NewSession) -> list[str]:
        if body.all_hosts:
            hosts = [host.name for host in inventory.hosts(connection)]
        elif body.domain:
            hosts = _hosts_of_domain(connection, body.domain)
        else:
            hosts = self.named(connection, body.hosts)
        if not hosts:
            what = f'domain {body.domain!r}' if body.domain else 'the cloud'
            raise BadRequestError(f'{what} has no hosts that Doctor knows of')
        self._refuse_host_names(connection, json.dumps(body.metadata))
        return hosts

    def named(
        self, connection: sa.Connection, names: Sequence[str]
    ) -> list[str]:
        """Nova's names, in the order given and each once."""
        hosts, problems = [], []
        known = self._directory.names(connection)
        for name in names:
            match known.candidates(name):
                case [host]:
                    hosts.append(host)
                case []:
                    problems.append(f'{name!r} is no compute host')
                case several:
                    either = ' or '.join(several[:_NAMED])
                    problems.append(f'{name!r} could be {either}')
            if len(problems) == _NAMED:
                break
        if problems:
            raise BadRequestError(f'hosts: {"; ".join(problems)}')
        return list(dict.fromkeys(hosts))

    def _refuse_host_names(self, connection: sa.Connection, text: str) -> None:
        known = self._directory.names(connection)
        for word in re.findall(r'\w[\w.-]*\w', text):
            if known.candidates(word):
                raise BadRequestError(
                    f'metadata: projects see it, and {word!r} names a host; '
                    'use purpose'
                )


def take(tx: Transaction, session: Session, hosts: Iterable[str]) -> None:
    windows = [
        Window(str(uuid.uuid4()), session.id, position, host)
        for position, host in enumerate(hosts)
    ]
    # Of two who find a host free, the unique column turns one away.
    if taken := queries.sessions_of(tx.connection, [w.host for w in windows]):
        some = sorted(taken.items())[:_NAMED]
        raise ConflictError(
            '; '.join(f'{host} is in session {id}' for host, id in some)
        )
    store.insert(tx, session, windows)


def _hosts_of_domain(connection: sa.Connection, name: str) -> list[str]:
    found = domains.by_name(connection, name) or domains.by_id(
        connection, name.strip().lower()
    )
    if found is None:
        raise BadRequestError(f'domain: there is none called {name!r}')
    return domains.hosts_of(connection, found.name)
