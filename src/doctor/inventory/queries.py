"""Reading the stored inventory."""

from collections.abc import Collection, Iterator
from typing import Any

import sqlalchemy as sa

from doctor.core.database import in_chunks
from doctor.inventory import tables
from doctor.inventory.model import Flavor, Host, Server
from doctor.inventory.names import HostNames

_PAGE = 1000
# Asked every second, so by index. The store sees to it that they move.
_LATEST_HOST = sa.select(sa.func.max(tables.hosts.c.changed_at))
_LATEST_ADDRESS = sa.select(sa.func.max(tables.addresses.c.changed_at))


def hosts(
    connection: sa.Connection,
    after: str | None = None,
    limit: int | None = None,
) -> list[Host]:
    query = sa.select(tables.hosts).order_by(tables.hosts.c.name).limit(limit)
    if after is not None:
        query = query.where(tables.hosts.c.name > after)
    return [Host(r.name, tuple(r.aliases)) for r in connection.execute(query)]


def count_hosts(connection: sa.Connection) -> int:
    query = sa.select(sa.func.count()).select_from(tables.hosts)
    return connection.execute(query).scalar_one()


def host(connection: sa.Connection, name: str) -> Host | None:
    query = sa.select(tables.hosts).where(tables.hosts.c.name == name)
    row = connection.execute(query).first()
    return Host(row.name, tuple(row.aliases)) if row else None


def servers(
    connection: sa.Connection, host: str | None = None
) -> Iterator[Server]:
    query = sa.select(tables.servers)
    if host is None:
        rows = _by_pages(connection, query, tables.servers.c.id)
    else:
        rows = iter(connection.execute(query.filter_by(host=host)))
    for row in rows:
        yield Server(**{**row._asdict(), 'flavor': Flavor(*row.flavor)})


def _by_pages(
    connection: sa.Connection, query: sa.Select[Any], key: sa.Column[str]
) -> Iterator[sa.Row[Any]]:
    """The drivers would hold all of one result in memory."""
    page = query = query.order_by(key).limit(_PAGE)
    while rows := connection.execute(page).all():
        yield from rows
        page = query.where(key > rows[-1]._mapping[key])


def host_of(connection: sa.Connection, server_id: str) -> str | None:
    query = sa.select(tables.servers.c.host).filter_by(id=server_id)
    host: str | None = connection.scalar(query)
    return host


def states(connection: sa.Connection, ids: Collection[str]) -> dict[str, str]:
    """Nova's states of those of the servers that are known."""
    id, state = tables.servers.c.id, tables.servers.c.state
    return {
        row.id: row.state
        for some in in_chunks(list(ids))
        for row in connection.execute(sa.select(id, state).where(id.in_(some)))
    }


def count_servers(
    connection: sa.Connection, hosts: Collection[str]
) -> dict[str, int]:
    host = tables.servers.c.host
    query = sa.select(host, sa.func.count()).where(host.in_(hosts))
    return dict(connection.execute(query.group_by(host)).all())


def addresses(connection: sa.Connection) -> dict[str, list[str]]:
    """The cloud's own addresses, by the name that led to them."""
    query = sa.select(tables.addresses.c.name, tables.addresses.c.addresses)
    return dict(connection.execute(query).all())


def hosts_version(connection: sa.Connection) -> object:
    """A value that changes when the hosts do."""
    return connection.execute(_LATEST_HOST).one()


def addresses_version(connection: sa.Connection) -> object:
    return connection.execute(_LATEST_ADDRESS).one()


class HostDirectory:
    """The names of the stored hosts, indexed anew only when they change."""

    def __init__(self) -> None:
        self._loaded: tuple[object, HostNames] = (None, HostNames(()))

    def names(self, connection: sa.Connection) -> HostNames:
        self.refresh(connection)
        return self._loaded[1]

    def as_last_read(self, connection: sa.Connection, text: str) -> list[str]:
        """Candidates, with no query for a known name. For the hot path.

        A name can pass to another host, so the caller must keep refreshing.
        """
        found = self._loaded[1].candidates(text)
        if len(found) == 1:
            return found
        return self.names(connection).candidates(text)

    def refresh(self, connection: sa.Connection) -> object:
        """Load the hosts if they have changed, and return their version."""
        version = hosts_version(connection)
        if version != self._loaded[0]:
            self._loaded = version, HostNames(hosts(connection))
        return version
