"""Real Ironic and Doctor share the servers of a simulated OneView.

The hardware type and all its interfaces are the shipped ones. The iLOs and
the ramdisk are stand-ins.
"""

import contextlib
import functools
import json
import re
import subprocess
import uuid

import pytest

from doctor.drivers.oneview.claim import RECORD, UNCLEAN
from doctor.provisioning.oneview.checks import REASON
from tests.contract.clouds import LabCloud
from tests.lab.labtool import api, deploy, processes, settings
from tests.support import waiting
from tests.support.deployment import BIN
from tests.support.forks import Forks
from tests.support.oneview import OneView
from tests.support.ramdisk import Ramdisk
from tests.support.servers import scratch_database

pytestmark = pytest.mark.openstack

# Ironic's API and its conductor share a process, which polling would starve.
wait_until = functools.partial(waiting.wait_until, pause=0.1)

WITHOUT_RAMDISK = {
    'clean_steps': [{'interface': 'power', 'step': 'power_off'}],
    'disable_ramdisk': True,
}


@pytest.fixture(scope='module')
def oneview(tmp_path_factory):
    with OneView(tmp_path_factory.mktemp('ca'), servers=3, page_size=2) as sim:
        yield sim


@pytest.fixture(scope='module')
def doctor(tmp_path_factory, oneview):
    folder = tmp_path_factory.mktemp('oneview')
    with (
        processes.configured(
            ironic=f"""
                [DEFAULT]
                enabled_hardware_types = doctor-oneview
                enabled_deploy_interfaces = doctor-oneview,lab
                enabled_management_interfaces = doctor-oneview
                enabled_power_interfaces = doctor-oneview
                enabled_boot_interfaces = pxe,redfish-virtual-media
                default_boot_interface = pxe
                enabled_network_interfaces = noop
                force_raw_images = false
                [api]
                max_limit = 2
                [agent]
                require_tls = false
                [conductor]
                disable_deep_image_inspection = true
                sync_power_state_interval = 2
                node_locked_retry_attempts = 10
                poweroff_in_cleanfail = true
                [pxe]
                tftp_root = {folder}
                tftp_master_path = {folder}/master
                [redfish]
                use_swift = false
                verify_ca = {oneview.ca_file}
                [oneview]
                url = {oneview.url}
                username = {oneview.username}
                password = {oneview.password}
                ca_file = {oneview.ca_file}
            """
        ),
        scratch_database(deploy.DATABASE_URL) as database_url,
        Forks(folder, database_url, settings.TRANSPORT_URL) as doctor,
    ):
        account = {'auth_type': 'password', **LabCloud().credentials('doctor')}
        doctor.configure(
            service_credentials=account,
            oneview=oneview.settings(periodic_check_interval=0.5),
        )
        doctor.start('provisioning')
        yield doctor


class Blade:
    def __init__(self, oneview, admin, cleanup, server, **driver_info):
        self.server = server
        self.steps = []  # each with the profile that the server had then
        self.has_bad_disk = False
        self._oneview = oneview
        self._admin = admin
        self._ramdisk = Ramdisk(admin, self._do_step)
        cleanup.callback(self._ramdisk.close)
        self.image_url = f'{self._ramdisk.url}/files/image'
        fields = oneview.node_fields(
            server,
            redfish_address=oneview.url,
            redfish_system_id=f'/redfish/v1/Systems/{server.split("/")[-1]}',
            redfish_auth_type='basic',
            deploy_kernel=f'{self._ramdisk.url}/files/kernel',
            deploy_ramdisk=f'{self._ramdisk.url}/files/ramdisk',
            deploy_forces_oob_reboot=True,
            **driver_info,
        )
        fields |= {'driver': 'doctor-oneview', 'automated_clean': False}
        self.id = admin('ironic', 'POST', '/v1/nodes', fields)['uuid']
        cleanup.callback(self._remove)
        mac = '52:54:' + uuid.uuid4().bytes[:4].hex(':')
        port = {'address': mac, 'node_uuid': self.id}
        admin('ironic', 'POST', '/v1/ports', port)
        self.goes('manage', 'manageable')

    @property
    def profile(self):
        return self._oneview.profile_on(self.server)

    @property
    def power(self):
        return self._oneview.server(self.server)['powerState']

    def ironic(self, method, path='', body=None):
        return self._admin(
            'ironic', method, f'/v1/nodes/{self.id}{path}', body
        )

    def set(self, path, value):
        self.ironic('PATCH', '', [{'op': 'add', 'path': path, 'value': value}])

    def request(self, target, **more):
        if target == 'active':
            image = {
                'image_source': self.image_url,
                'image_checksum': 'f' * 64,
                'image_type': 'whole-disk',
            }
            self.set('/instance_info', image)
        self.ironic('PUT', '/states/provision', {'target': target, **more})

    def reaches(self, state, **fields):
        wanted = {'provision_state': state, 'reservation': None, **fields}

        def reached():
            node = self.ironic('GET')
            if all(node[name] == value for name, value in wanted.items()):
                return node
            now = node['provision_state']
            assert now not in ('deploy failed', 'error') or now == state
            if 'wait' in now and not node['reservation']:
                self._ramdisk.heartbeat(node)
            return None

        try:
            return wait_until(reached, str(wanted), timeout=60)
        except AssertionError:
            print(self.history())
            raise

    def goes(self, target, state, **more):
        self.request(target, **more)
        return self.reaches(state)

    def is_set_aside(self):
        return self.reaches('manageable', maintenance_reason=REASON)

    def is_refused(self, words, *call):
        self.ironic(*call)
        wait_until(lambda: re.search(f'{words}.*is taken', self.history()))

    def history(self):
        """`last_error` does not outlast a power sync."""
        events, marker = [], ''
        while page := self.ironic('GET', f'/history?{marker}')['history']:
            events += [entry['event'] for entry in page]
            marker = f'marker={page[-1]["uuid"]}'
        return '\n'.join(events)

    def _do_step(self, name):
        self.steps.append((name, self.profile))
        return not self.has_bad_disk

    def _remove(self):
        wait_until(lambda: not self.ironic('GET')['reservation'], 'the lock')
        self.ironic('PUT', '/maintenance', {'reason': 'the test is over'})
        self.ironic('DELETE')


