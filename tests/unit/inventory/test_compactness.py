"""The maps keep little, and give back what they were given."""

import gc
import json
import tracemalloc
import uuid

from hypothesis import given
from hypothesis import strategies as st

from doctor.inventory.port_map import PortMap
from doctor.inventory.server_map import ServerMap
from tests.support.examples import server
from tests.support.links import port

COUNT = 5000
TEXT = st.text(st.characters(exclude_categories=()))


def fill(servers, ports, projects):
    for n in range(COUNT):
        id, host = str(uuid.UUID(int=n)), f'compute{n // 20}.example.org'
        project = uuid.UUID(int=n % projects).hex
        own = {'name': f'web-server-{n}', 'project_id': project}
        servers.update(server(host, n, id=id)._replace(**own))
        device = json.loads(json.dumps(id))  # as if Neutron had sent it
        ports.correct([port(id=f'{id}p', host=host, device_id=device)])
        with servers.saving(1):
            pass


def cost_of(work):
    """Bytes that stay, and objects that the collector has to walk."""
    gc.collect()
    tracked = len(gc.get_objects())
    tracemalloc.start()
    try:
        work()
        gc.collect()
        kept, _ = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    return kept, len(gc.get_objects()) - tracked


def test_a_server_with_its_port_takes_under_560_bytes():
    servers = ServerMap()
    ports = PortMap(servers)

    kept, tracked = cost_of(lambda: fill(servers, ports, projects=50))

    assert len(servers) == len(ports) == COUNT
    assert kept / COUNT < 560
    assert tracked < COUNT / 10


def test_what_a_server_had_in_common_with_nobody_goes_with_it():
    servers = ServerMap()

    def change_hands():
        for n in range(COUNT):
            servers.update(server(f'h{n}', n)._replace(project_id=f'p{n}'))

    kept, _ = cost_of(change_hands)

    assert servers.get('s').project_id == f'p{COUNT - 1}'
    assert kept / COUNT < 20


@given(TEXT, st.none() | TEXT, st.floats(-1e9, 1e9))
def test_a_server_comes_back_as_it_went_in(name, host, seconds):
    servers = ServerMap()
    original = server(host, seconds, task='migrating')._replace(name=name)

    servers.update(original)

    assert [servers.get('s')] == servers.on_host(host) == [original]


@given(TEXT)
def test_a_port_comes_back_as_it_went_in(name):
    ports = PortMap(ServerMap())
    original = port(
        name=name, subnet_ids=('a', 'b'), subport_ids=('c',), nic_mac='0a'
    )

    ports.correct([original])

    assert ports.get(original.id) == original


def test_a_snapshot_lacks_only_ports_that_were_known_before_it():
    ports = PortMap(ServerMap())
    ports.correct([port(id=id) for id in ('listed', 'lost', 'renamed')])

    def snapshot():
        yield port(id='listed')
        ports.hear(port(id='new'), True)
        ports.hear(port(id='renamed', name='other', revision=99), True)

    assert ports.correct_all(snapshot()) == {'lost', 'renamed'}
    assert ports.get('renamed').name == 'other'
    for _ in range(300):  # more than a byte can count
        listed = [port(id=id) for id in ('listed', 'new', 'renamed')]
        assert ports.correct_all(listed) <= {'lost'}
    assert ports.correct_all(listed) == {'lost'}
