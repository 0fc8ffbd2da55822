"""The services watch hosts that are network namespaces."""

import re
import signal
import subprocess
from pathlib import Path

import pytest

from tests.support.deployment import BIN
from tests.support.namespaces import MONITOR, Site, address, rounds_so_far
from tests.support.recovery import both_say, details_of, start_fencing
from tests.support.simulated_bmcs import commands_to
from tests.support.waiting import wait_until
from tests.support.world import types_of

HOSTS = ('compute1', 'compute2', 'compute3')
MANAGEMENT, STORAGE = 1, 2
NOBODY = 65534
UNIT = Path(__file__).parents[2] / 'etc/systemd/doctor-monitor.service'
FAILED = 'compute.instance.update'


@pytest.fixture
def site():
    with Site([*HOSTS, 'router']) as site:
        yield site


@pytest.fixture
def world(site, make_world, tmp_path):
    """Management is IPv4 by ICMP, and storage is IPv6 by TCP."""
    world = make_world()
    listed = tmp_path / 'storage.hosts'
    with listed.open('w') as file:
        for number, host in enumerate(HOSTS, 1):
            give_address(world, host, address(MANAGEMENT, number))
            print(host, address(STORAGE, number, version=6), file=file)
    world.doctor.configure(
        probes={
            'network': f'management icmp nova\nstorage tcp:9 {listed}',
            'interval': 0.05,
            'timeout': 0.1,
            'misses': 5,
            'recovery_period': 1.2,
        }
    )
    return world


def give_address(world, host, address):
    world.cloud.update_service(host, address=address)


def wait_for_rounds(world, rounds=10):
    """By default, enough of them for a silent host to be blamed."""
    enough = rounds_so_far(world) + rounds
    wait_until(lambda: rounds_so_far(world) >= enough, 'rounds of probes')


def said(world):
    """About hosts, oldest first."""
    return [
        (report['host'], report['event']['details']['status'])
        for report in reversed(world.operator.reports())
        if report['host']
    ]


def blind_on(world):
    faults = world.operator.faults(scope='monitor', open=True)
    return sorted(fault['subject'].split()[0] for fault in faults)


def hear_of_one_server(world):
    server, _ = world.ids('compute1', 'tenant-a')
    return world.listen('tenant-a', '*', resource_id=server, ok_actions=[])


def test_one_cut_is_a_suspicion_and_two_are_a_failure(site, world):
    world.doctor.start()
    heard = hear_of_one_server(world)
    wait_for_rounds(world)

    site.cut('compute1', STORAGE)
    world.receiver.wait_for(1, heard)
    fault = world.wait_for_fault('compute1', 'suspected')
    assert 'silent on storage' in fault['timeline'][0]['detail']
    world.wait_for_looks()
    site.mend('compute1')
    world.receiver.wait_for(2, heard)

    site.cut('compute1')
    world.receiver.wait_for(3, heard)
    world.wait_for_fault('compute1', 'awaiting_fence')
    world.wait_for_looks()

    assert types_of(world.receiver.at(heard)) == [
        'doctor.instance.suspected',
        'doctor.instance.retracted',
        FAILED,
    ]
    assert said(world) == [
        ('compute1', status) for status in ('suspected', 'up', 'down')
    ]
    assert world.writes() == []


def test_probes_stop_a_fence_that_they_contradict_and_witness_one(site, world):
    start_fencing(world)
    wait_for_rounds(world)
    world.cloud.hang('compute1')
    both_say(world, 'compute1')
    world.wait_for_fault('compute1', reason='it still answers probe:')

    world.cloud.hang('compute2')
    world.report('compute2')
    site.cut('compute2')
    fault = world.wait_until_marked('compute2')
    assert details_of(fault, 'powering_off') == [
        "powering it off, by the word of Doctor's probes, watch"
    ]
    assert commands_to(world, 'compute1') == []


