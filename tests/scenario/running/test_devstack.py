"""The DevStack plugin, with the sample local.conf, through every phase."""

import os
import socket
import stat
import subprocess
from pathlib import Path

import pytest
import requests
from oslo_config import cfg

from doctor.cmd import options
from doctor.cmd.assembly import SERVICES
from tests.support import senders, servers
from tests.support.deployment import BIN, Processes
from tests.support.waiting import wait_until
from tests.support.world import ids_of

CHECKOUT = Path(__file__).parents[3]
HARNESS = Path(__file__).with_name('devstack')
PHASES = 'pre-install', 'install', 'post-config', 'extra', 'test-config'
STACK = [f'stack {phase}' for phase in PHASES]
UNITS = {f'doctor-{service}' for service in SERVICES}
# For the stories in which nothing is started.
BROKER = 'rabbit://stack:secret@127.0.0.1:5672/'
DATABASE = 'root:secret@127.0.0.1/doctor'


class DevStack:
    def __init__(self, folder):
        self.folder = folder
        self.conf_file = folder / 'etc/doctor.conf'
        self.token_file = folder / 'etc/monitor-token'
        (folder / 'bin').mkdir(parents=True)
        (folder / 'bin/doctor-manage').symlink_to('/bin/true')
        (folder / 'doctor').symlink_to(CHECKOUT)
        self.write_local_conf()

    def write_local_conf(self, commands='', settings='', **variables):
        """The sample, with more for its two parts."""
        variables = {
            'PROGRAMS': self.folder / 'bin',
            'BROKER_URL': BROKER,
            'DATABASE_URL': f'mysql+pymysql://{DATABASE}?charset=utf8',
            'KEYSTONE_SERVICE_URI': 'http://127.0.0.1/identity',
            'MEMCACHE_SERVERS': '127.0.0.1:11211',
        } | variables
        lines = ''.join(f"{k}='{v}'\n" for k, v in variables.items())
        sample = (CHECKOUT / 'devstack/local.conf.sample').read_text()
        head, mark, tail = sample.partition('[[post-config')
        text = f'{head}{lines}{commands}\n{mark}{tail}{settings}'
        (self.folder / 'local.conf').write_text(text)

    def run(self, *phases):
        (self.folder / 'calls').write_text('')
        subprocess.run(
            [HARNESS / 'stack.sh', *phases],
            env=os.environ | {'DEST': str(self.folder)},
            check=True,
        )

    def calls(self, function, during=None):
        found, phase = [], None
        for line in (self.folder / 'calls').read_text().splitlines():
            name, *arguments = line.split('\t')
            phase = arguments[0] if name == 'phase' else phase
            if name == function and during in (None, phase):
                found.append(arguments)
        return found

    def catalog(self):
        endpoints = self.calls('get_or_create_endpoint')
        types = [type for _, type, _ in self.calls('get_or_create_service')]
        assert types == [type for type, _, _ in endpoints]
        return {type: url for type, _, url in endpoints}

    def conf(self):
        return options.load([f'--config-file={self.conf_file}'])

    def settings_in(self, name):
        cfg.ConfigParser(str(self.folder / name), found := {}).parse()
        return {k: v[-1] for part in found.values() for k, v in part.items()}


class Stacked(Processes):
    """The commands that the plugin gave to systemd."""

    def _launch(self, replica):
        with (self.folder / f'{replica}.log').open('a') as log:
            command = self.commands[f'doctor-{replica}'].split()
            return subprocess.Popen(command, stdout=log, stderr=log)


@pytest.fixture
def devstack(tmp_path):
    return DevStack(tmp_path / 'stack')


def test_what_it_stacks_recovers_a_host(devstack, make_cluster, tmp_path):
    world = make_cluster(deployment=Stacked)
    doctor, account = world.doctor, world.sim.credentials('doctor')
    database = world.enter_context(servers.database('mysql', tmp_path))
    world.callback(lambda: doctor.kill(*doctor.running))  # before it goes
    memcached = world.enter_context(socket.socket())  # one that is down
    memcached.bind(('127.0.0.1', 0))
    devstack.write_local_conf(
        settings=f'[DEFAULT]\nhost = {doctor._host("inspector")}\n'
        f'[provisioning]\ntopic = {doctor.topic}\n'
        '[inspector]\nresolve_host_names = false\npoll_interval = 0.2\n',
        PROGRAMS=BIN,
        BROKER_URL=doctor.transport_url,
        DATABASE_URL=f'{database}?charset=utf8&plugin=dbcounter',
        KEYSTONE_SERVICE_URI=account['auth_url'],
        SERVICE_PASSWORD=account['password'],
        MEMCACHE_SERVERS=f'127.0.0.1:{memcached.getsockname()[1]}',
        DOCTOR_API_PORT=doctor.settings['api']['bind_port'],
        DOCTOR_MONITOR_PORT=doctor.settings['monitor']['bind_port'],
    )

    devstack.run(*STACK)

    assert devstack.calls('setup_package', 'stack install') == [
        [f'{devstack.folder}/doctor', '-e', 'memcached,mysql']
    ]
    assert devstack.calls('create_service_user') == [['doctor', 'admin']]
    assert devstack.calls('recreate_database') == [['doctor']]
    assert devstack.catalog() == {
        'alarming': doctor.api,
        'fault-management': doctor.api,
        'fault-monitor': doctor.monitor,
    }
    for secret in devstack.conf_file, devstack.token_file:
        assert stat.S_IMODE(secret.stat().st_mode) == 0o600

    doctor.commands = dict(devstack.calls('run_process', 'stack extra'))
    doctor.start()
    awaited = [url for _, url in devstack.calls('wait_for_service')]
    assert [requests.get(url).status_code for url in awaited] == [200, 200]
    world.token = devstack.token_file.read_text().strip()
    alarm = world.subscribe('tenant-a', name='\N{AMBULANCE}')
    path = f'/v2/alarms/{alarm["alarm_id"]}'
    assert world.call('admin', 'GET', path).json()['name'] == '\N{AMBULANCE}'
    owned = world.ids('compute1', 'tenant-a')
    world.fail('compute1')
    assert ids_of(world.receiver.wait_for(len(owned), '/tenant-a')) == owned
    wait_until(lambda: not world.ids('compute1'), 'the evacuations')

    doctor.stop(*SERVICES)
    for service in SERVICES:
        assert 'Traceback' not in doctor.log(service)


