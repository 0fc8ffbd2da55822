"""The brake, the pause and the dry run."""

import json

import pytest
import yaml

from tests.support.commands import run
from tests.support.recovery import (
    both_say,
    crash,
    details_of,
    start_fencing,
    wait_for_readings,
    wait_for_step,
)
from tests.support.servers import DATABASES
from tests.support.simulated_bmcs import commands_to
from tests.support.waiting import wait_until
from tests.support.world import steps_of, types_of

BRAKED, PAUSED = 'the brake holds', 'actions are paused'


def forced_down(world):
    return [s.host for s in world.cloud.services() if s.forced_down]


@pytest.mark.parametrize('database', DATABASES)
def test_a_slow_cascade_brakes_until_a_command_releases_it(
    make_world, database
):
    world = make_world(database, hosts=6, servers_per_host=2)
    start_fencing(world, actions={'max_hosts_down': 1})
    world.subscribe('tenant-a')
    told = world.listen('admin', 'doctor.host.actions.*')
    crash(world, 'compute1')
    world.wait_until_marked('compute1')

    world.cloud.hang('compute2')
    both_say(world, 'compute2')
    world.receiver.wait_for(2, '/tenant-a')  # alarms are never held
    (webhook,) = world.receiver.wait_for(1, told)
    assert webhook.traits['detail'] == (
        '2 hosts are down, and the limit is 1: compute1, compute2'
    )
    world.wait_for_fault('compute2', 'awaiting_fence', BRAKED)

    # Neither a restart nor the first host's return ends the hold.
    world.doctor.restart('inspector')
    world.cloud.set_power('compute1', on=True)
    both_say(world, 'compute1', 'up')
    world.wait_for_fault('compute1', 'cleared')
    wait_for_readings(world, 'compute2')
    assert commands_to(world, 'compute2') == []
    assert world.operator.actions()['hosts_held'] == ['compute2']

    assert world.operator.release_brake('it is real')['braked_at'] is None
    world.wait_until_marked('compute2')
    world.receiver.wait_for(1, f'{told}/ok')
    crash(world, 'compute3')
    world.wait_for_fault('compute3', 'fenced', BRAKED)
    assert forced_down(world) == ['compute2']
    wait_until(lambda: world.operator.actions()['braked_at'])
    log = [(e['what'], e['detail']) for e in world.operator.action_log()]
    assert [what for what, _ in log] == ['braked', 'released', 'braked']
    assert log[1][1] == 'it is real (for compute2)'


def test_confirm_vouches_for_a_rack_whose_bmcs_died_with_it(make_world):
    rack = ['compute1', 'compute2', 'compute3']
    world = start_fencing(make_world(hosts=4, servers_per_host=1))
    world.operator.create_domain('rack1')
    for host in rack:
        world.operator.add_to_domain('rack1', host)
        world.sim.bmcs[host].silent = True
        world.cloud.set_power(host, on=False)
    world.say('domain.down', domain='rack1')
    wait_until(lambda: world.operator.actions()['braked_at'], 'by the share')
    assert world.writes() == []

    (fault,) = world.operator.faults(scope='domain')
    world.operator.confirm(fault['id'], 'the PDU has burnt')
    for host in rack:
        world.wait_until_marked(host)
        world.sim.bmcs[host].silent = False
    assert forced_down(world) == rack


