"""Finding the cloud, and the one line that each mistake is answered with."""

import re
import shlex
import socket
import ssl
import uuid

import pytest
import trustme
import yaml

from tests.support.receiver import Receiver
from tests.support.waiting import wait_until

ID = uuid.UUID(int=1)


def assert_one_line(done, words, status=1):
    assert (done.returncode, done.stdout) == (status, ''), done.stderr
    assert re.fullmatch(f'doctor: .*{words}.*\n', done.stderr)


@pytest.fixture
def account(box):
    with open(box['clouds']) as clouds:
        return yaml.safe_load(clouds)['clouds']['admin']['auth']


@pytest.fixture
def openrc(account):
    return {f'OS_{name.upper()}': value for name, value in account.items()}


@pytest.fixture
def closed_port():
    with socket.socket() as held:
        held.bind(('127.0.0.1', 0))
        yield f'http://127.0.0.1:{held.getsockname()[1]}'


@pytest.mark.parametrize(
    'line',
    [
        '--os-cloud admin host show compute4',
        'host --os-cloud admin show compute4',
        'host show --os-cloud=admin compute4',
        'host show compute4 --os-cloud admin',
    ],
)
def test_the_cloud_is_named_anywhere(doctor, line):
    assert 'compute4' in doctor(*line.split(), OS_CLOUD='tenant-a').stdout


def test_the_variables_of_an_openrc_file_log_in(bare, openrc):
    assert 'compute4' in bare('host', 'list', **openrc).stdout


def test_a_cloud_without_a_password_takes_the_variable(
    doctor, account, tmp_path
):
    password = account.pop('password')
    path = tmp_path / 'clouds.yaml'
    path.write_text(yaml.dump({'clouds': {'admin': {'auth': account}}}))
    clouds = {'OS_CLIENT_CONFIG_FILE': path}

    assert_one_line(doctor('host', 'list', **clouds), 'set OS_PASSWORD')
    listed = doctor('host', 'list', **clouds, OS_PASSWORD=password)
    assert 'compute4' in listed.stdout


def test_no_credentials(bare, doctor):
    assert_one_line(bare('host', 'list'), 'no cloud is named.*openrc')
    assert_one_line(doctor('host', 'list', OS_CLOUD=''), 'one of admin, t')


def test_a_file_of_clouds_that_is_not_yaml(doctor, tmp_path):
    (path := tmp_path / 'clouds.yaml').write_text('clouds: [\n')

    done = doctor('host', 'list', OS_CLIENT_CONFIG_FILE=path)

    assert_one_line(done, f'cannot read {path}.*line 2.*mend it')


@pytest.mark.parametrize(
    ('change', 'words'),
    [
        ({'OS_PASSWORD': 'guess'}, 'Keystone refuses.*check .*password.*OS_'),
        ({'OS_REGION_NAME': 'Mars'}, 'catalog has no.*Mars.*fault-management'),
    ],
)
def test_a_login_that_leads_nowhere(bare, openrc, change, words):
    assert_one_line(bare('host', 'list', **openrc | change), words)


def test_a_keystone_that_is_down(bare, openrc, closed_port):
    done = bare('host', 'list', **openrc | {'OS_AUTH_URL': closed_port})

    assert_one_line(
        done, 'Keystone was not reached.*refused.*see that it runs'
    )


def test_a_door_that_is_down(doctor, closed_port):
    assert_one_line(
        doctor('host', 'list', '--api-url', closed_port),
        f'doctor-api was not reached at {closed_port}.*refused.*--api-url',
    )
    assert_one_line(
        doctor('fault', 'report', 'compute1', '--monitor-url', closed_port),
        'see that doctor-monitor runs.*--monitor-url',
    )


def test_something_else_at_the_door(doctor, box, receiver):
    for url in receiver.url, box['simulator'], box['monitor']:
        done = doctor('host', 'list', '--api-url', url)
        assert_one_line(done, 'check (its|the) endpoint')


def test_a_certificate_that_is_not_trusted(doctor, bare, tmp_path):
    authority, tls = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert('127.0.0.1').configure_cert(tls)
    authority.cert_pem.write_to_path(cacert := tmp_path / 'ca.pem')

    with Receiver(tls) as door:
        done = doctor('host', 'list', '--api-url', door.url)
        assert_one_line(done, 'certificate verify failed.*OS_CACERT')
        bare(
            *('fault', 'report', 'compute1', '--monitor-url', door.url),
            DOCTOR_MONITOR_TOKEN='t',
            OS_CACERT=cacert,
        )
        assert door.at('/v1/events')