def test_a_monitor_that_is_cut_off_blames_no_host(site, world):
    world.doctor.configure(
        probes={'reference': f'management {address(MANAGEMENT, 4)}'}
    )
    world.doctor.start()
    heard = hear_of_one_server(world)
    told = world.listen('admin', 'doctor.host.monitor.opened', ok_actions=[])
    wait_for_rounds(world)

    site.cut(MONITOR)
    world.receiver.wait_for(2, told)
    assert blind_on(world) == ['management', 'storage']
    wait_for_rounds(world)
    site.mend(MONITOR)
    wait_until(lambda: not blind_on(world), 'the monitor to see')

    site.cut('router')
    wait_until(lambda: blind_on(world) == ['management'])

    world.settle()
    assert said(world) == []
    assert world.receiver.at(heard) == []
    assert world.writes() == []


def test_a_decisive_down_is_taken_back_after_a_restart_and_a_move(site, world):
    world.doctor.configure(
        probes={'decisive_networks': 'Management', 'decisive_after': 0.3}
    )
    world.doctor.start()
    wait_for_rounds(world, 3)
    site.ip('compute1', f'address delete {address(1, 1)}/16 dev eth1')
    world.wait_for_fault('compute1', 'awaiting_fence')

    world.doctor.restart('monitor')
    site.ip('compute1', f'address add {address(1, 77)}/16 dev eth1')
    give_address(world, 'compute1', address(MANAGEMENT, 77))
    world.doctor.restart('inspector')  # it reads the hosts once a minute

    world.wait_for_fault('compute1', 'cleared')
    assert said(world)[-2:] == [('compute1', 'down'), ('compute1', 'up')]


def capabilities_of_the_unit():
    (line,) = re.findall('^AmbientCapabilities=(.*)', UNIT.read_text(), re.M)
    return [name.lower().removeprefix('cap_') for name in line.split()]


def serve_as_nobody(world, *capabilities, **streams):
    # The one that is always given lets it at the test's files.
    granted = ','.join(f'+{c}' for c in ('dac_override', *capabilities))
    return subprocess.Popen(
        [
            'setpriv',
            *(f'--reuid={NOBODY}', f'--regid={NOBODY}', '--clear-groups'),
            *(f'--inh-caps={granted}', f'--ambient-caps={granted}'),
            # Else access(2) ignores them, and a private checkout looks empty.
            '--securebits=+no_setuid_fixup',
            *(BIN / 'doctor', 'serve', '--config-file'),
            world.doctor.config_file('serve'),
        ],
        **streams,
    )


@pytest.mark.parametrize('right', ['ping_group_range', 'unit'])
def test_it_needs_no_root_and_a_freeze_makes_no_misses(
    site, world, right, tmp_path, request
):
    if right == 'ping_group_range':
        site.sysctl(MONITOR, f'net.ipv4.{right}', f'{NOBODY} {NOBODY}')
    log = tmp_path / 'serve.log'
    with log.open('w') as file:
        granted = capabilities_of_the_unit() if right == 'unit' else []
        process = serve_as_nobody(world, *granted, stderr=file)
    request.addfinalizer(process.wait)
    request.addfinalizer(process.kill)
    wait_until(lambda: 'is ready' in log.read_text(), timeout=90)
    wait_for_rounds(world, 3)

    process.send_signal(signal.SIGSTOP)
    for _ in range(2):
        world.wait_for_next_second()
    process.send_signal(signal.SIGCONT)
    wait_for_rounds(world, 3)
    site.cut('compute2')

    world.wait_for_fault('compute2', 'awaiting_fence')
    assert len(world.operator.reports()) == 1


def test_without_a_right_to_ping_it_stops_with_one_line(world):
    process = serve_as_nobody(world, stderr=subprocess.PIPE, text=True)
    try:
        (line,) = process.communicate(timeout=90)[1].splitlines()
    finally:
        process.kill()
    assert '[probes] network: icmp needs CAP_NET_RAW, or group 65534' in line
    assert process.returncode == 1
