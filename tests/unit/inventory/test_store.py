"""The stored inventory, and the versions by which readers follow it."""

from doctor.inventory import queries, store, tables
from doctor.inventory.model import Host
from tests.support.examples import at, server


def test_the_version_moves_with_every_change_and_only_then(db):
    def version_after(*hosts):
        db.write(lambda tx: store.save_hosts(tx, hosts))
        with db.read() as connection:
            assert queries.hosts(connection) == list(hosts)
            return queries.hosts_version(connection)

    a, b, c = map(Host, 'abc')
    versions = [version_after(), version_after(a), version_after(a, b)]
    # As if a replica whose clock is far ahead had written them.
    ahead = tables.hosts.update().values(changed_at=at(0))
    db.write(lambda tx: tx.execute(ahead))
    versions += [
        version_after(a, b),
        version_after(a, b, c),
        version_after(b, c),
        version_after(b),
        version_after(Host('b', ('10.0.0.2',))),
    ]

    assert len(set(versions)) == len(versions)
    assert version_after(Host('b', ('10.0.0.2',))) == versions[-1]


def test_an_address_that_is_dropped_moves_the_version(db):
    def version_after(found):
        db.write(lambda tx: store.save_addresses(tx, found))
        with db.read() as connection:
            return queries.addresses_version(connection)

    both = version_after({'a': ['10.0.0.1'], 'b': ['10.0.0.2']})

    assert version_after({'a': [], 'b': ['10.0.0.2']}) == both
    assert version_after({'b': ['10.0.0.2']}) != both


def test_more_servers_than_a_page_are_all_read_once(db):
    saved = {id: server(id=id) for id in map(str, range(2100))}
    db.write(lambda tx: store.save_servers(tx, saved))

    with db.read() as connection:
        assert sorted(queries.servers(connection)) == sorted(saved.values())