@pytest.fixture(scope='module')
def admin():
    return api.Client()


@pytest.fixture
def enroll(doctor, oneview, admin):
    with contextlib.ExitStack() as cleanup:
        yield functools.partial(Blade, oneview, admin, cleanup)
    left = oneview.profiles()
    for server in filter(oneview.profile_on, oneview.servers):
        oneview.free(server)
    assert not left


@contextlib.contextmanager
def left_alone(oneview, blade):
    """From the taking, within or before the block, to the block's end."""
    taken_at = []
    hook = oneview.hook

    def watch(method, path, body, proceed):
        profile = oneview.appliance.profiles.get(blade.profile)
        if profile and 'payroll' in profile['name'] and method != 'GET':
            taken_at.append((method, path))
        return hook(method, path, body, proceed) if hook else proceed()

    with oneview.intercepting(watch):
        yield
    assert 'payroll' in oneview.appliance.profiles[blade.profile]['name']
    assert oneview.profiles() == {blade.profile}
    assert blade.power == 'On'
    assert taken_at == []


def run(doctor, *arguments):
    config = f'--config-file={doctor.config_file()}'
    command = [BIN / 'doctor', 'oneview', *arguments, config, '-f', 'json']
    rows = json.loads(subprocess.check_output(command))
    return {row['id']: row for row in rows}


def test_a_server_has_a_profile_from_deploy_until_it_is_clean(oneview, enroll):
    blade = enroll(oneview.servers[0])
    oneview.take(blade.server, name=f'Ironic {blade.id}', on=False)  # a crash
    blade.goes('provide', 'available')  # with cleaning off
    assert blade.profile is None

    node = blade.goes('active', 'active')
    profile = node['driver_info'][RECORD]
    assert (blade.profile, blade.power) == (profile, 'On')

    blade.set('/automated_clean', True)
    node = blade.goes('deleted', 'available')
    assert blade.steps == [
        ('write_image', profile),
        ('erase_devices', profile),
    ]
    assert RECORD not in node['driver_info']
    assert (blade.profile, blade.power) == (None, 'Off')


def test_a_taken_server_comes_back_through_cleaning(oneview, enroll):
    blade = enroll(oneview.servers[0])
    blade.goes('provide', 'available')
    blade.set('/automated_clean', True)
    blade.ironic('PUT', '/maintenance', {'reason': 'a new fan'})

    def why_not_deployable():
        return blade.ironic('GET', '/validate')['deploy']['reason']

    oneview.take(blade.server)
    assert 'taken by a OneView user' in why_not_deployable()
    wait_until(lambda: UNCLEAN in blade.ironic('GET')['driver_info'])
    oneview.free(blade.server)
    assert 'must be cleaned first' in why_not_deployable()
    assert blade.ironic('GET')['maintenance_reason'] == 'a new fan'

    with left_alone(oneview, blade):
        oneview.take(blade.server)
        blade.ironic('DELETE', '/maintenance')
        blade.is_set_aside()
        off = {'target': 'power off'}
        blade.is_refused('change power', 'PUT', '/states/power', off)
        blade.is_refused('not detach', 'DELETE', '/vmedia')
        disc = {
            'device_type': 'cdrom',
            'image_url': blade.image_url,
            'image_download_source': 'http',
        }
        blade.set('/boot_interface', 'redfish-virtual-media')
        blade.is_refused('not attach', 'POST', '/vmedia', disc)
        blade.set('/boot_interface', 'pxe')

    oneview.free(blade.server)
    node = blade.reaches('available', maintenance=False)
    ((step, temporary),) = blade.steps
    assert step == 'erase_devices'
    assert temporary is not None
    assert not {RECORD, UNCLEAN} & set(node['driver_info'])


