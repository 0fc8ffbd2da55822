"""A session rolls over real Nova, under an active/standby application."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from doctor.client import Client
from doctor.examples.app_manager import AppManager
from tests.lab.labtool import api, processes, servers, settings
from tests.support.waiting import wait_until

pytestmark = pytest.mark.openstack


@pytest.fixture
def pair(lab):
    """Two servers of tenant-a, on compute1 and compute2, to be kept apart."""
    nova = api.Client(project='tenant-a')
    body = {'server_group': {'name': 'pair', 'policy': 'anti-affinity'}}
    id = nova('nova', 'POST', '/os-server-groups', body)['server_group']['id']
    yield [
        servers.seed(host, 1, 'tenant-a', group=id)[0]
        for host in settings.HOSTS[:2]
    ]
    nova('nova', 'DELETE', f'/os-server-groups/{id}')


def watch(lab, manager, rebooting, stop):
    """Whether the active server was serving, at each look."""
    looks = []
    while not stop.wait(0.2):
        active, off = manager.active, set(rebooting)
        server = lab.server(active)
        if active == manager.active:
            host = server['OS-EXT-SRV-ATTR:host']
            looks.append((server['status'], host in off & rebooting))
    return looks


def test_all_hosts_are_maintained_and_the_application_stays_up(
    lab, pair, receiver
):
    (silent,) = servers.seed('compute1', 1, 'tenant-b')
    lab.doctor.configure(
        maintenance={
            'public_url': lab.doctor.api,
            'mandatory_role': 'service',
            'poll_interval': 0.3,
            'settle_time': 0,
        }
    )
    token = lab.doctor.add_monitor('watch')
    lab.doctor.start('notifier', 'api', 'monitor', 'maintenance', 'inspector')
    alarm = {
        'name': 'maintenance',
        'type': 'event',
        'event_rule': {'event_type': 'maintenance.scheduled'},
        'alarm_actions': [f'{receiver.url}/b'],
    }
    lab.login('tenant-b').post(f'{lab.doctor.api}/v2/alarms', json=alarm)
    said, rebooting, stop = [], set(), threading.Event()
    monitor = Client.for_monitor(lab.doctor.monitor, token)
    login = lab.login('tenant-a')
    manager = AppManager(login, *pair, said.append, lab.doctor.api)

    def maintenance(*words):
        waiting = '--wait', '--timeout', '3m', '-f', 'json'
        return lab.run('admin', 'doctor', 'maintenance', *words, *waiting)

    with manager.listening(), ThreadPoolExecutor(1) as pool:
        looks = pool.submit(watch, lab, manager, rebooting, stop)
        try:
            session = maintenance(
                'create', '--all-hosts', '--reply-timeout', '5s'
            )
            id = session['session_id']
            for host in settings.HOSTS:
                assert session['ready'] == [host]
                assert servers.list_servers(lab.admin, f'host={host}') == []
                assert id in lab.service(host)['disabled_reason']
                rebooting.add(host)
                if host == 'compute1':  # the others' work needs no restart
                    processes.ALL[host].stop()
                    monitor.report(host, fenced=True)
                    lab.wait_for_fault(host, 'silenced')
                    processes.start([processes.ALL[host]])
                    monitor.report(host, status='up')
                rebooting.clear()
                session = maintenance('done', id, host)
        finally:
            stop.set()

    assert (session['state'], session['done']) == ('MAINTENANCE_DONE', 3)
    assert set(looks.result()) == {('ACTIVE', False)}
    assert sum('switches over' in line for line in said) >= 2
    moves = {
        server: {
            (move['migration_type'], move['status'])
            for move in lab.admin(
                'nova', 'GET', f'/os-migrations?instance_uuid={server}'
            )['migrations']
        }
        for server in (*pair, silent)
    }
    assert [moves[server] for server in pair] == [
        {('migration', 'confirmed')}
    ] * 2
    assert moves[silent] == {('live-migration', 'completed')}
    assert {lab.service(h)['status'] for h in settings.HOSTS} == {'enabled'}
    (fault,) = lab.operator.faults()
    assert lab.operator.fault(fault['id'])['deliveries'] == []

    def told():
        states = [webhook.traits['state'] for webhook in receiver.at('/b')]
        return states[-1] == 'MAINTENANCE_COMPLETE' and states

    assert wait_until(told).count('PLANNED_MAINTENANCE') >= 2
    assert not any(b'compute' in webhook.raw for webhook in receiver.webhooks)
