"""A rehearsal is set against the real thing wherever there is one."""

import json
import os
import subprocess
from collections import Counter

import pytest

from doctor.client import ClientError
from tests.support.deployment import BIN
from tests.support.simulated_bmcs import commands_to, start_with_bmcs
from tests.support.waiting import wait_until

EVERYTHING = {'enabled': True, 'by_default': True}
RACK = ['compute1', 'compute2']


def by_id(rehearsal, field):
    return {each['server_id']: each[field] for each in rehearsal['servers']}


def refusal(call, *arguments):
    with pytest.raises(ClientError) as caught:
        call(*arguments)
    return caught.value.status, str(caught.value)


@pytest.mark.parametrize('name', ['compute1', 'rack'])
def test_the_alarms_are_those_that_then_fire(idle, name):
    stopped, watched, *_ = (s.id for s in idle.cloud.servers('compute1'))
    idle.cloud.set_state(stopped, 'stopped')
    idle.doctor.start()
    idle.operator.create_domain('Rack', hosts=RACK)
    idle.subscribe('tenant-b', watched)
    idle.subscribe('tenant-b', enabled=False)
    idle.subscribe('tenant-b', idle.ids('compute3', 'tenant-b')[0])
    idle.listen('tenant-a', 'doctor.fault.opened')
    idle.listen('admin', 'doctor.host.*')
    mute = idle.subscribe('tenant-b', alarm_actions=[])
    wait_until(lambda: idle.mapped('compute1'), 'the map')

    rehearsal = idle.operator.rehearse(name.upper())

    assert not (idle.operator.faults() or idle.writes())
    if name == 'rack':
        idle.say('domain.down', domain='rack')
    else:
        idle.report('compute1')
    idle.wait_for_fault('compute1')
    idle.settle()
    sent = idle.operator.deliveries(all_projects=True)
    counts = {a['alarm_id']: a['event_count'] for a in rehearsal['alarms']}
    assert counts.pop(mute['alarm_id']) and len(counts) == 3
    assert counts == Counter(each['alarm_id'] for each in sent)
    hosts = RACK if name == 'rack' else ['compute1']
    deaf = {id for h in hosts for id in idle.ids(h, 'tenant-b')} - {watched}
    assert set(rehearsal['unalarmed_server_ids']) == deaf
    assert by_id(rehearsal, 'announced')[stopped] is False
    assert {
        p['project_id']: (p['server_count'], p['unalarmed_count'])
        for p in rehearsal['projects']
    } == {
        idle.sim.project_id('tenant-a'): (2 * len(hosts) - 1, 0),
        idle.sim.project_id('tenant-b'): (2 * len(hosts), len(deaf)),
    }


def test_the_moves_are_those_that_then_happen(make_world):
    world = make_world(servers_per_host=6)
    cloud = world.cloud
    ids = [server.id for server in cloud.servers('compute1')]
    urgent, plain, stopped, suspended, opted_out, tied = ids
    cloud.set_metadata(urgent, {'doctor:priority': '9'})
    cloud.set_metadata(opted_out, {'HA_Enabled': 'False'})
    cloud.set_state(stopped, 'stopped')
    cloud.set_state(suspended, 'suspended')
    cloud.create_group('affinity', [tied, opted_out])
    cloud.set_capacity('compute2', servers=7)
    cloud.set_capacity('compute3', servers=7)
    world.doctor.configure(evacuation=EVERYTHING | {'max_parallel': 1})
    start_with_bmcs(world)

    rehearsal = world.operator.rehearse('compute1')

    outcomes = by_id(rehearsal, 'outcome')
    assert outcomes == {
        urgent: 'evacuated',
        plain: 'evacuated',
        stopped: 'no_room',
        tied: 'no_room',
        suspended: 'left_alone',
        opted_out: 'reset',
    }
    assert next(iter(outcomes)) == urgent
    assert rehearsal['misfit_server_ids'] == [tied, stopped]
    assert rehearsal['hosts'][0]['fenced'] and rehearsal['held'] is None
    assert all(by_id(rehearsal, 'automatic').values())
    assert not (world.writes() or commands_to(world, 'compute1'))

    def real(id):
        server = cloud.server(id)
        if moves := cloud.migrations(id):
            ends = {'done': 'evacuated', 'error': 'no_room'}
            return ends.get(moves[0].status)
        return 'reset' if server.vm_state == 'error' else 'left_alone'

    world.fail('compute1')
    wait_until(lambda: {id: real(id) for id in ids} == outcomes, 'the same')


