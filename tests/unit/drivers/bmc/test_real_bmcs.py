"""The drivers against sushy-tools' emulator and ipmi_sim."""

import logging
import threading
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from doctor.drivers.bmc import BmcError, Power
from tests.support.bmcs import PASSWORD, IpmiSim, SushyEmulator
from tests.support.waiting import wait_until

pytestmark = pytest.mark.xdist_group('real BMCs')


@pytest.fixture(scope='module')
def redfish(tmp_path_factory):
    with SushyEmulator(tmp_path_factory.mktemp('redfish')) as bmc:
        yield bmc


@pytest.fixture(scope='module')
def ipmi(tmp_path_factory):
    with IpmiSim(tmp_path_factory.mktemp('ipmi')) as bmc:
        yield bmc


@pytest.fixture(params=['redfish', 'ipmi'])
def bmc(request):
    bmc = request.getfixturevalue(request.param)
    yield bmc
    switch(bmc.driver(), Power.ON)


def switch(driver, power):
    (driver.power_on if power is Power.ON else driver.power_off)()
    wait_until(lambda: driver.read().power is power, f'it to read {power}')


def test_the_power_is_switched_and_a_repeat_is_harmless(bmc, caplog):
    caplog.set_level(logging.DEBUG)
    driver, earlier = bmc.driver(), len(bmc.switches)
    assert driver.read() == (Power.ON, bmc.serial)

    for power in (Power.OFF, Power.OFF, Power.ON):
        switch(driver, power)
        assert driver.read() == (power, bmc.serial)

    assert bmc.switches[earlier:] == [False, True]
    assert PASSWORD not in caplog.text
    assert driver.settings.basic_token not in caplog.text


def test_a_silent_bmc_is_not_off_even_if_it_last_was(bmc):
    switch(bmc.driver(), Power.OFF)
    hasty = bmc.driver(timeout=0.1)

    with bmc.silent():
        for call in (hasty.read, hasty.power_off):
            with pytest.raises(BmcError, match=r'no answer within 0\.1 s'):
                call()


def test_a_wrong_login_is_named_and_switches_nothing(bmc):
    for login in ({'password': 'hunter3'}, {'username': 'nobody'}):
        with pytest.raises(BmcError, match='check username and password'):
            bmc.driver(**login).power_off()

    assert bmc.driver().read().power is Power.ON


def test_a_certificate_is_checked_unless_that_is_waived(redfish):
    with pytest.raises(BmcError, match=r'not trusted.*set ca_file'):
        redfish.driver(ca_file=None).read()

    assert redfish.driver(ca_file=None, insecure=True).read().power is Power.ON


def test_a_system_is_named_by_its_id_name_or_path(redfish):
    path = f'/redfish/v1/Systems/{redfish.uuid}'
    for where in (
        {'system': redfish.uuid},
        {'system': 'host'},
        {'system': path[1:] + '/'},
        {'address': f'HTTPS://127.0.0.1:{redfish.port}{path}/'},
        {'address': f'https://127.0.0.1:{redfish.port}/redfish/v1/'},
    ):
        assert redfish.driver(**where).read().serial == redfish.serial
    with pytest.raises(BmcError, match='check address and system'):
        redfish.driver(system='another').read()


def test_a_wrong_cipher_suite_is_named(ipmi):
    with pytest.raises(BmcError, match='set cipher_suite'):
        ipmi.driver(cipher_suite=17).read()


def test_the_password_is_not_among_ipmitools_arguments(ipmi):
    def arguments():
        for child in psutil.Process().children():
            line = ' '.join(child.as_dict(['cmdline'])['cmdline'] or ())
            if 'ipmitool' in line:
                return line

    with ThreadPoolExecutor() as pool, ipmi.silent():
        pool.submit(ipmi.driver().read)
        line = wait_until(arguments, 'ipmitool to run')

    assert f'-p {ipmi.port}' in line
    assert PASSWORD not in line


def test_without_an_inventory_the_guid_stands_for_the_serial_number(tmp_path):
    with IpmiSim(tmp_path, inventory=False) as bmc:
        assert bmc.driver().read().serial == bmc.uuid.upper()


def test_a_bmc_that_cannot_sense_the_power_is_not_off(tmp_path):
    with IpmiSim(tmp_path) as bmc:
        (bmc.folder / 'chassis.sh').write_text('exit 1')
        with pytest.raises(BmcError, match='Power Status failed'):
            bmc.driver().read()


def test_an_accepted_command_is_not_yet_off(tmp_path):
    gone = threading.Event()
    with IpmiSim(tmp_path, on_power=lambda on: gone.wait(60)) as bmc:
        bmc.driver().power_off()
        assert bmc.driver().read().power is Power.ON

        gone.set()
        wait_until(lambda: bmc.driver().read().power is Power.OFF)
