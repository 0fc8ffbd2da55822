"""The simulated BMCs, as the Redfish driver meets them."""

import pytest

from doctor.drivers.bmc import Address, BmcError, Power, Settings
from doctor.drivers.bmc.loading import load
from doctor.simulator import Simulator
from doctor.simulator.api.redfish import PASSWORD, USERNAME
from tests.support.waiting import wait_until


@pytest.fixture
def sim():
    with Simulator(hosts=2, servers_per_host=0) as simulator:
        yield simulator


def driver(sim, password=PASSWORD, timeout=30):
    address = Address.parse(sim.url)
    return load(
        Settings('redfish', address, USERNAME, password, timeout, 'compute1')
    )


def powered(sim):
    return [service.powered for service in sim.cloud.services()]


def test_a_bmc_switches_its_own_host_and_records_the_commands(sim):
    bmc = driver(sim)
    assert bmc.read() == (Power.ON, 'SN-COMPUTE1')

    bmc.power_off()
    assert (bmc.read().power, powered(sim)) == (Power.OFF, [False, True])

    bmc.power_on()
    assert (bmc.read().power, powered(sim)) == (Power.ON, [True, True])
    assert [c.kind for c in sim.bmcs['compute1'].commands] == [
        'ForceOff',
        'On',
    ]


def test_a_slow_bmc_goes_off_in_the_end(sim):
    bmc, sim.bmcs['compute1'].delay = driver(sim), 0.1
    bmc.power_off()
    wait_until(lambda: bmc.read().power is Power.OFF, 'the power to go')

    knobs = sim.bmcs['compute1']
    assert knobs.first_off_at >= knobs.commands[0].at + 0.1


def test_trouble_leaves_the_host_on(sim):
    bmc, knobs = driver(sim), sim.bmcs['compute1']
    with pytest.raises(BmcError, match='check username and password'):
        driver(sim, password='wrong').power_off()

    knobs.ignoring = True
    bmc.power_off()

    knobs.ignoring, knobs.refusing = False, True
    with pytest.raises(BmcError, match=r'HTTP 500 \(The BMC cannot'):
        bmc.power_off()

    knobs.refusing, knobs.silent = False, True
    with pytest.raises(BmcError, match='no answer within'):
        driver(sim, timeout=0.05).power_off()

    assert powered(sim) == [True, True]
    assert len(knobs.commands) == 2
