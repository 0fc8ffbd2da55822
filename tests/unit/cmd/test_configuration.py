"""A bad configuration stops a program with one line that names the option."""

import logging
import socket
import subprocess

import pytest

from doctor.cmd import options, services
from doctor.cmd.assembly import SERVICES
from doctor.cmd.sandbox import write_settings
from tests.support.deployment import BIN
from tests.support.servers import free_port

ACCOUNT = {
    'auth_type': 'password',
    'auth_url': f'http://127.0.0.1:{free_port()}',
    'username': 'doctor',
    'password': 'hunter2',
}
CLOSED = 'me:hunter2@127.0.0.1:PORT/doctor'  # `config_file` picks a free one


@pytest.fixture
def config_file(tmp_path):
    def write(section='DEFAULT', option='debug', value='false'):
        settings = {
            'database': {'connection': f'sqlite:///{tmp_path}/db'},
            'service_credentials': ACCOUNT,
            'keystone_authtoken': ACCOUNT,
            'api': {'bind_port': 0},
            'monitor': {'bind_port': 0},
        }
        value = str(value).replace('PORT', str(free_port()))
        settings[section] = settings.get(section, {}) | {option: value}
        write_settings(path := tmp_path / 'doctor.conf', settings)
        return f'--config-file={path}'

    return write


@pytest.fixture
def complaint(monkeypatch):
    for setting in (
        'handlers',
        'level',
    ):  # start-up takes over the root logger
        monkeypatch.setattr(
            logging.root, setting, getattr(logging.root, setting)
        )

    def complaint(*arguments):
        with pytest.raises(SystemExit) as stop:
            services.serve('doctor', SERVICES, arguments)
        assert '\n' not in stop.value.code
        assert 'hunter2' not in stop.value.code
        return stop.value.code

    return complaint


@pytest.mark.parametrize(
    ('text', 'hint'),
    [
        ('[service_credentials]\npassword = a$hunter2', 'write $$'),
        ('[keystone_authtoken]\npassword = a$hunter2', 'write $$'),
        ('[database]\nconnection = mysql://a:b$hunter2@c/d', 'write $$'),
        ('[database]\nconnection = mysql+pymysql://a:b@hunter2@c/d', '%40'),
        ('[bmc]\npassword hunter2', 'line 2'),
        ('[bmc]\npassword hunter2=', 'did you mean password?'),
    ],
)
def test_a_mistyped_password_is_not_quoted(
    complaint, config_file, tmp_path, text, hint
):
    folder = tmp_path / 'conf.d'
    folder.mkdir()
    (folder / 'more.conf').write_text(text)

    assert hint in complaint(config_file(), f'--config-dir={folder}')


@pytest.mark.parametrize(
    ('section', 'option', 'value'),
    [
        ('DEFAULT', 'transport_url', f'pigeon://{CLOSED}'),
        ('DEFAULT', 'transport_url', CLOSED),
        ('DEFAULT', 'transport_url', 'rabbit://me:hunter2@host:port/'),
        ('DEFAULT', 'log_file', '/nowhere/doctor.log'),
        ('nova', 'notification_transport_url', f'pigeon://{CLOSED}'),
        ('database', 'connection', CLOSED),
        ('database', 'connection', f'oracle://{CLOSED}'),
        ('database', 'connection', f'mysql+pymysql://{CLOSED}'),
        ('database', 'connection', f'postgresql+psycopg://{CLOSED}'),
        ('database', 'connection', 'sqlite:////nowhere/db'),
        ('api', 'bind_port', 'eighty'),
        ('inspector', 'notification', 'hasty'),
        ('inspector', 'max_parallel_servers', '0'),
        ('inspector', 'poll_interval', 'nan'),
        ('inspector', 'reset_server', 'false'),
        ('notifier', 'allowed_networks', '10.0.0.0/99'),
        ('notifier', 'ca_file', '/nowhere/ca.pem'),
        ('oneview', 'periodic_check_interval', '0'),
        ('provisioning', 'topic', 'q-plugin'),
        ('provisioning', 'rpc_transport_url', f'pigeon://{CLOSED}'),
        ('port_entity:switch', 'networks', 'private'),
        ('port_entity:switch', 'vnic_types', 'normal direct'),
        ('port_entity:switch', 'vnic_type', 'normal'),
        ('service_credentials', 'auth_type', ''),
        ('service_credentials', 'auth_type', 'magic'),
        ('service_credentials', 'auth_url', ''),
        ('service_credentials', 'timeout', '0'),
        ('keystone_authtoken', 'auth_type', ''),
        ('keystone_authtoken', 'auth_type', 'magic'),
        ('keystone_authtoken', 'auth_url', ''),
    ],
)
def test_a_bad_option_is_named(config_file, complaint, section, option, value):
    line = complaint(config_file(section, option, value))
    assert section in line
    assert option in line
    assert 'LocationInfo' not in line


def test_a_misspelt_section_is_named(config_file, complaint):
    line = complaint(config_file('inspecter', 'reset_servers', 'false'))
    assert '[inspecter]: no such section; did you mean inspector?' in line


@pytest.mark.parametrize(
    ('setting', 'cause'),
    [
        (('provisioning', 'l2_rule', 'true'), 'ml2_driver: must be true'),
        (('Port_Entity:Switch', 'timeout', '5'), 'ml2_driver: must be true'),
        (('provisioning', 'ml2_driver', 'true'), 'needs a broker'),
        (('port-entity:switch', 'timeout', '5'), '[port_entity:NAME]'),
        (('port_entity:L2', 'timeout', '5'), 'needs a name other than'),
    ],
)
def test_a_rule_that_would_hold_nothing_is_named(
    config_file, complaint, setting, cause
):
    assert cause in complaint(config_file(*setting))


def test_a_port_that_is_taken_is_named(config_file, complaint):
    with socket.create_server(('127.0.0.1', 0)) as taken:
        argument = config_file('monitor', 'bind_port', taken.getsockname()[1])
        assert '[monitor] bind_host, bind_port' in complaint(argument)


def test_a_missing_or_broken_file_is_named(tmp_path, complaint):
    path = tmp_path / 'doctor.conf'
    assert str(path) in complaint(f'--config-file={path}')
    for content in (b'no section', b'[api]\n\xff\xfe = 1'):
        path.write_bytes(content)
        assert 'doctor.conf' in complaint(f'--config-file={path}')


def test_the_one_line_is_all_that_a_service_prints(config_file):
    done = subprocess.run(
        [BIN / 'doctor-inspector', config_file()],
        capture_output=True,
        text=True,
    )

    assert (done.returncode, done.stdout) == (1, '')
    assert done.stderr == (
        'doctor-inspector: [database] connection: separate services need '
        'MariaDB or PostgreSQL\n'
    )


@pytest.mark.parametrize('program', ['doctor', 'doctor-monitor'])
def test_the_usual_files_are_read_once(program, tmp_path, monkeypatch):
    monkeypatch.setenv('HOME', str(tmp_path))
    (folder := tmp_path / '.doctor/doctor.conf.d').mkdir(parents=True)
    rules = ['a.down host low fail 1', 'b.down host low fail 1']
    files = folder.with_suffix(''), folder / 'more.conf'
    for file, rule in zip(files, rules, strict=True):
        file.write_text(f'[rules]\nrule = {rule}\n')

    assert len(options.load([], program).rules.rule) == len(rules)
