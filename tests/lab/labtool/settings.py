"""Paths, ports and names that the other modules share."""

import os
import sys
import time
from pathlib import Path

SOURCE = Path(__file__).resolve().parent.parent
CHECKOUT = SOURCE.parent.parent
HOME = Path(
    os.environ.get('LAB_HOME')
    or Path(os.environ.get('TMPDIR') or '/tmp', 'doctor-lab')
).resolve()
ETC, DATA, LOG, RUN, VENV = (
    HOME / d for d in ('etc', 'data', 'log', 'run', 'venv')
)
BIN = VENV / 'bin'

PORTS = {
    'aodh': 21042,
    'memcached': 21211,
    'glance': 21292,
    'mariadb': 21306,
    'epmd': 21369,
    'ironic': 21385,
    'keystone': 21500,
    'rabbitmq': 21672,
    'erlang': 21673,
    'neutron': 21696,
    'nova': 21774,
    'placement': 21778,
    'webhook': 21900,
}
PASSWORD = 'lab'
REGION = 'RegionOne'
TRANSPORT_URL = f'rabbit://lab:{PASSWORD}@127.0.0.1:{PORTS["rabbitmq"]}/'

# service name -> (catalog type, URL)
CATALOG = {
    name: (kind, f'http://127.0.0.1:{PORTS[name]}{path}')
    for name, kind, path in [
        ('keystone', 'identity', '/v3'),
        ('placement', 'placement', ''),
        ('glance', 'image', ''),
        ('nova', 'compute', '/v2.1'),
        ('neutron', 'network', ''),
        ('aodh', 'alarming', ''),
        ('ironic', 'baremetal', ''),
    ]
}
HOSTS = ('compute1', 'compute2', 'compute3')
TENANTS = {'tenant-a': 'user-a', 'tenant-b': 'user-b'}  # project -> its member
IMAGE, FLAVOR = 'lab-image', 'lab.tiny'


class LabError(Exception):
    """A failure to report without a traceback."""


def say(text):
    print(f'lab: {text}', file=sys.stderr, flush=True)


def wait_for(check, what, timeout=180, interval=0.25):
    """Call check() until it returns something true, and return that."""
    deadline = time.monotonic() + timeout
    while not (result := check()):
        if time.monotonic() > deadline:
            raise LabError(f'gave up after {timeout} s waiting for {what}')
        time.sleep(interval)
    return result
