"""The doors: their health, behind TLS, and under another WSGI server."""

import contextlib
import os
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
import requests
import trustme

from doctor.cmd.hosted import FILES_VARIABLE
from doctor.core.http import inputs
from doctor.core.loop import Loop
from tests.support import senders
from tests.support.deployment import BIN, Threads
from tests.support.servers import free_port
from tests.support.valve import Valve
from tests.support.waiting import wait_until
from tests.support.world import event


def test_health_is_red_while_a_loop_is_stalled(idle):
    idle.doctor.configure(DEFAULT={'stall_timeout': 1})
    idle.doctor.start('api', 'monitor')
    doors = idle.doctor.api, idle.doctor.monitor
    freed = threading.Event()
    loop = Loop('sticking', lambda: freed.wait() and None, interval=3600)
    idle.callback(loop.stop)
    idle.callback(freed.set)

    def health(door):
        return requests.get(f'{door}/healthcheck')

    loop.start()
    wait_until(lambda: 'sticking' in health(doors[0]).text, 'a stall')
    assert [health(door).status_code for door in doors] == [503, 503]

    freed.set()
    wait_until(lambda: all(health(door).ok for door in doors), 'health')


def test_a_request_that_sticks_is_a_stall(idle, monkeypatch):
    idle.doctor.configure(DEFAULT={'stall_timeout': 1})
    idle.doctor.start('monitor')
    freed = threading.Event()
    monkeypatch.setattr(inputs, 'read_json', lambda *_: freed.wait() and [])
    health = f'{idle.doctor.monitor}/healthcheck'

    with ThreadPoolExecutor(1) as pool:
        pool.submit(idle.post, event('compute1'))
        try:
            wait_until(lambda: 'a request' in requests.get(health).text)
        finally:
            freed.set()


def test_behind_the_shipped_tls_proxy(idle, tmp_path):
    trust = {'trusted_proxy': '127.0.0.1'}
    idle.doctor.configure(api=trust, monitor=trust)
    idle.doctor.start('api', 'monitor')
    authority, api, monitor = trustme.CA(), free_port(), free_port()
    authority.cert_pem.write_to_path(ca := tmp_path / 'ca.pem')
    pem = authority.issue_cert('127.0.0.1').private_key_and_cert_chain_pem
    pem.write_to_path(own := tmp_path / 'own.pem')
    site = senders.recipe(
        '../nginx/doctor.conf',
        {
            'controller:12340': f'127.0.0.1:{api}',
            'controller:12345': f'127.0.0.1:{monitor}',
            'http://127.0.0.1:12340': idle.doctor.api,
            'http://127.0.0.1:12345': idle.doctor.monitor,
            '/etc/doctor/tls/chain.pem': own,
            '/etc/doctor/tls/key.pem': own,
        },
    )

    with senders.nginx(site, tmp_path):
        senders.wait_for_port(api)
        senders.wait_for_port(monitor)
        versions = requests.get(f'https://127.0.0.1:{api}/', verify=ca)
        report = requests.post(
            f'https://127.0.0.1:{monitor}/v1/events',
            json=event('compute1'),
            auth=('watch', idle.token),
            verify=ca,
        )

    assert f'"https://127.0.0.1:{api}/v2"' in versions.text
    assert report.status_code == 200


@pytest.mark.parametrize('proxy', [{}, {'trusted_proxy': '127.0.0.2'}])
def test_nobody_else_is_believed_to_be_a_proxy(idle, proxy):
    idle.doctor.configure(api=proxy)
    idle.doctor.start('api')

    headers = {'X-Forwarded-Proto': 'https'}
    versions = requests.get(idle.doctor.api, headers=headers)

    assert f'"{idle.doctor.api}/v2"' in versions.text


@contextlib.contextmanager
def gunicorn(doctor, service, *arguments):
    port = doctor.settings[service]['bind_port']
    with subprocess.Popen(
        [
            *(BIN / 'gunicorn', f'--bind=127.0.0.1:{port}', '--threads=4'),
            *(*arguments, f'doctor.wsgi.{service}:application'),
        ],
        env=os.environ
        | {
            FILES_VARIABLE: str(doctor.config_file(service)),
            # For its control socket.
            'HOME': str(doctor.folder),
            'XDG_RUNTIME_DIR': str(doctor.folder),
        },
    ) as server:
        try:
            yield
        finally:
            server.terminate()
    assert server.returncode == 0


def test_both_doors_under_gunicorn(make_cluster):
    world = make_cluster(deployment=Threads)
    doctor = world.doctor
    doctor.start('notifier', 'inspector')
    database = Valve(doctor.settings['database']['connection'])
    world.enter_context(database)
    doctor.configure(database={'connection': database.url})

    with (
        gunicorn(doctor, 'api'),
        gunicorn(doctor, 'monitor', '--preload', '--workers=2'),
    ):
        for door in 'api', 'monitor':
            senders.wait_for_port(doctor.settings[door]['bind_port'])
        too_early = world.post(event('compute1'))
        assert too_early.status_code == 503
        assert too_early.json()['errors'][0]['code'] == 'doctor.unavailable'

        database.open()
        world.subscribe('tenant-a')
        world.fail('compute1')

        states = {d['state'] for d in world.wait_for_deliveries('compute1')}
        assert states == {'delivered'}
