"""Doctor as separate processes on the lab's RabbitMQ and MariaDB."""

import contextlib
import json
import subprocess

import pytest
from keystoneauth1.identity.generic import Password
from keystoneauth1.session import Session

from doctor import client
from tests.contract.clouds import LabCloud
from tests.lab.labtool import api, deploy, servers, settings
from tests.support.deployment import BIN
from tests.support.forks import Forks
from tests.support.servers import scratch_database
from tests.support.waiting import wait_until


class Lab:
    def __init__(self, doctor):
        self.doctor = doctor
        self.admin = api.Client()
        self.operator = client.Client(self.login('admin'), api_url=doctor.api)
        account = {'auth_type': 'password', **LabCloud().credentials('doctor')}
        doctor.configure(
            service_credentials=account,
            keystone_authtoken=account,
            inspector={
                'snapshot_interval': 3600,
                'quiet_period': 1,
                'resolve_host_names': False,
            },
            notifier={'allowed_networks': '127.0.0.1/32'},
        )

    def login(self, user):
        return Session(Password(**LabCloud().credentials(user)))

    def run(self, user, program, *arguments):
        """Run `openstack` or `doctor` as a user would, and read its JSON."""
        folder = settings.BIN if program == 'openstack' else BIN
        environment = {
            'HOME': self.doctor.folder,
            'OS_CLIENT_CONFIG_FILE': self.doctor.folder / 'clouds.yaml',
            'OS_CLOUD': f'lab-{user}',
        }
        done = subprocess.run(
            [folder / program, *arguments],
            env=environment,
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout or 'null')

    def server(self, id):
        return self.admin('nova', 'GET', f'/servers/{id}')['server']

    def service(self, host):
        return servers.compute_services(self.admin)[host]

    def wait_for_server(self, id, status, host):
        def settled():
            server = self.server(id)
            return (status, host, None) == (
                server['status'],
                server['OS-EXT-SRV-ATTR:host'],
                server['OS-EXT-STS:task_state'],
            )

        wait_until(settled, f'{id} to be {status} on {host}', timeout=120)

    def wait_for_fault(self, host, state, reason=''):
        def reached():
            faults = self.operator.faults(host=host, state=state)
            return [fault for fault in faults if reason in fault['reason']]

        (fault,) = wait_until(reached, f'{host} to be {state}', timeout=120)
        return self.operator.fault(fault['id'])

    def mapped(self):
        return {
            server['id']: host
            for host in settings.HOSTS
            for server in self.operator.host(host)['servers']
        }


@contextlib.contextmanager
def in_the_catalog(admin, doctor):
    """On the admin interface, as the other two of `alarming` are Aodh's."""

    def create(kind, **fields):
        id = admin('keystone', 'POST', f'/{kind}s', {kind: fields})[kind]['id']
        stack.callback(admin, 'keystone', 'DELETE', f'/{kind}s/{id}')
        return id

    with contextlib.ExitStack() as stack:
        for service_type, url in [
            ('alarming', doctor.api),
            (client.API_TYPE, doctor.api),
            (client.MONITOR_TYPE, doctor.monitor),
        ]:
            create(
                'endpoint',
                service_id=create('service', type=service_type, name='doctor'),
                interface='admin',
                url=url,
                region_id=settings.REGION,
            )
        clouds = (settings.ETC / 'clouds.yaml').read_text()
        (doctor.folder / 'clouds.yaml').write_text(
            clouds.replace('    auth:', '    interface: admin\n    auth:')
        )
        yield


@pytest.fixture
def lab(tmp_path):
    """Doctor is configured but not started. New servers are cleared away."""
    admin = api.Client()
    before = {server['id'] for server in servers.list_servers(admin)}
    with (
        scratch_database(deploy.DATABASE_URL) as database_url,
        Forks(tmp_path, database_url, settings.TRANSPORT_URL) as doctor,
        in_the_catalog(admin, doctor),
    ):
        yield Lab(doctor)
    servers.reset()
    after = {server['id'] for server in servers.list_servers(admin)}
    servers.delete(admin, list(after - before))
