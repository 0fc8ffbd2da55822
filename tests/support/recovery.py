"""A world whose hosts have BMCs, and two monitors that cannot fence."""

from doctor.monitor.reports import Fences
from tests.support.simulated_bmcs import start_with_bmcs
from tests.support.waiting import wait_until
from tests.support.world import steps_of

HURRIED = {'fence_delay': 0, 'await_heartbeat': False, 'retry_interval': 0.2}


def start_fencing(world, *hosts, fencing=(), **sections):
    world.second = world.doctor.add_monitor('second', Fences.NEVER)
    world.doctor.configure(fencing=HURRIED | dict(fencing), **sections)
    return start_with_bmcs(world, *hosts)


def start_evacuating(world, **options):
    world.doctor.configure(
        evacuation={'enabled': True, 'by_default': True} | options
    )
    return start_fencing(world)


def both_say(world, host, status='down'):
    world.report(host, status)
    world.report(host, status, world.second)


def crash(world, host):
    world.cloud.set_power(host, on=False)
    both_say(world, host)


def wait_for_step(world, host, step, count=1):
    def noted():
        fault = world.fault(host)
        return steps_of(fault).count(step) >= count and fault

    return wait_until(noted, f'{step} for {host}')


def details_of(fault, step):
    return [e['detail'] for e in fault['timeline'] if e['step'] == step]


def wait_for_readings(world, host, count=3):
    """Let the fencer take a few more turns, in which it could act."""
    bmc = world.sim.bmcs[host]
    enough = bmc.reads + count
    wait_until(lambda: bmc.reads >= enough, 'the BMC to be read')


def stages(world, host):
    return {
        server['server_id']: server['evacuation']['stage']
        for server in world.fault(host)['servers']
        if server['evacuation']
    }


def wait_for_stages(world, host, wanted):
    wait_until(
        lambda: wanted.items() <= stages(world, host).items(), str(wanted)
    )


def evacuate_calls(world):
    """The servers, in the order in which Nova was asked."""
    calls = (c for c in world.writes() if 'evacuate' in (c.body or ()))
    return [call.path.split('/')[2] for call in calls]
