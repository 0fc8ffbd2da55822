"""Writing the stored inventory."""

from collections.abc import Collection, Mapping

from doctor.core import clock
from doctor.core.database import Transaction, in_chunks
from doctor.inventory import queries, tables
from doctor.inventory.model import Host, Server


def save_hosts(tx: Transaction, hosts: Collection[Host]) -> None:
    stored = set(queries.hosts(tx.connection))
    outdated = [host.name for host in stored.difference(hosts)]
    for names in in_chunks(outdated):
        tx.execute(tables.hosts.delete().where(tables.hosts.c.name.in_(names)))
    stamp = {'changed_at': clock.now()}
    tx.insert(tables.hosts, [h._asdict() | stamp for h in set(hosts) - stored])


def save_servers(
    tx: Transaction, changes: Mapping[str, Server | None]
) -> None:
    tx.execute(tables.servers.delete().where(tables.servers.c.id.in_(changes)))
    tx.insert(tables.servers, [s._asdict() for s in changes.values() if s])


def save_addresses(tx: Transaction, found: Mapping[str, list[str]]) -> None:
    """A name that did not resolve this time keeps the addresses it had."""
    stored = queries.addresses(tx.connection)
    wanted = {name: found[name] or stored.get(name, []) for name in found}
    outdated = [name for name in stored if stored[name] != wanted.get(name)]
    for names in in_chunks(outdated):
        chosen = tables.addresses.c.name.in_(names)
        tx.execute(tables.addresses.delete().where(chosen))
    tx.insert(
        tables.addresses,
        [
            {'name': name, 'addresses': addresses, 'changed_at': clock.now()}
            for name, addresses in wanted.items()
            if stored.get(name) != addresses
        ],
    )