def test_nova_its_cells_and_neutron_are_made_to_notify(devstack):
    devstack.write_local_conf(NOVA_NUM_CELLS=2)

    devstack.run(*STACK)

    sending = {'driver': 'messagingv2', 'transport_url': BROKER}
    assert devstack.settings_in('neutron.conf') == sending
    for name in 'nova.conf', 'nova_cell1.conf', 'nova_cell2.conf':
        assert devstack.settings_in(name) == sending | {
            'notify_on_state_change': 'vm_and_task_state',
            'notification_format': 'unversioned',
        }
    assert devstack.calls(
        'neutron_ml2_extension_driver_add', 'stack pre-install'
    ) == [['data_plane_status']]
    assert devstack.conf().links.mark_ports
    assert devstack.calls('async_wait') == [['configure_neutron_nova']]


def test_under_ovn_no_port_is_marked(devstack):
    devstack.write_local_conf(Q_AGENT='ovn')

    devstack.run(*STACK)

    assert not devstack.calls('neutron_ml2_extension_driver_add')
    assert not devstack.conf().links.mark_ports


def test_aodh_keeps_its_place_in_the_catalog(devstack):
    devstack.write_local_conf('enable_service aodh-api')

    devstack.run(*STACK)

    assert devstack.catalog().keys() == {'fault-management', 'fault-monitor'}


def test_postgresql_gets_the_driver_that_doctor_takes(devstack):
    devstack.write_local_conf(
        DATABASE_TYPE='postgresql',
        DATABASE_URL=f'postgresql://{DATABASE}?client_encoding=utf8',
    )

    devstack.run(*STACK)

    assert devstack.calls('setup_package')[0][-1] == 'memcached,postgresql'
    connection = devstack.conf().database.connection
    assert connection == f'postgresql+psycopg://{DATABASE}'


def test_ipv6(devstack):
    devstack.write_local_conf(
        SERVICE_HOST='[2001:db8::1]',
        HOST_IPV6='2001:db8::1',
        SERVICE_LISTEN_ADDRESS='[::]',
    )

    devstack.run(*STACK)

    conf = devstack.conf()
    assert (conf.api.bind_host, conf.monitor.bind_host) == ('::', '::')
    assert '2001:db8::1/128' in map(str, conf.notifier.allowed_networks)
    assert devstack.catalog()['alarming'] == 'http://[2001:db8::1]:12340'


def test_with_tls_proxy_the_doors_stand_behind_it(devstack):
    devstack.write_local_conf(
        'enable_service tls-proxy', SERVICE_LISTEN_ADDRESS='0.0.0.0'
    )

    devstack.run(*STACK)

    conf, catalog = devstack.conf(), devstack.catalog()
    proxies = devstack.calls('start_tls_proxy')
    assert [proxy[0] for proxy in proxies] == ['doctor-api', 'doctor-monitor']
    doors = (conf.api, 'alarming'), (conf.monitor, 'fault-monitor')
    for (door, type), (*_, outer, host, inner) in zip(
        doors, proxies, strict=True
    ):
        assert catalog[type] == f'https://127.0.0.1:{outer}'
        assert (door.bind_host, door.bind_port) == (host, int(inner))
        assert door.trusted_proxy == host == '127.0.0.1'
    assert conf.service_credentials.cafile.endswith('ca-bundle.pem')


def test_a_compute_node_gets_only_novas_settings(devstack):
    devstack.write_local_conf(ENABLED_SERVICES='n-cpu,q-agt')

    devstack.run(*STACK, 'unstack', 'clean')

    files = {path.name for path in devstack.folder.glob('*.conf')}
    assert files == {'local.conf', 'nova.conf'}
    assert devstack.settings_in('nova.conf')['notify_on_state_change']
    for function in 'setup_package', 'create_service_user', 'run_process':
        assert not devstack.calls(function)


def test_a_door_that_stays_shut_stops_the_stack(devstack, capfd):
    devstack.write_local_conf('function wait_for_service { return 1; }')

    with pytest.raises(subprocess.CalledProcessError):
        devstack.run(*STACK)

    assert 'doctor-api did not start' in capfd.readouterr().err


def test_a_second_stack_starts_afresh_and_clean_leaves_nothing(devstack):
    devstack.write_local_conf(Q_AGENT='ovn')
    devstack.run(*STACK)
    devstack.run('unstack')
    assert {name for (name,) in devstack.calls('stop_process')} == UNITS

    devstack.write_local_conf()
    devstack.run(*STACK)
    assert devstack.conf().links.mark_ports

    devstack.run('unstack', 'clean', 'clean')
    assert not devstack.conf_file.parent.exists()


def test_shellcheck_finds_nothing():
    plugin = ['devstack/plugin.sh', 'devstack/settings', 'devstack/lib/doctor']
    others = [*CHECKOUT.glob('etc/**/*.sh'), *HARNESS.glob('*.sh')]
    shellcheck = senders.program('shellcheck', 'shellcheck')

    subprocess.run(
        [shellcheck, '-x', '.ci/run', *plugin, *others],
        cwd=CHECKOUT,
        check=True,
    )
