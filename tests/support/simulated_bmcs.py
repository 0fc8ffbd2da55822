"""The simulator's BMCs, as Doctor's configuration names them."""

from doctor.inspector.bmcs import queries
from doctor.simulator.api import redfish
from tests.support.waiting import wait_until


def bmc_sections(sim, *hosts, **shared):
    """For `doctor.configure(**...)`. With no hosts, for all of them."""
    login = {'username': redfish.USERNAME, 'password': redfish.PASSWORD}
    return {'bmc': {**login, 'timeout': 5, **shared}} | {
        f'bmc:{host}': {'address': f'{sim.url}{redfish.SYSTEMS}/{host}'}
        for host in hosts or sim.bmcs
    }


def start_with_bmcs(world, *hosts, **shared):
    """Start an idle world. Trouble is made through `world.sim.bmcs[host]`."""
    world.doctor.configure(**bmc_sections(world.sim, *hosts, **shared))
    world.doctor.start()
    wait_until_enrolled(world, *hosts)
    return world


def commands_to(world, host):
    """'ForceOff' and 'On', as the host's BMC got them, heeded or not."""
    return [command.kind for command in world.sim.bmcs[host].commands]


def bmc_status(world, host):
    with world.doctor.db.read() as connection:
        return queries.status(connection, host)


def wait_until_enrolled(world, *hosts):
    """Until each has been read and has no problem; by default, all hosts."""

    def in_order(host):
        status = bmc_status(world, host)
        return status and not status.problem

    wait_until(
        lambda: all(map(in_order, hosts or world.sim.bmcs)), 'the enrolment'
    )
