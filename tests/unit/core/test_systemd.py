import os
import uuid

import pytest

from doctor.core.systemd import Systemd
from tests.support.notify_socket import NotifySocket


@pytest.fixture
def started_with(monkeypatch):
    def start(**environment):
        for name, value in environment.items():
            monkeypatch.setenv(name, str(value))
        return Systemd()

    return start


def test_a_status_is_one_line_and_is_said_once(started_with):
    with NotifySocket(f'@doctor-{uuid.uuid4()}') as listener:
        systemd = started_with(NOTIFY_SOCKET=listener.address)
        systemd.status('refused\nREADY=1')
        systemd.status('refused\nREADY=1')
        systemd.stopping()
        listener.wait_for('STOPPING=1')

    assert listener.heard == ['STATUS=refused READY=1', 'STOPPING=1']


@pytest.mark.parametrize(
    ('period', 'pid', 'interval'),
    [
        (60_000_000, os.getpid(), 15),
        (60_000_000, os.getppid(), None),
        (0, os.getpid(), None),
        ('soon', os.getpid(), None),
    ],
    ids=['own', "another's", 'off', 'garbled'],
)
def test_the_watchdog(started_with, tmp_path, period, pid, interval):
    variables = {
        'NOTIFY_SOCKET': tmp_path / 'notify',
        'WATCHDOG_USEC': period,
        'WATCHDOG_PID': pid,
    }

    assert started_with(**variables).ping_interval == interval
    assert not variables.keys() & os.environ.keys()  # for commands to inherit


def test_a_socket_that_is_gone_costs_one_line(started_with, tmp_path, caplog):
    systemd = started_with(NOTIFY_SOCKET=tmp_path / 'gone')
    systemd.ready()
    systemd.ping()

    assert caplog.text.count('Cannot notify systemd') == 1
