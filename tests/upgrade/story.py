"""A life that leaves rows in every table: some finished, some under way."""

import contextlib

from doctor.provisioning.blocks.rpc.agent_calls import AgentCalls
from tests.scenario.oneview.conftest import Site
from tests.support import recovery
from tests.support.links import PORT_DOWN
from tests.support.maintenance import Run
from tests.support.nodes import Node
from tests.support.waiting import wait_until
from tests.support.world import steps_of

CLOUD = {'hosts': 8, 'servers_per_host': 2}
WORDS = 'Zoë\'s "rack" \\ 機房 🔥'


def live(world, folder):
    site = Site(world, folder, servers=1, page_size=32)
    world.enter_context(contextlib.closing(site))
    site.enroll(name='blade-1')
    probed = f'mgmt tcp:{world.receiver.server_port} compute6=127.0.0.1'
    world.doctor.configure(
        probes={'network': probed, 'hosts': 'compute6', 'timeout': 5},
        provisioning={'notification_topics': 'provisioning'},
    )
    recovery.start_evacuating(world)
    site.wait_for_passes(1)
    site.oneview.stop()
    _subscribe(world)
    _operate(world)
    _lose_a_host(world)
    _lose_a_rack(world)
    _lose_links(world)
    _maintain(world)
    _deploy_nodes(world)
    _lose_a_host_for_good(world)

    world.doctor.stop('provisioning', 'inspector')
    _provision(world)
    world.wait_for_messages()
    world.report('compute2')  # nobody is there to take it


def _subscribe(world):
    for project in ('tenant-a', 'tenant-b'):
        world.subscribe(project, description=WORDS)
    world.subscribe('tenant-a', name='ports', event_rule=PORT_DOWN)
    world.listen('tenant-a', 'maintenance.scheduled', name='maintenance')
    world.listen('admin', 'doctor.host.*', ok_actions=[])
    world.client('tenant-a').rotate_signing_secret()
    quota = {
        'project_id': world.sim.project_id('tenant-b'),
        'quotas': [{'resource': 'alarms', 'limit': 50}],
    }
    assert world.call('admin', 'POST', '/v2/quotas', json=quota).ok


def _operate(world):
    operator = world.operator
    operator.pause_actions(WORDS)
    operator.resume_actions()
    operator.end_silence(operator.silence(WORDS, 60, host='compute1')['id'])
    operator.silence('a known fault', 3600, type='compute.host.sensor*')
    world.report('compute99')


def _lose_a_host(world):
    ids = world.ids('compute1')
    recovery.crash(world, 'compute1')
    recovery.wait_for_stages(world, 'compute1', dict.fromkeys(ids, 'done'))
    world.cloud.set_power('compute1', on=True)
    recovery.both_say(world, 'compute1', 'up')
    world.wait_for_fault('compute1', 'cleared')


def _lose_a_rack(world):
    hosts = ['compute2', 'compute3']
    world.operator.create_domain('Rack 1', kind='rack', hosts=hosts)
    for status, state in (('down', 'open'), ('up', 'cleared')):
        world.say('domain.down', status, domain='Rack 1')
        wait_until(
            lambda s=state: world.operator.faults(scope='domain', state=s)
        )
    wait_until(lambda: not world.operator.faults(open=True))


def _lose_links(world):
    for host, status, step in (
        ('compute4', 'down', 'ports_marked'),
        ('compute4', 'up', 'ports_restored'),
        ('compute5', 'down', 'ports_marked'),
    ):
        world.say(
            'network.link.down', status, hostname=host, physnet='physnet1'
        )
        wait_until(lambda h=host, s=step: s in steps_of(world.fault(h)))
    port = world.cloud.server(world.ids('compute7')[0]).port.id
    world.operator.set_data_plane(port, 'up', WORDS)


def _maintain(world):
    done = Run(world, 'compute3', type='reboot')
    done.finish('compute3')
    done.wait_for_session('DONE')
    twins = [world.cloud.boot('tenant-a', 'compute7').id for _ in range(2)]
    world.cloud.create_group('soft-anti-affinity', twins)
    world.cloud.hold_moves()
    Run(world, 'compute7')
    wait_until(lambda: any(world.cloud.server(id).task_state for id in twins))


def _deploy_nodes(world):
    done, waiting = Node(world), Node(world)
    vif = done.new_vif()
    done.start('add_provisioning_network', vif)
    world.cloud.change_port(vif, status='ACTIVE')
    world.operator.send_events([done.event('bind_port', vif, 'ACTIVE')])
    done.reaches('deploying')
    waiting.start('add_provisioning_network', waiting.new_vif())


def _lose_a_host_for_good(world):
    world.receiver.answer = lambda hook: (
        503 if 'tenant-b' in hook.path else 200
    )
    recovery.crash(world, 'compute8')
    wait_until(
        lambda: 'accepted' in recovery.stages(world, 'compute8').values()
    )


def _provision(world):
    operator, owner = world.operator, world.sim.project_id('tenant-a')
    for volume in ('volume-1', WORDS):
        operator.add_provisioning_component(
            volume, 'volume', 'zoning', project_id=owner
        )
    operator.provisioning_complete('volume-1', 'volume', 'zoning')
    # Agents call by RPC, which the in-process bus does not carry.
    calls = AgentCalls(world.doctor.db, intake=None)
    calls.register_agent(
        {}, entity='L2', host='compute1', vnic_types=['normal']
    )