def test_a_pause_survives_a_restart_and_holds_every_write(idle):
    world = start_fencing(
        idle, rules={'rule': 'compute.host.degraded.* host low disable'}
    )
    told = world.listen('admin', 'doctor.host.actions.*')
    for _ in range(2):
        world.operator.pause_actions('upgrade')
    world.doctor.restart('inspector', 'api')
    crash(world, 'compute1')
    world.operator.confirm(world.fault('compute1')['id'])
    world.say('compute.host.degraded.fan', hostname='compute2')
    world.wait_for_fault('compute1', 'fenced', PAUSED)
    world.wait_for_fault('compute2', reason=PAUSED)
    fault = wait_for_step(world, 'compute1', 'neutron_error')
    assert PAUSED in details_of(fault, 'neutron_error')[0]
    assert world.writes() == []

    world.operator.resume_actions()
    world.wait_until_marked('compute1')
    wait_for_step(world, 'compute1', 'ports_marked')
    wait_until(lambda: world.cloud.service('compute2').disabled)
    assert types_of(world.receiver.wait_for(2, told)) == [
        'doctor.host.actions.paused',
        'doctor.host.actions.resumed',
    ]

    world.operator.pause_actions()
    world.cloud.set_power('compute1', on=True)
    both_say(world, 'compute1', 'up')
    world.wait_for_fault('compute1', 'restoring', PAUSED)
    assert forced_down(world) == ['compute1']


def test_a_dry_run_records_what_it_would_do_and_writes_nothing(idle):
    world = start_fencing(
        idle,
        actions={'dry_run': True},
        evacuation={'enabled': True},
        rules={'rule': 'compute.host.degraded.* host low disable'},
    )
    methods = set()
    world.cloud.before_neutron = lambda method, _: methods.add(method)
    world.subscribe('tenant-a')
    opted = world.ids('compute1')[0]
    world.cloud.set_metadata(opted, {'HA_Enabled': 'True'})
    world.cloud.hang('compute1')
    both_say(world, 'compute1')
    crash(world, 'compute2')
    world.say('compute.host.degraded.fan', hostname='compute3')

    world.receiver.wait_for(4, '/tenant-a')
    hung = wait_for_step(world, 'compute1', 'would_force_down')
    assert [s for s in steps_of(hung) if s.startswith('would')] == [
        'would_power_off',
        'would_force_down',
        *(
            'would_evacuate' if e['server_id'] == opted else 'would_reset'
            for e in hung['timeline']
            if e['server_id']
        ),
    ]
    assert steps_of(hung).count('would_evacuate') == 1
    wait_for_step(world, 'compute2', 'would_reset', 4)
    wait_for_step(world, 'compute2', 'ports_left')
    world.wait_for_fault('compute3', reason='dry_run')
    refusal = world.call('admin', 'POST', '/v1/hosts/compute2/power-on')
    assert refusal.status_code == 409
    wait_for_readings(world, 'compute1')
    assert commands_to(world, 'compute1') == world.writes() == []
    assert methods == {'GET'}


def test_tenants_control_nothing(world):
    for path in 'pause', 'resume', 'release':
        reply = world.call('tenant-a', 'POST', f'/v1/actions/{path}')
        assert reply.status_code == 403
    for path in 'power-on', 'take-back':
        reply = world.call('tenant-a', 'POST', f'/v1/hosts/compute1/{path}')
        assert reply.status_code == 403
    for path in '/v1/actions', '/v1/actions/log':
        assert world.call('tenant-a', 'GET', path).status_code == 403


def test_the_commands(idle, tmp_path):
    world = start_fencing(idle, inspector={'take_back': 'Manual'})
    clouds = {'clouds': {'sim': {'auth': world.sim.credentials('admin')}}}
    (path := tmp_path / 'clouds.yaml').write_text(yaml.safe_dump(clouds))

    def doctor(*words):
        login = {'OS_CLIENT_CONFIG_FILE': path, 'OS_CLOUD': 'sim'}
        return json.loads(run('doctor', *words, '-f', 'json', **login).stdout)

    crash(world, 'compute1')
    world.wait_until_marked('compute1')
    assert doctor('actions', 'pause', '--reason', 'x')['hosts_held'] == [
        'compute1'
    ]
    doctor('host', 'power-on', 'compute1', '--wait')
    assert world.cloud.service('compute1').powered
    assert doctor('actions', 'resume')['paused_at'] is None
    doctor('host', 'take-back', 'compute1')
    world.wait_for_fault('compute1', 'cleared')
    assert [e['what'] for e in doctor('actions', 'log')] == [
        'resumed',
        'paused',
    ]
