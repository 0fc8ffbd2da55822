"""Time from a BMC's first reading of "off" to the first evacuate call.

The services are separate processes on the RabbitMQ and the database that the
tests use. The cloud and its BMCs are simulated. Run it on an idle machine.
"""

import argparse
import contextlib
import io
import statistics
import tempfile
import time
from pathlib import Path

from tests.support import servers
from tests.support.deployment import Processes
from tests.support.recovery import both_say, start_evacuating
from tests.support.waiting import wait_until
from tests.support.world import World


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


def measure(args, folder):
    with (
        servers.database(args.database, folder) as database_url,
        World(
            Processes(folder, database_url, servers.url_of('rabbitmq')),
            hosts=2,
            servers_per_host=args.servers // 2,
        ) as world,
    ):
        # The default interval, so that no step gains by polling.
        world.doctor.configure(
            inspector={'poll_interval': 2, 'quarantine_after': 0}
        )
        for id in world.ids('compute2'):
            world.cloud.move(id, 'compute1')
        start_evacuating(world)
        world.sim.nova_delay = args.nova_delay
        return [
            one_fault(world, f'compute{round % 2 + 1}')
            for round in range(args.rounds)
        ]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument('--servers', type=int, default=10)
    parser.add_argument('--rounds', type=int, default=10)
    parser.add_argument(
        '--nova-delay', type=float, default=0, metavar='SECONDS'
    )
    parser.add_argument(
        '--database', choices=['mysql', 'postgresql'], default='mysql'
    )
    args = parser.parse_args()
    with (
        tempfile.TemporaryDirectory() as folder,
        contextlib.redirect_stdout(io.StringIO()),  # the services' logs
    ):
        times = measure(args, Path(folder))
    median = statistics.median(times)
    print(f'ms: median {median:.0f}, maximum {max(times):.0f}')


if __name__ == '__main__':
    main()