def test_a_lost_race_leaves_the_winner_alone(oneview, enroll):
    blade = enroll(oneview.servers[0])
    blade.goes('provide', 'available')
    blade.set('/automated_clean', True)

    with oneview.losing_the_race_for(blade.server), left_alone(oneview, blade):
        blade.goes('active', 'deploy failed')
        assert 'taken by a OneView user' in blade.history()
        # The power sync notes the winner's power, and does not undo it.
        blade.reaches('deploy failed', power_state='power on')

    oneview.free(blade.server)
    with pytest.raises(api.ApiError, match='must be cleaned first'):
        blade.request('active')

    with left_alone(oneview, blade):
        oneview.take(blade.server)
        blade.request('deleted')
        blade.is_set_aside()
        assert 'for cleaning failed' in blade.history()

    # It is lost once more, to the temporary profile of the cleaning.
    with oneview.losing_the_race_for(blade.server):
        oneview.free(blade.server)
        wait_until(lambda: 'Failed to prepare node' in blade.history())
        with left_alone(oneview, blade):
            blade.is_set_aside()

    # A cleaning that fails by itself is the operator's business.
    blade.has_bad_disk = True
    oneview.free(blade.server)
    node = blade.reaches('clean failed', fault='clean failure')
    assert 'doctor_oneview_taken' not in node['driver_internal_info']
    assert blade.profile == node['driver_info'][RECORD]
    blade.ironic('DELETE', '/maintenance')
    blade.goes('manage', 'manageable')
    blade.goes('clean', 'manageable', **WITHOUT_RAMDISK)
    assert blade.profile is None


def test_cleanings_that_end_early_leave_no_profile(oneview, enroll):
    blade = enroll(oneview.servers[0])

    with left_alone(oneview, blade):
        oneview.take(blade.server)
        node = blade.goes('clean', 'clean failed', **WITHOUT_RAMDISK)
        assert 'taken by a OneView user' in blade.history()
        assert node['target_provision_state'] == 'manageable'
        assert 'OneView' not in str(blade.ironic('GET', '/validate')['deploy'])

    oneview.free(blade.server)
    blade.goes('manage', 'manageable')
    blade.set('/automated_clean', True)
    blade.goes('provide', 'clean wait')
    assert blade.profile
    blade.goes('abort', 'clean failed')
    wait_until(lambda: not blade.profile, 'an abort to free the server')


def test_without_oneview_nothing_is_deployed_or_powered(oneview, enroll):
    blade = enroll(oneview.servers[0])
    blade.goes('provide', 'available')

    def outage(method, path, body, proceed):
        return 503 if path.startswith('/rest') else proceed()

    with oneview.intercepting(outage):
        with pytest.raises(api.ApiError, match='OneView answered 503'):
            blade.request('active')
        blade.ironic('PUT', '/states/power', {'target': 'power on'})
        wait_until(lambda: 'OneView answered 503' in blade.history())

    blade.reaches('available', maintenance=False)
    assert blade.power == 'Off'


def test_a_deploy_that_got_no_profile_is_not_repeated(oneview, enroll):
    blade = enroll(oneview.servers[0])
    blade.goes('provide', 'available')

    def refusal(method, path, body, proceed):
        applies = (method, path) == ('POST', '/rest/server-profiles')
        return 400 if applies else proceed()

    with oneview.intercepting(refusal):
        blade.goes('active', 'deploy failed')
    with pytest.raises(api.ApiError, match='may have had it'):
        blade.request('active')

    blade.goes('deleted', 'available')


def test_a_profile_that_was_never_recorded_is_removed(oneview, enroll):
    blade = enroll(oneview.servers[0])
    blade.goes('provide', 'available')

    def silent_once_applied(method, path, body, proceed):
        reply = proceed()
        return 504 if blade.profile and path.startswith('/rest') else reply

    with oneview.intercepting(silent_once_applied):
        node = blade.goes('active', 'deploy failed')
    assert blade.profile
    assert RECORD not in node['driver_info']

    blade.goes('deleted', 'available')  # with cleaning off
    assert blade.profile is None


def test_permanent_profiles_are_migrated(doctor, oneview, enroll):
    busy, idle, shared = oneview.servers
    for server in (busy, idle):
        oneview.take(server, name=f'permanent {server}', on=False)
    busy, idle = (enroll(s, dynamic_allocation='') for s in (busy, idle))
    shared = enroll(shared)
    permanent = busy.profile
    for blade in (busy, idle):
        blade.goes('provide', 'available')
    busy.goes('active', 'active')
    assert idle.profile

    done = run(doctor, 'migrate')

    assert {id: row['action'] for id, row in done.items()} == {
        busy.id: 'record profile',
        idle.id: 'remove profile',
        shared.id: 'none',
    }
    node = idle.reaches('available', maintenance=False)
    assert node['driver_info']['dynamic_allocation'] is True
    assert RECORD not in node['driver_info']
    assert busy.ironic('GET')['driver_info'][RECORD] == permanent
    assert (busy.profile, busy.power) == (permanent, 'On')
    assert idle.profile is None
    busy.goes('deleted', 'available')
    assert busy.profile is None
