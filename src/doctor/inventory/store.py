"""Writing the stored inventory."""

from collections.abc import Collection, Mapping, Sequence
from datetime import timedelta
from typing import Any

import sqlalchemy as sa

from doctor.core import clock
from doctor.core.database import Transaction, in_chunks
from doctor.inventory import queries, tables
from doctor.inventory.model import Host, Server

_SERVERS_GONE = tables.servers.delete().where(
    tables.servers.c.id.in_(sa.bindparam('ids', expanding=True))
)


def save_hosts(tx: Transaction, hosts: Collection[Host]) -> None:
    stored = set(queries.hosts(tx.connection))
    outdated = [host.name for host in stored.difference(hosts)]
    new = [host._asdict() for host in set(hosts) - stored]
    _replace(tx, tables.hosts, outdated, new)


def save_servers(
    tx: Transaction, changes: Mapping[str, Server | None]
) -> None:
    ids = sorted(changes)  # replicas lock in one order
    tx.execute(_SERVERS_GONE, {'ids': ids})
    present = filter(None, map(changes.get, ids))
    tx.insert(tables.servers, [server._asdict() for server in present])


def save_addresses(tx: Transaction, found: Mapping[str, list[str]]) -> None:
    """A name that did not resolve this time keeps the addresses it had."""
    stored = queries.addresses(tx.connection)
    wanted = {name: found[name] or stored.get(name, []) for name in found}
    outdated = [name for name in stored if stored[name] != wanted.get(name)]
    new = [
        {'name': name, 'addresses': addresses}
        for name, addresses in wanted.items()
        if stored.get(name) != addresses
    ]
    _replace(tx, tables.addresses, outdated, new)


def _replace(
    tx: Transaction,
    table: sa.Table,
    outdated: Sequence[str],
    new: Sequence[dict[str, Any]],
) -> None:
    """The latest `changed_at` is the version, so a change raises it."""
    if not outdated and not new:
        return
    name, stamp = table.c.name, clock.now()
    if latest := tx.connection.scalar(sa.func.max(table.c.changed_at)):
        # It may be by the clock of another replica.
        stamp = max(stamp, latest + timedelta(microseconds=1))
    for names in in_chunks(outdated):
        tx.execute(table.delete().where(name.in_(names)))
    for rows in in_chunks(new):
        tx.insert(table, [row | {'changed_at': stamp} for row in rows])
    if not new:
        survivor = tx.connection.scalar(sa.func.min(name))
        tx.execute(
            table.update().where(name == survivor), {'changed_at': stamp}
        )
