"""BMCs are enrolled, and a bad one is found before it is needed."""

import pytest

from tests.support.simulated_bmcs import (
    bmc_status,
    commands_to,
    start_with_bmcs,
)
from tests.support.waiting import wait_until


def wait_for_problem(world, host, words):
    wait_until(lambda: words in (bmc_status(world, host).problem or ''), words)
    return bmc_status(world, host)


def test_the_first_serial_number_is_kept_over_a_restart(idle):
    world = start_with_bmcs(idle, 'compute1', 'compute2')
    assert bmc_status(world, 'compute1').enrolled_serial == 'SN-COMPUTE1'
    assert bmc_status(world, 'compute3') is None

    world.sim.bmcs['compute1'].serial = 'SN-OTHER'
    world.doctor.restart('inspector')

    wait_for_problem(world, 'compute1', 'SN-OTHER, but SN-COMPUTE1 is enrol')
    assert commands_to(world, 'compute1') == []
