import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from oslo_config import cfg

from doctor.drivers import session
from doctor.drivers.errors import NoAnswerError
from doctor.drivers.nova import Nova
from tests.contract.clouds import connect

ACCOUNT = """
auth_type = password
auth_url = http://127.0.0.1:1/v3
username = doctor
password = secret
"""


@pytest.fixture
def read(tmp_path):
    def read(text):
        path = tmp_path / 'doctor.conf'
        path.write_text(text)
        conf = cfg.ConfigOpts()
        session.register_options(conf)
        conf([], default_config_files=[str(path)], default_config_dirs=[])
        return conf

    return read


@pytest.mark.parametrize(
    ('line', 'timeout'), [('', 30), ('timeout = 2.5', 2.5)]
)
def test_a_session_opens_offline_and_has_a_timeout(read, line, timeout):
    conf = read(f'[service_credentials]{ACCOUNT}{line}')

    nova = Nova(session.open_session(conf), conf)
    assert nova.call_lifetime.total_seconds() == 2 * timeout


def test_the_account_can_be_borrowed_from_another_section(read):
    conf = read(
        f'[service_credentials]\nauth_section = shared\n[shared]{ACCOUNT}'
    )

    assert session.open_session(conf).auth.auth_url == 'http://127.0.0.1:1/v3'


@pytest.mark.parametrize(
    ('text', 'option'),
    [('', 'auth_type'), ('auth_type = password', 'auth_url')],
)
def test_a_missing_option_is_named(read, text, option):
    conf = read(f'[service_credentials]\n{text}')

    with pytest.raises(cfg.RequiredOptError) as error:
        session.open_session(conf)

    assert f'{option} in group [service_credentials]' in str(error.value)


@pytest.mark.parametrize(
    ('text', 'option'),
    [('auth_type = guess', 'auth_type'), (f'{ACCOUNT}timeout = 0', 'timeout')],
)
def test_a_bad_option_is_named(read, text, option):
    conf = read(f'[service_credentials]\n{text}')

    with pytest.raises(cfg.ConfigFileValueError, match=option):
        session.open_session(conf)


def test_a_region_that_is_not_in_the_catalog_is_named(simulator):
    credentials = simulator.credentials('doctor')
    nova = connect(Nova, credentials, nova={'region_name': 'Atlantis'})

    with pytest.raises(NoAnswerError, match='Atlantis'):
        nova.list_hosts()


def test_the_pool_holds_a_connection_for_every_thread(simulator, caplog):
    nova = connect(Nova, simulator.credentials('doctor'))
    all_in_flight = threading.Barrier(session.POOL_SIZE, timeout=30)

    def meet(method, path, body, proceed):
        all_in_flight.wait()
        return proceed()

    simulator.intercept_nova(meet)
    hosts = ['compute1'] * session.POOL_SIZE
    with ThreadPoolExecutor(session.POOL_SIZE) as pool:
        services = list(pool.map(nova.get_service, hosts))

    assert [service.host for service in services] == hosts
    assert 'pool is full' not in caplog.text
