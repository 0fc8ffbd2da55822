"""Finding the host or the domain that a request names."""

import sqlalchemy as sa

from doctor.core.http.errors import BadRequestError, NotFoundError
from doctor.inspector.domains.rules import as_uuid
from doctor.inventory import domains
from doctor.inventory import queries as inventory
from doctor.inventory.domains import Domain
from doctor.inventory.model import Host
from doctor.inventory.queries import HostDirectory


def resolve(connection: sa.Connection, hosts: HostDirectory, name: str) -> str:
    """A name that Nova no longer knows stays as it is, for old faults."""
    found = hosts.names(connection).candidates(name)
    if len(found) > 1:
        raise BadRequestError(f'{name!r} could be {" or ".join(found[:10])}')
    return found[0] if found else name


def require_host(
    connection: sa.Connection, hosts: HostDirectory, name: str
) -> Host:
    if host := inventory.host(connection, resolve(connection, hosts, name)):
        return host
    raise NotFoundError(f'Nova has no compute host called {name!r}')


def find_domain(connection: sa.Connection, text: str) -> Domain | None:
    """By its id or its name, which is never a UUID."""
    if id := as_uuid(text):
        return domains.by_id(connection, id)
    return domains.by_name(connection, text)
