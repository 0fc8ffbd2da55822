"""The main job, on real Keystone and Nova."""

import json
import subprocess

import pytest
import requests

from tests.lab.labtool import processes, servers
from tests.support.deployment import BIN
from tests.support.profiles import having
from tests.support.world import event, ids_of

pytestmark = pytest.mark.openstack

COMPUTE1 = processes.ALL['compute1']


def create_alarm(lab, tenant, url, query='traits.state=string::error'):
    return lab.run(
        tenant,
        *('openstack', 'alarm', 'create', '-f', 'json', '--name', 'down'),
        *('--type', 'event', '--event-type', 'compute.instance.update'),
        *('--query', query, '--alarm-action', url, '--ok-action', f'{url}/ok'),
    )


def report(lab, token, body):
    requests.post(
        f'{lab.doctor.monitor}/v1/events',
        json=[body],
        headers={'X-Auth-Token': token},
    ).raise_for_status()


def test_a_host_fails_and_returns(lab, receiver):
    running, stopped = servers.seed('compute1', 2, 'tenant-a')
    (bystander,) = servers.seed('compute2', 1, 'tenant-b')
    servers.act(lab.admin, stopped, {'os-stop': None})
    lab.wait_for_server(stopped, 'SHUTOFF', 'compute1')
    manage = [BIN / 'doctor-manage', '--config-file', lab.doctor.config_file()]
    add = ['monitor', 'add', 'watch', '--fences', 'stated']
    token = subprocess.check_output([*manage, *add], text=True).strip()
    lab.doctor.start()
    query = f'traits.instance_id=string::{running};traits.state=error'
    alarm = create_alarm(lab, 'tenant-a', f'{receiver.url}/a', query)
    create_alarm(lab, 'tenant-b', f'{receiver.url}/b')

    COMPUTE1.stop()
    report(lab, token, event('Compute1.example.org', fenced=True))

    (webhook,) = receiver.wait_for(1, '/a')
    assert webhook.body['alarm_id'] == alarm['alarm_id']
    assert (webhook.server_id, webhook.traits['state']) == (running, 'error')
    assert 'compute1' not in json.dumps(webhook.body)
    lab.wait_for_fault('compute1', 'fenced', 'waits for the host')
    service = lab.service('compute1')
    assert (service['forced_down'], service['state']) == (True, 'down')
    statuses = [lab.server(s)['status'] for s in (running, stopped, bystander)]
    assert statuses == ['ERROR', 'SHUTOFF', 'ACTIVE']

    report(lab, token, event('compute1', 'up'))
    lab.wait_for_fault('compute1', 'recovering')
    assert lab.service('compute1')['forced_down']
    processes.start([COMPUTE1])

    fault = lab.wait_for_fault('compute1', 'cleared')
    service = lab.service('compute1')
    assert (service['forced_down'], service['state']) == (False, 'up')
    assert lab.server(running)['status'] == 'ACTIVE'
    assert lab.server(stopped)['status'] == 'SHUTOFF'
    history = lab.admin(
        'nova', 'GET', f'/servers/{running}/os-instance-actions'
    )
    actions = [entry['action'] for entry in history['instanceActions']]
    assert actions == ['reboot', 'resetState', 'create']
    profiled = lab.run('admin', 'doctor', 'profile', '-f', 'json', 'compute1')
    (profile,) = profiled['faults']
    assert {'fenced', 'set_server_error', 'handled_alarm', 'recovered'} <= {
        *having(profile, 'seen')
    }
    assert profile['alarms']['complete'] and not profile['skews']
    assert ids_of(receiver.wait_for(1, '/a/ok')) == [running]
    assert len(fault['deliveries']) == len(receiver.webhooks) == 2

    def alarms(tenant, *arguments):
        return lab.run(tenant, 'openstack', 'alarm', *arguments)

    id = alarm['alarm_id']
    assert alarms('tenant-a', 'show', id, '-f', 'json')['state'] == 'ok'
    assert id not in json.dumps(alarms('tenant-b', 'list', '-f', 'json'))
    alarms('tenant-a', 'delete', id)
    assert alarms('tenant-a', 'list', '-f', 'json') == []


def test_conservative_with_an_operators_fence_and_no_recovery_report(
    lab, receiver
):
    (server,) = servers.seed('compute1', 1, 'tenant-a')
    lab.doctor.configure(
        inspector={
            'notification': 'conservative',
            'conservative_timeout': 600,
            'recovery_action': 'stop',
        }
    )
    lab.doctor.start()
    create_alarm(lab, 'tenant-a', f'{receiver.url}/a')

    COMPUTE1.stop()
    lab.run('admin', 'doctor', 'fault', 'report', 'compute1', '-f', 'json')
    lab.wait_for_fault('compute1', 'awaiting_fence')
    assert not lab.service('compute1')['forced_down']
    lab.run('admin', 'doctor', 'fault', 'confirm', 'compute1', '-f', 'json')

    (webhook,) = receiver.wait_for(1, '/a')
    assert webhook.traits['old_state'] == 'active'
    assert lab.server(server)['status'] == 'ERROR'
    disable = {'status': 'disabled', 'disabled_reason': 'new power supply'}
    path = f'/os-services/{lab.service("compute1")["id"]}'
    lab.admin('nova', 'PUT', path, disable)

    processes.start([COMPUTE1])

    lab.wait_for_fault('compute1', 'cleared')
    assert lab.server(server)['status'] == 'SHUTOFF'
    assert lab.service('compute1').items() >= disable.items()
    assert receiver.wait_for(1, '/a/ok')[0].traits['outcome'] == 'stopped'
    assert len(receiver.at('/a')) == 1
