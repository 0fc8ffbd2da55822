"""What a service tells systemd."""

import os
import signal
import subprocess
import sys
from pathlib import Path

from tests.support.notify_socket import NotifySocket
from tests.support.valve import Valve
from tests.support.waiting import wait_until

PING = 'WATCHDOG=1'


def launch(doctor, systemd, jam):
    with (doctor.folder / 'inspector.log').open('w') as log:
        doctor.running['inspector'] = subprocess.Popen(
            [
                sys.executable,
                Path(__file__).with_name('jammable_inspector.py'),
                f'--config-file={doctor.config_file("inspector")}',
            ],
            env=os.environ
            | {
                'NOTIFY_SOCKET': systemd.address,
                'WATCHDOG_USEC': '200000',
                'JAM': str(jam),
            },
            stderr=log,
        )
    return doctor.running['inspector']


def test_a_stall_ends_a_service_that_was_never_ready(make_cluster, tmp_path):
    world = make_cluster()
    doctor, jam = world.doctor, tmp_path / 'jam'
    closed = world.enter_context(Valve(doctor.transport_url))
    systemd = world.enter_context(NotifySocket(str(tmp_path / 'notify')))
    doctor.configure(
        DEFAULT={'stall_timeout': 1.5},
        neutron={'notification_transport_url': closed.url},
    )
    jam.touch()

    assert launch(doctor, systemd, jam).wait(90) == 1

    assert 'doctor-inspector: stalled: ' in doctor.log('inspector')
    assert 'READY=1' not in systemd.heard


def test_a_life_under_systemd(make_cluster, tmp_path):
    world = make_cluster('postgresql')
    doctor, jam = world.doctor, tmp_path / 'jam'
    database = Valve(doctor.settings['database']['connection'])
    broker = Valve(doctor.transport_url)
    systemd = NotifySocket(str(tmp_path / 'notify'))
    for each in database, broker, systemd:
        world.enter_context(each)
    doctor.configure(
        DEFAULT={'stall_timeout': 1.5},
        database={'connection': database.url, 'timeout': 2},
        neutron={'notification_transport_url': broker.url},
        inspector={'snapshot_interval': 1},
    )
    process = launch(doctor, systemd, jam)

    def wait_for_log(text):
        wait_until(lambda: text in doctor.log('inspector'), text)

    def status_with(text, after):
        def found():
            later = list(enumerate(systemd.heard))[after:]
            return [(i, line) for i, line in later if text in line]

        return wait_until(found, f'a status with {text}')[0]

    # It is ready only with its database, its map and every queue.
    systemd.wait_for('STATUS=Waiting for the database')
    process.send_signal(signal.SIGHUP)  # too early, but harmless
    nova = world.hold_nova(lambda _, path: 'servers' in path)
    database.open()
    nova.wait_for()
    assert systemd.heard[-1] == 'STATUS=Starting'
    nova.release()
    systemd.wait_for('STATUS=Working, but not yet listening on exchange neutr')
    assert 'The map holds 12 servers' in doctor.log('inspector')
    assert 'READY=1' not in systemd.heard
    broker.open()
    at = systemd.wait_for(PING, after=systemd.wait_for('READY=1'))

    # A loop that sticks starves the watchdog. One that waits longer does not.
    nova = world.hold_nova(lambda _, path: 'servers' in path)
    nova.wait_for()
    jam.touch()
    at, status = status_with('sticking', at)
    assert 'snapshot' not in status
    wait_for_log('in stick\n')
    doctor.configure(DEFAULT={'debug': True})
    doctor.config_file('inspector')
    process.send_signal(signal.SIGHUP)
    nova.release()
    wait_for_log(' DEBUG ')
    assert PING not in systemd.heard[at:]
    jam.unlink()
    at = systemd.wait_for(PING, after=at)

    # A frozen PostgreSQL stops the loops, but a restart would not help.
    database.freeze()
    at = systemd.wait_for('STATUS=Waiting for the database', after=at)
    assert systemd.wait_for(PING, after=at) == at + 1
    database.thaw()
    systemd.wait_for('STATUS=Working', after=at)

    doctor.stop('inspector')
    systemd.wait_for('STOPPING=1')
    assert systemd.heard.count('READY=1') == 1
