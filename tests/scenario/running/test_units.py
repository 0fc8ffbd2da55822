"""The systemd units, as systemd's own tools read them."""

import subprocess
from pathlib import Path

import pytest

from doctor.cmd.assembly import SERVICES
from tests.support import senders
from tests.support.deployment import BIN

SHIPPED = Path(__file__).parents[3] / 'etc/systemd'
UNITS = sorted(f'doctor-{service}.service' for service in SERVICES)


@pytest.fixture
def root(tmp_path):
    """The units as installed, for the programs of this environment."""
    (folder := tmp_path / 'etc/systemd/system').mkdir(parents=True)
    for unit in SHIPPED.iterdir():
        text = unit.read_text().replace('/opt/doctor/bin', str(BIN))
        (folder / unit.name).write_text(text)
    return tmp_path


def run(program, *arguments):
    done = subprocess.run(
        [senders.program(program, 'systemd'), *arguments],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    assert done.returncode == 0, done.stdout
    return done.stdout


def values(unit, key):
    pairs = (
        s.partition('=') for s in (SHIPPED / unit).read_text().split('\n')
    )
    return ' '.join(value for k, _, value in pairs if k == key).split()


def test_they_pass_verification(root):
    units = sorted(root.glob('etc/systemd/system/*'))

    said = run('systemd-analyze', 'verify', *units)

    assert [unit.name for unit in units] == [*UNITS, 'doctor.target']
    # A misspelt setting is only a warning. Others are the machine's own.
    assert not [line for line in said.splitlines() if 'doctor' in line]


def test_they_are_hardened(root):
    units = root.glob('etc/systemd/system/*.service')

    # Exposure is scored up to 100, and a plain unit has 96.
    run(
        'systemd-analyze',
        *('security', '--offline=true', '--threshold=25', *units),
    )


@pytest.mark.parametrize('unit', UNITS)
def test_each_runs_its_own_service_under_the_watchdog(unit):
    assert Path(values(unit, 'ExecStart')[0]).name == Path(unit).stem
    assert values(unit, 'Type') == ['notify']
    assert values(unit, 'User') == ['doctor']
    assert values(unit, 'Restart') == ['always']
    assert int(*values(unit, 'WatchdogSec')) > 0
    assert values(unit, 'PartOf') == ['doctor.target']
    assert unit in values('doctor.target', 'After')


def test_the_target_has_only_the_services_that_are_enabled(root):
    run('systemctl', f'--root={root}', 'enable', 'doctor-monitor')

    links = root.glob('etc/systemd/system/*.wants/*')
    assert {(link.parent.name, link.name) for link in links} == {
        ('multi-user.target.wants', 'doctor.target'),
        ('doctor.target.wants', 'doctor-monitor.service'),
    }
