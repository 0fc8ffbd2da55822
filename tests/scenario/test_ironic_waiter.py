"""The part of the Ironic plugin that talks to Doctor."""

import logging
from concurrent.futures import ThreadPoolExecutor

import pytest
from oslo_config import cfg

from doctor.cmd.sandbox import write_settings
from doctor.plugins.ironic import options
from doctor.plugins.ironic.waiter import Waiter, WaitError
from tests.support.nodes import SERVICES, Node
from tests.support.waiting import wait_until


@pytest.fixture
def world(make_world):
    world = make_world(hosts=1, servers_per_host=0)
    world.doctor.configure(baremetal={'poll_interval': 0.05})
    return world


@pytest.fixture
def wait(world, tmp_path):
    """Begins a wait in a thread, as a conductor does."""

    def wait(node, vif, user='doctor', timeout=60):
        account = {'auth_type': 'password', **world.sim.credentials(user)}
        write_settings(path := tmp_path / 'ironic.conf', {'doctor': account})
        options.register(conf := cfg.ConfigOpts())
        conf([f'--config-file={path}'])
        waiter = Waiter.from_config(conf)
        waiter.introduce(node.id, node.name, node.ports())
        return pool.submit(
            waiter.wait,
            node.id,
            node.name,
            'deploy',
            ['configure_tenant_networks'],
            node.ports('tenant', vif),
            timeout,
        )

    with ThreadPoolExecutor() as pool:
        yield wait


def test_ironic_rides_out_doctors_absences(world, wait, caplog):
    caplog.set_level(logging.INFO, 'doctor')
    node = Node(world)
    vif = node.new_vif()

    def be_away_until_missed(absences):
        wait_until(lambda: caplog.text.count('keeps waiting') == absences)
        assert not waiting.done()
        world.doctor.start(*SERVICES)

    waiting = wait(node, vif)
    be_away_until_missed(1)
    wait_until(world.operator.nodes)
    node.reaches('deploy wait', 'is DOWN')
    world.doctor.stop(*SERVICES)
    world.cloud.change_port(vif, status='ACTIVE')
    be_away_until_missed(2)

    waiting.result(30)
    assert [w['outcome'] for w in node.show()['waits']] == ['done']


def test_ironic_learns_why_it_may_not_go_on(world, wait):
    world.doctor.start(*SERVICES)
    node = Node(world)
    vif = node.new_vif(vif_type='binding_failed')

    with pytest.raises(WaitError, match=f'port {vif} failed to bind'):
        wait(node, vif).result(30)
    with pytest.raises(WaitError, match='refused: policy does not allow'):
        wait(node, vif, 'tenant-a').result(30)


def test_silence_never_lets_a_node_go_on(world, wait):
    node = Node(world)
    waiting = wait(node, node.new_vif(status='ACTIVE'), timeout=0.2)

    with pytest.raises(WaitError, match='Doctor is out of reach'):
        waiting.result(30)
