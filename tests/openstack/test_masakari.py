"""The recipe for masakari-monitors, on real Keystone."""

import subprocess

import pytest

from tests.contract.clouds import LabCloud
from tests.lab.labtool import settings
from tests.support import masakari
from tests.support.senders import DOOR, recipe
from tests.support.waiting import wait_until

pytestmark = pytest.mark.openstack


@pytest.fixture
def account(lab):
    """The monitors' user, with no role yet."""
    body = {'user': {'name': 'masakari', 'password': 'lab'}}
    user = lab.admin('keystone', 'POST', '/users', body)['user']
    yield {
        'auth_url': LabCloud().credentials('admin')['auth_url'],
        'password': 'lab',
    }
    lab.admin('keystone', 'DELETE', f'/users/{user["id"]}')
    found = lab.admin('keystone', 'GET', '/services?name=doctor-ha')
    for service in found['services']:  # its endpoint goes with it
        lab.admin('keystone', 'DELETE', f'/services/{service["id"]}')


def test_the_script_leads_the_monitors_to_doctor(lab, account):
    script = recipe('masakari/register.sh', {DOOR: lab.doctor.monitor})
    environment = {
        'PATH': settings.BIN,
        'HOME': lab.doctor.folder,
        'OS_CLIENT_CONFIG_FILE': settings.ETC / 'clouds.yaml',
        'OS_CLOUD': 'lab-admin',
    }
    subprocess.run(['/bin/sh', '-c', script], env=environment, check=True)
    lab.doctor.start('serve')
    wait_until(lab.operator.hosts, 'the hosts to be known')
    peer = masakari.client(account)

    masakari.notify(peer, 'compute1', 'STOPPED', 'OFFLINE')
    lab.wait_for_fault('compute1', 'awaiting_fence')
    masakari.notify(peer, 'compute1', 'STARTED', 'ONLINE')
    lab.wait_for_fault('compute1', 'cleared')
