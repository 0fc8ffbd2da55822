"""schemathesis, seeded, on both OpenAPI documents: no answer may be a 5xx.

`DOCTOR_TEST_EXAMPLES=100` tries more on each route, and on every database.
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
        if host != '127.0.0.1':
            raise socket.gaierror(socket.EAI_NONAME, 'unknown name')
        return resolve(host, *arguments, **options)

    monkeypatch.setattr(socket, 'getaddrinfo', only_loopback)


def known_ids(world):
    """By route and parameter, so that requests get past the 404."""
    alarm = world.subscribe('admin')['alarm_id']
    world.subscribe('tenant-a')
    domain = world.operator.create_domain('rack', hosts=['compute2'])
    recovery.crash(world, 'compute1')
    fault = world.wait_until_marked('compute1')
    return {
        '/v2/alarms/': alarm,
        '/v1/alarms/': alarm,
        '/v1/deliveries/': fault['deliveries'][0]['id'],
        '/v1/domains/': domain['id'],
        '/v1/faults/': fault['id'],
        '/v1/hosts/': 'compute1',
        '/v1/maintenance/': Run(world, 'compute3').id,
        '/v1/ports/': world.cloud.servers('compute2')[0].port.id,
    }


def fuzz(world, folder, door, token, ids):
    config = ''.join(
        f'[dictionaries.d{n}]\nvalues = ["{id}"]\n'
        f'[[operations]]\ninclude-path-regex = "^{prefix}"\n'
        + ''.join(
            f'parameters."path.{name}" = '
            f'{{dictionary = "d{n}", probability = 0.7}}\n'
            for name in ('id', 'alarm_id', 'host', 'session_id')
        )
        for n, (prefix, id) in enumerate(ids.items())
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

    fuzz(world, tmp_path, doctor.monitor, world.token, {})
    fuzz(world, tmp_path, doctor.api, world.login('admin').get_token(), ids)
