"""Real packets, in network namespaces."""

import contextlib
import os
import resource
import socket

import pytest

from doctor.monitor.probes import icmp
from doctor.monitor.probes.networks import ICMP
from doctor.monitor.probes.plan import Plan, Target
from doctor.monitor.probes.prober import Prober
from tests.support.namespaces import MONITOR, Site, address

LIVING = Target(address(1, 1), ICMP)


@pytest.fixture(scope='module')
def site():
    with Site(['host'], networks=[1]) as site:
        yield site


@pytest.fixture(params=[socket.SOCK_RAW, socket.SOCK_DGRAM], ids=str)
def either_kind_of_socket(request, site):
    groups = '0 0' if request.param == socket.SOCK_DGRAM else '1 0'
    site.sysctl(MONITOR, 'net.ipv4.ping_group_range', groups)
    assert icmp.allowed_kind(socket.AF_INET) == request.param


@pytest.fixture
def prober(site):
    with contextlib.closing(Prober(interval=0.02, timeout=0.05)) as prober:
        yield prober


def plan_of(*targets):
    return Plan({t: {'net': frozenset([t])} for t in targets})


def next_round(prober, plan):
    while not ((round := prober.advance(plan)) and round.plan is plan):
        pass
    return round


def settled_round(prober, plan, answered):
    """The first rounds may have to wait for ARP."""
    for _ in range(200):
        if (round := next_round(prober, plan)).answered == answered:
            break
    return round


def open_files():
    return len(os.listdir('/proc/self/fd'))


@pytest.mark.usefixtures('either_kind_of_socket')
def test_echoes_connections_and_refusals_are_answers(site, prober):
    def targets(number):
        return {
            Target(address(1, number, version), port)
            for version in (4, 6)
            for port in (ICMP, 22, 9)
        }

    unrouted = {Target(address(7, 1), port) for port in (ICMP, 22)}
    plan = plan_of(*targets(1), *targets(2), *unrouted)
    with site.inside('host'):
        listener = socket.create_server(
            ('', 22), family=socket.AF_INET6, dualstack_ipv6=True
        )
    with listener:
        round = settled_round(prober, plan, targets(1))
    assert (round.answered, round.unsent) == (targets(1), set())


def test_a_routers_complaint_is_no_answer(site, prober):
    site.sysctl(MONITOR, 'net.ipv4.ping_group_range', '1 0')
    site.sysctl('host', 'net.ipv4.ip_forward', '1')
    site.ip(MONITOR, f'route add {address(8, 1)} via {address(1, 1)}')
    behind = [Target(address(8, 1), port) for port in (ICMP, 22)]
    assert next_round(prober, plan_of(*behind)).answered == set()


@pytest.mark.usefixtures('either_kind_of_socket')
def test_dead_neighbours_do_not_keep_the_living_from_being_asked(
    prober, monkeypatch
):
    monkeypatch.setattr(icmp, '_BUFFER', 212992)  # most machines' limit
    dead = [Target(address(1, number), ICMP) for number in range(2, 202)]
    settled_round(prober, plan_of(LIVING), {LIVING})
    plan, before = plan_of(*dead, LIVING), open_files()
    rounds = [next_round(prober, plan) for _ in range(10)]
    assert open_files() > before  # so one socket did not hold it all
    assert all(r.answered == {LIVING} and not r.unsent for r in rounds)


def test_unanswered_connections_do_not_pile_up(prober):
    plan, before = plan_of(Target(address(1, 2), 22)), open_files()
    for _ in range(15):
        next_round(prober, plan)
    assert open_files() <= before + 5


def test_a_lack_of_files_is_not_the_hosts_fault(prober, caplog):
    plan = plan_of(target := Target(address(1, 1), 22))
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (3, limits[1]))
    try:
        round = next_round(prober, plan)
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)
    assert round.unsent == {target}
    assert 'Too many open files' in caplog.text
