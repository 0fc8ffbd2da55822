"""Real monitors, set up by the shipped recipes, raise and clear faults."""

import re
import shutil
import uuid
from datetime import UTC, datetime

import pytest
import requests

from tests.support import masakari, senders
from tests.support.senders import (
    DOOR,
    open_fault,
    recipe,
    wait_for_port,
    wait_until_closed,
)
from tests.support.servers import free_port


def test_alertmanager(world, tmp_path):
    program = senders.program(
        'prometheus-alertmanager', 'prometheus-alertmanager'
    )
    (token := tmp_path / 'token').write_text(f'{world.token}\n')
    (config := tmp_path / 'alertmanager.yml').write_text(
        recipe(
            'alertmanager/alertmanager.yml',
            {
                DOOR: world.doctor.monitor,
                '/etc/prometheus/doctor.token': token,
            },
        )
    )
    port = free_port()
    world.subscribe('tenant-a')

    def as_prometheus(**times):
        labels = {
            'alertname': 'HostDown',
            'instance': 'compute1:9100',
            'notify': 'doctor',
        }
        url = f'http://127.0.0.1:{port}/api/v2/alerts'
        requests.post(
            url, json=[{'labels': labels, **times}]
        ).raise_for_status()

    with senders.running(
        program,
        f'--config.file={config}',
        f'--storage.path={tmp_path}/data',
        f'--web.listen-address=127.0.0.1:{port}',
        '--cluster.listen-address=',
    ):
        wait_for_port(port)
        as_prometheus()
        world.receiver.wait_for(2, '/tenant-a')
        fault = open_fault(world, 'compute.host.down')
        assert (fault['host'], fault['fenced_at']) == ('compute1', None)

        as_prometheus(endsAt=datetime.now(UTC).isoformat())
        world.receiver.wait_for(2, '/tenant-a/ok')
        wait_until_closed(world, fault)


@pytest.mark.parametrize('login', ['header', 'password'])
def test_collectd(world, tmp_path, login):
    program = senders.program('collectd', 'collectd-core and libyajl2')
    name = f'nova-{uuid.uuid4().hex[:8]}'  # the machine may run the real one
    (service := tmp_path / name).symlink_to(shutil.which('sleep'))
    token = world.doctor.add_monitor('collectd', hosts=['compute2'])
    own_values = {DOOR: world.doctor.monitor, 'nova-compute': name}
    if login == 'password':
        header = 'Header "Authorization: Bearer TOKEN"'
        own_values[header] = 'User "collectd"\nPassword "TOKEN"'
    (config := tmp_path / 'collectd.conf').write_text(
        f'Hostname "compute2"\nInterval 0.2\nBaseDir "{tmp_path}"\n'
        + recipe('collectd/doctor.conf', own_values | {'TOKEN': token})
    )

    with senders.running(program, '-f', '-C', config):
        fault = open_fault(world, 'compute.process.down')
        assert fault['subject'] == f'{name} of compute2'

        with senders.running(service, '300'):
            wait_until_closed(world, fault)


def masakari_client(world, catalog_path):
    script = recipe('masakari/register.sh', {DOOR: world.doctor.monitor})
    (url,) = re.findall(r'http://\S+', script)
    world.sim.register_endpoint('instance-ha', catalog_path(url))
    return masakari.client(world.sim.credentials('doctor'))


def test_masakari_monitors(world):
    project = world.sim.project_id('doctor')

    for host, catalog_path in {
        'compute1': lambda url: url,
        'compute2': lambda url: url.removesuffix('/v1'),
        'compute3': lambda url: f'{url}/{project}',
    }.items():
        peer = masakari_client(world, catalog_path)
        answer = masakari.notify(peer, host, 'STOPPED', 'OFFLINE')
        assert answer.notification_uuid == world.operator.reports()[0]['id']
        fault = open_fault(world, 'compute.host.down')
        # Its user is an administrator, and still NORMAL proves nothing.
        assert (fault['host'], fault['fenced_at']) == (host, None)

        other_peer = masakari_client(world, catalog_path)
        masakari.notify(other_peer, host, 'STARTED', 'ONLINE')
        wait_until_closed(world, fault)
    assert world.writes() == []