def test_why_a_host_would_not_be_fenced(make_world):
    world = make_world(hosts=4, servers_per_host=1)
    world.doctor.configure(actions={'max_hosts_down': 1})
    start_with_bmcs(world, *RACK)
    operator = world.operator
    operator.create_domain('rack', hosts=RACK)

    def why(name):
        rehearsal = operator.rehearse(name)
        assert not any(by_id(rehearsal, 'automatic').values())
        (reason,) = {h['reason'] for h in rehearsal['hosts']}
        return reason

    assert operator.rehearse('compute1')['hosts'][0]['fenced']
    assert '[bmc:compute3]' in why('compute3')
    assert 'brake' in why('rack')

    operator.pause_actions()
    assert 'paused' in why('compute1')
    operator.resume_actions()

    silence = operator.silence('new fans', 600, domain='rack')
    assert 'new fans' in why('rack') and 'new fans' in why('compute1')
    assert operator.rehearse('rack')['projects'] == []
    operator.end_silence(silence['id'])

    world.report('compute4')
    assert world.fault('compute4')['id'] in why('compute4')
    assert 'brake' in why('compute1')
    assert operator.rehearse('compute1')['hosts_down'] == 2


def test_no_server_is_sent_to_a_host_that_is_down_too(idle):
    idle.doctor.configure(evacuation=EVERYTHING, actions={'dry_run': True})
    idle.doctor.start()
    idle.operator.create_domain('rack', hosts=RACK)
    rehearsal = idle.operator.rehearse('rack')
    assert set(by_id(rehearsal, 'outcome').values()) == {'evacuated'}
    assert 'dry_run' in rehearsal['held']

    idle.report('compute3')
    idle.wait_for_fault('compute3')

    assert len(idle.operator.rehearse('rack')['misfit_server_ids']) == 8


def test_refusals(world, monkeypatch):
    rehearse = world.operator.rehearse
    world.operator.create_domain('compute1', hosts=RACK)
    world.operator.create_domain('row 1/a')

    assert rehearse('Row 1/A')['hosts'] == []
    assert len(rehearse('compute1', 'Domain')['hosts']) == 2
    assert len(rehearse('compute1', 'host')['hosts']) == 1
    assert 'give a scope' in refusal(rehearse, 'compute1')[1]
    assert refusal(rehearse, 'compute9')[0] == 404
    assert refusal(world.client('tenant-a').rehearse, 'compute2')[0] == 403

    monkeypatch.setattr('doctor.inspector.rehearsal.api.MAX_HOSTS', 1)
    assert refusal(rehearse, 'compute1', 'domain')[0] == 400

    world.sim.intercept_nova(lambda *call: 500)
    status, detail = refusal(rehearse, 'compute2')
    assert status == 503 and 'Nova' in detail


def test_the_command(world):
    alarm = world.subscribe('tenant-a')
    login = world.sim.credentials('admin')
    environment = os.environ | {f'OS_{k.upper()}': login[k] for k in login}

    def run(*arguments):
        command = [BIN / 'doctor', 'rehearse', 'compute1', *arguments]
        return subprocess.check_output(command, env=environment, text=True)

    table = run()
    assert 'compute1 is not powered off' in table
    assert 'reset, once an operator acts' in table
    assert alarm['alarm_id'] in table
    assert json.loads(run('-f', 'json')) == world.operator.rehearse('compute1')