@pytest.mark.parametrize(
    ('line', 'words'),
    [
        ('host list --os-cloud nimbus', "no cloud 'nimbus'.*one of admin"),
        ('host list --os-cloud tenant-a', 'does not allow.*log in as'),
        ('host show compute9', 'doctor host list'),
        ('host show ../faults', 'doctor host list'),
        ('host power-on compute1', 'no fault that fenced.*doctor fault list'),
        ('host list -c nmae', "no column 'nmae'; choose from name"),
        ('fault list --host comptue1', "'comptue1'.*doctor host list"),
        ('report list --host comptue1', 'doctor host list'),
        ('profile --host comptue1', 'doctor host list'),
        ('fault report compute9', 'not acted on.*doctor host list'),
        (
            'fault show compute4',
            'no host or domain with a fault.*doctor fault list',
        ),
        (f'fault show {ID}', 'there is no fault.*doctor fault list'),
        ('fault list --state bad', "--state: .*'fenced'.*fault list --help"),
        ('delivery list --alarm nine', 'openstack alarm list'),
        (f'delivery list --fault {ID}', 'no fault.*doctor fault list'),
        ('domain show nine', 'doctor domain list'),
        ('maintenance list --session nine', 'not been told'),
        ('host set compute1 --no-domain --generation 99', 'host domains'),
        ('maintenance show nine', 'doctor maintenance list'),
        ('silence add --host c9 --for 1h --reason x', '--host.*host list'),
        ('silence add --type x --until 2020-01-01 --reason x', '--until: '),
    ],
)
def test_a_refusal(doctor, line, words):
    assert_one_line(doctor(*shlex.split(line)), words)


@pytest.mark.parametrize(
    ('line', 'words'),
    [
        ('hosts list', 'did you mean `host list`'),
        ('host lsit', 'did you mean `host list`'),
        ('xyzzy --help', 'no command.*doctor --help'),
        ('fault', 'needs one of clear, confirm'),
        ('alarm create', '`openstack alarm`'),
        ('-f json host list', 'cannot come before'),
        ('fault list --hots x', 'did you mean `--host`'),
        ('fault list --os-clod x', 'did you mean `--os-cloud`'),
        ('fault list compute1', 'one word too many.*fault list --help'),
        ('fault list --limit 0', '--limit: must be a whole number'),
        ('fault list -f xml', "'json'"),
        ('fault list --api-url 127.0.0.1:1', 'must start with http'),
        ('fault list --os-cloud', 'expected one argument.*doctor --help'),
        ('host list --log-file /', '--log-file: Is a directory'),
        ('host show', 'required.*host show --help'),
        ('silence add --for 20 --reason x', 'with its unit'),
        ('profile --report-to file:///etc/hosts', 'must start with http'),
        ('maintenance create compute1 --timeout 1h', 'goes with --wait'),
        (f'maintenance done {ID} ""', 'HOST is empty'),
        (f'maintenance reply {ID} --window " "', '--window is empty'),
        ('oneview migrate ""', 'NODE is empty'),
        ('host enrol compute1 --serial ""', '--serial is empty'),
        ('host show ""', 'HOST is empty'),
        ('--os-cloud "" actions pause', '--os-cloud is empty'),
        ('fault list --host ""', '--host is empty'),
        ('delivery list --alarm ""', '--alarm is empty'),
        ('complete --shell fish', "'bash'"),
    ],
)
def test_a_wrong_command_line(bare, line, words):
    assert_one_line(bare(*shlex.split(line)), words, status=2)


def test_a_reason_may_be_empty(doctor):
    assert doctor('actions', 'resume', '--reason', '').returncode == 0


def test_an_empty_list_of_deliveries_says_whose_it_is(doctor, box):
    fan = 'fault', 'report', 'compute3', '--type', 'compute.host.degraded.fan'
    doctor(*fan)
    (fault,) = wait_until(
        lambda: box.json('fault', 'list', '--host', 'compute3')
    )
    listing = 'delivery', 'list', '-fvalue', '--fault'

    own = doctor(*listing, fault['id'])
    every = doctor(*listing, fault['id'], '--all-projects')

    assert (own.returncode, own.stdout) == (0, '')
    assert '--all-projects' in own.stderr
    assert (every.returncode, every.stderr) == (0, '')
    for id in fault['id'], str(ID):  # a tenant cannot tell which exists
        done = doctor(*listing, id, OS_CLOUD='tenant-a')
        assert (done.returncode, done.stdout, done.stderr) == (0, '', '')


def test_an_object_without_blocks_is_told_from_an_unknown_one(doctor):
    for verb in 'add', 'complete':
        doctor('block', verb, 'vol1', 'zoning', '--type', 'volume')

    known, unknown = (doctor('block', 'list', id) for id in ('vol1', 'vol2'))

    assert (known.returncode, known.stderr) == (0, '')
    assert unknown.returncode == 0 and "no object 'vol2'" in unknown.stderr


def test_debug_shows_the_traceback(doctor):
    assert 'Traceback' in doctor('host', 'show', 'nine', '--debug').stderr
