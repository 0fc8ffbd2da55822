"""From a BMC's first reading of "off" to the first evacuate call."""

import itertools
import time

from benchmarks.figures import Figure
from benchmarks.stage import QUICK_RETURN, staged
from tests.support.recovery import both_say, start_evacuating
from tests.support.waiting import wait_until

DELAYS = {'Nova answers at once': 0, 'Nova takes 100 ms for each call': 0.1}


def evacuation(run):
    """From a BMC's "off" to the first evacuation of a host's ten servers."""
    with staged(run, 2, 5, heartbeat_interval=0.1) as world:
        world.doctor.configure(**QUICK_RETURN)
        for id in world.ids('compute2'):
            world.cloud.move(id, 'compute1')
        start_evacuating(world)
        hosts, figures = itertools.cycle(['compute1', 'compute2']), []
        for name, delay in DELAYS.items():
            world.sim.nova_delay = delay
            times = [one_fault(world, next(hosts)) for _ in range(run.rounds)]
            figures.append(Figure(name, times))
    return figures


def one_fault(world, host):
    """Milliseconds from the reading to the first evacuate call."""
    calls = []

    def note_evacuations(method, path, body, proceed):
        if 'evacuate' in (body or ()):
            calls.append(time.monotonic())
        return proceed()

    world.sim.intercept_nova(note_evacuations)
    world.cloud.hang(host)
    world.wait_for_next_second()
    both_say(world, host)
    wait_until(lambda: calls, 'an evacuation')
    elapsed = calls[0] - world.sim.bmcs[host].first_off_at

    wait_until(lambda: not world.ids(host), 'an empty host', timeout=600)
    world.wait_until_marked(host)
    world.operator.power_on(host)
    both_say(world, host, 'up')
    world.wait_for_fault(host, 'cleared')
    return 1000 * elapsed
