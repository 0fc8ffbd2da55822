"""A driver from another package is held to what the built-in ones do."""

import threading
import traceback

import pytest

from doctor.drivers.bmc import (
    Address,
    Bmc,
    BmcError,
    Power,
    SettingError,
    Settings,
    loading,
)

PASSWORD = 'hunter2'
ENTRY_POINTS = f"""[doctor.bmc]
Acme = {__name__}:Acme
missing = acme_that_is_missing:Acme
odd = builtins:repr
"""


class Acme(Bmc):
    answer = None

    def read(self):
        return self.answer()

    power_off = power_on = read


@pytest.fixture
def load(tmp_path, monkeypatch):
    (package := tmp_path / 'acme-1.dist-info').mkdir()
    (package / 'METADATA').write_text('Name: acme\nVersion: 1\n')
    (package / 'entry_points.txt').write_text(ENTRY_POINTS)
    monkeypatch.syspath_prepend(tmp_path)

    def load(answer=None, driver='acme', timeout=30):
        monkeypatch.setattr(Acme, 'answer', answer)
        address = Address('127.0.0.1')
        return loading.load(Settings(driver, address, 'me', PASSWORD, timeout))

    return load


@pytest.mark.parametrize('power', [None, False, 0, '', 'standby'])
def test_a_vague_reading_is_not_off(load, power):
    assert load(lambda _: (power, ' sn 1')).read() == (Power.UNKNOWN, 'SN 1')
    assert load(lambda _: ('off', 'N/A')).read() == (Power.OFF, None)


def test_any_failure_becomes_an_error_without_the_password(load):
    def fail(driver):
        raise RuntimeError(f'cannot run\nacme -p {driver.settings.password}')

    with pytest.raises(BmcError) as failure:
        load(fail).power_off()

    assert str(failure.value) == 'RuntimeError: cannot run acme -p ***'
    assert PASSWORD not in ''.join(traceback.format_exception(failure.value))


def test_a_driver_that_hangs_is_given_up_on(load):
    released = threading.Event()
    bmc = load(lambda _: released.wait(60) and ('off', None), timeout=0.01)

    with pytest.raises(BmcError, match='no answer within'):
        bmc.read()
    released.set()


@pytest.mark.parametrize(
    ('driver', 'words'),
    [
        ('missing', 'cannot be loaded: ModuleNotFoundError'),
        ('odd', 'it is not a Bmc'),
        ('ilo', 'one of acme, ipmi, missing, odd, redfish'),
    ],
)
def test_a_driver_that_is_none_is_named(load, driver, words):
    with pytest.raises(SettingError, match=words):
        load(driver=driver)
