"""How many ports, with two blocks each, complete in a second.

Neutron is a stand-in that answers at once.
"""

import time
from concurrent.futures import ThreadPoolExecutor

import sqlalchemy as sa

from benchmarks.figures import single
from benchmarks.stage import folder
from doctor.client.ledger import block
from doctor.client.rpc import RpcClient
from doctor.core.database import in_chunks
from doctor.provisioning.blocks.tables import objects
from tests.support import servers
from tests.support.deployment import Processes
from tests.support.ml2 import Ml2
from tests.support.waiting import wait_until
from tests.support.world import World

BATCH = 64  # as Neutron's DHCP agent sends


def provisioning(run):
    """ROUNDS held ports, whose two blocks are reported by RPC or by REST."""
    figures = []
    for way in 'RPC', 'REST':
        with folder() as path:
            times = measure(run, path, rest=way == 'REST')
        figures += [
            single(
                f'by {way}: ports {end}',
                run.rounds / seconds,
                'a second',
            )
            for end, seconds in zip(
                ('complete', 'released'), times, strict=True
            )
        ]
    return figures


def count(world, which):
    query = sa.select(sa.func.count()).select_from(objects).where(which)
    with world.doctor.db.read() as connection:
        return connection.scalar(query)


def reporters(world, rpc, rest):
    """For each of the two entities, a function that reports a batch."""
    if rest:
        return [
            lambda ids, entity=entity: world.operator.change_blocks(
                'complete', [block(id, 'port', entity) for id in ids]
            )
            for entity in ('DHCP', 'L2')
        ]
    return [
        rpc.dhcp_ready_on_ports,
        lambda ids: rpc.update_device_list(ids, [], 'agent', 'compute1'),
    ]


def measure(run, path, rest):
    broker = servers.url_of('rabbitmq')
    with (
        servers.database(run.database, path) as database_url,
        World(Processes(path, database_url, broker), hosts=1) as world,
        Ml2(broker, world.doctor.topic) as neutron,
        ThreadPoolExecutor(2) as pool,
    ):
        switches = 'ml2_driver', 'dhcp_rule', 'l2_rule'
        world.doctor.configure(provisioning=dict.fromkeys(switches, True))
        world.doctor.start()
        rpc = RpcClient.from_url(broker, world.doctor.topic)
        rpc.register_agent('DHCP', 'network1')
        rpc.register_agent('L2', 'compute1', vnic_types=['normal'])
        ids = [neutron.create() for _ in range(run.rounds)]
        wait_until(lambda: count(world, objects.c.held) == len(ids), '', 300)
        assert count(world, objects.c.status == 'ACTIVE') == 0

        start = time.monotonic()
        for done in [
            pool.submit(list, map(report, in_chunks(ids, BATCH)))
            for report in reporters(world, rpc, rest)
        ]:
            done.result()
        complete = time.monotonic()
        assert count(world, objects.c.status == 'ACTIVE') == len(ids)
        wait_until(
            lambda: not neutron.held_port_ids({}), 'releases', 300, 0.004
        )
        world.wait_for_messages()
        return complete - start, time.monotonic() - start
