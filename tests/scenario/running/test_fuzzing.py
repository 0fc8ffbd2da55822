"""schemathesis, seeded, on both OpenAPI documents: no answer may be a 5xx.

`DOCTOR_TEST_EXAMPLES=25` tries more on each route, and on every database.
"""

import os
import socket
import subprocess

import pytest

from tests.support import recovery, servers
from tests.support.deployment import BIN
from tests.support.maintenance import Run

EXAMPLES = os.environ.get('DOCTOR_TEST_EXAMPLES')
# PostgreSQL refuses the most: NUL, and numbers that are too large.
DATABASES = servers.DATABASES if EXAMPLES else ['postgresql']


@pytest.fixture(autouse=True)
def no_name_resolves(monkeypatch):
    """A made-up URL must lead nowhere."""
    resolve = socket.getaddrinfo

    def only_loopback(host, *arguments, **options):
        # waitress looks up the wildcard, though it is given a socket.
        if host not in ('127.0.0.1', '0.0.0.0', None):
            raise socket.gaierror(socket.EAI_NONAME, 'unknown name')
        return resolve(host, *arguments, **options)

    monkeypatch.setattr(socket, 'getaddrinfo', only_loopback)


def known_ids(world):
    """By parameter, so that requests get past the 404."""
    alarm = world.subscribe('admin')['alarm_id']
    world.subscribe('tenant-a')
    domain = world.operator.create_domain('rack', hosts=['compute2'])
    recovery.crash(world, 'compute1')
    fault = world.wait_until_marked('compute1')
    return {
        'alarm_id': alarm,
        'delivery_id': fault['deliveries'][0]['id'],
        'domain': domain['id'],
        'fault_id': fault['id'],
        'host': 'compute1',
        'port_id': world.cloud.servers('compute2')[0].port.id,
        'session_id': Run(world, 'compute3').id,
    }


def fuzz(folder, door, token, ids):
    config = ''.join(
        f'dictionaries.{name}.values = ["{id}"]\n'
        f'parameters."path.{name}" = '
        f'{{dictionary = "{name}", probability = 0.7}}\n'
        for name, id in ids.items()
    )
    (folder / 'schemathesis.toml').write_text(config)
    done = subprocess.run(
        [
            *(BIN / 'schemathesis', 'run', f'{door}/openapi.json'),
            f'--header=X-Auth-Token: {token}',
            '--checks=not_a_server_error',
            f'--phases={"coverage," * bool(EXAMPLES)}fuzzing',
            f'--max-examples={EXAMPLES or 4}',
            '--seed=1',
            '--generation-database=none',
            '--suppress-health-check=all',
            '--max-redirects=0',
            '--no-shrink',
        ],
        cwd=folder,
        capture_output=True,
        text=True,
    )
    print(done.stdout, done.stderr)
    assert done.returncode == 0


@pytest.mark.timeout(3600 if EXAMPLES else 300)
@pytest.mark.parametrize('database', DATABASES)
def test_no_request_breaks_a_door(make_world, database, tmp_path):
    world = recovery.start_fencing(make_world(database))
    doctor, ids = world.doctor, known_ids(world)
    doctor.stop('notifier')  # so that no webhook is sent

    fuzz(tmp_path, doctor.monitor, world.token, {})
    fuzz(tmp_path, doctor.api, world.login('admin').get_token(), ids)
