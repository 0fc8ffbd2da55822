"""Other monitors: their samples, their recipes and their programs."""

import contextlib
import json
import os
import shutil
import socket
import subprocess
from pathlib import Path

import pytest

from doctor.simulator.records import DOMAIN
from tests.support.waiting import wait_until

SAMPLES = Path(__file__).parents[1] / 'samples/monitors'
RECIPES = Path(__file__).parents[2] / 'etc/monitors'
DOOR = 'http://controller:12345'  # as the recipes have it
CRASHED_SERVER = '5b1f0c52-7d3e-4a86-9c11-0e6a2f4d8b01'


def sample_for(world, name):
    """A sample, with the simulator's domain and one of its servers."""
    text = (SAMPLES / f'{name}.json').read_text()
    text = text.replace('example.org', DOMAIN)
    return json.loads(text.replace(CRASHED_SERVER, world.ids('compute1')[0]))


def recipe(name, own_values):
    """A shipped file, filled in as an operator would."""
    text = (RECIPES / name).read_text()
    for placeholder, value in own_values.items():
        assert placeholder in text, f'{name} lacks {placeholder}'
        text = text.replace(placeholder, str(value))
    return text


def program(name, package):
    if path := shutil.which(name) or shutil.which(name, path='/usr/sbin'):
        return path
    give_up = (
        pytest.fail if os.environ.get('DOCTOR_TEST_NO_SKIPS') else pytest.skip
    )
    give_up(f'install {package} to run this test')


@contextlib.contextmanager
def running(*command):
    with subprocess.Popen(command) as process:
        try:
            yield process
        finally:
            process.kill()


def wait_for_port(port):
    def listens():
        with socket.socket() as probe:
            return probe.connect_ex(('127.0.0.1', port)) == 0

    wait_until(listens, f'a listener on {port}')


def open_fault(world, type):
    def found():
        faults = world.operator.faults()
        return [f for f in faults if f['type'] == type and not f['closed_at']]

    (fault,) = wait_until(found, f'a fault of the type {type}')
    return fault


def wait_until_closed(world, fault):
    wait_until(
        lambda: world.operator.fault(fault['id'])['closed_at'],
        f'the end of {fault["subject"]}',
    )


def nginx(site, folder):
    """Runs the site, with all its files in `folder`."""
    scratch = ('client_body', 'proxy', 'fastcgi', 'uwsgi', 'scgi')
    paths = ''.join(f'{kind}_temp_path {folder}/{kind};' for kind in scratch)
    (config := folder / 'nginx.conf').write_text(
        f'daemon off; master_process off; pid {folder}/pid; events {{}}\n'
        f'http {{ access_log off; {paths}\n{site} }}'
    )
    return running(
        program('nginx', 'nginx-light'), '-e', 'stderr', '-c', config
    )
