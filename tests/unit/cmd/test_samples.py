"""The sample files in etc/. `tox -e samples` brings them up to date."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

from doctor.cmd import options
from doctor.drivers.session import CREDENTIALS

ETC = Path(__file__).parents[3] / 'etc'
CONFIGURATION, POLICY = 'doctor.conf.sample', 'policy.yaml.sample'
STALE = 'run `tox -e samples`'


@pytest.fixture(scope='module')
def fresh(tmp_path_factory):
    folder = tmp_path_factory.mktemp('samples')
    command = [sys.executable, '-m', 'doctor.cmd.samples', folder]
    subprocess.run(command, check=True)
    return folder


def parts_of(folder):
    """Its text, by section and by the namespace that it is from."""
    text = (folder / CONFIGURATION).read_text()
    _, *sections = re.split(r'(?m)^#?\[([\w:]+)]$', text)
    parts = {}
    for section, body in zip(sections[::2], sections[1::2], strict=True):
        _, *found = re.split(r'#\n# From (\S+)\n#\n', body)
        for source, part in zip(found[::2], found[1::2], strict=True):
            parts[section, source] = part.strip()
    return parts


def test_the_configuration_is_current(fresh):
    def own(folder):
        # A library's new release must not fail this.
        return {
            (section, source): text
            for (section, source), text in parts_of(folder).items()
            if source == 'doctor' and section != CREDENTIALS
        }

    assert '#recovery_action = reboot' in own(fresh)['inspector', 'doctor']
    assert own(ETC) == own(fresh), STALE
    assert parts_of(ETC).keys() == parts_of(fresh).keys(), STALE


def test_the_policy_is_current(fresh):
    text = (fresh / POLICY).read_text()

    assert '#"doctor:faults:confirm": "role:admin"' in text
    assert (ETC / POLICY).read_text() == text, STALE


def test_a_librarys_option_shows_the_default_that_doctor_gives_it(fresh):
    conf = options.load([f'--config-file={ETC / CONFIGURATION}'])
    rabbit = conf.oslo_messaging_rabbit
    lines = {
        f'#transport_url = {conf.transport_url}',
        f'#heartbeat_timeout_threshold = {rabbit.heartbeat_timeout_threshold}',
        f'#rabbit_qos_prefetch_count = {rabbit.rabbit_qos_prefetch_count}',
        '#http_connect_timeout = '
        f'{conf.keystone_authtoken.http_connect_timeout}',
    }

    for folder in fresh, ETC:
        assert lines <= {*(folder / CONFIGURATION).read_text().splitlines()}


def test_a_copy_of_the_sample_declares_no_bmc_and_no_entity():
    conf = options.load([f'--config-file={ETC / CONFIGURATION}'])

    assert not [name for name in conf.list_all_sections() if ':' in name]
