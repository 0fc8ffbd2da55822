"""Doctor undoes only its own marks, whatever Neutron and operators do."""

import json
import subprocess
import threading
import uuid

import pytest

from doctor.client import ClientError
from tests.support.deployment import BIN
from tests.support.links import Links, ends_in, ports_in
from tests.support.waiting import wait_until

PHYSNET1 = {'physnet': 'physnet1'}


@pytest.fixture
def links(idle, caplog):
    return Links(idle, caplog)


def test_what_others_have_set_stays(links):
    links.cloud.boot('tenant-a', 'compute1')
    links.cloud.boot('tenant-a', 'compute1')
    links.start()
    operator = links.world.operator
    before, kept, raised, own = links.ports('compute1', 'tenant-a')
    links.set_in_neutron(before, 'DOWN')
    links.report('compute1', **PHYSNET1)
    links.wait_for_note('ports_marked 3')
    links.wait_for_note('ports_left 1 port(s): DOWN before the fault')

    operator.set_data_plane(kept, 'down', 'a bad cable')
    links.set_in_neutron(raised, 'ACTIVE')
    links.wait_for_note('set ACTIVE by somebody else')
    assert links.down() == [before, kept, own]
    links.report('compute1', 'up', **PHYSNET1)

    links.wait_for_note('ports_restored 1')
    links.settle()
    assert links.down() == [before, kept]
    assert ports_in(links.receiver.at('/tenant-a/ok')) == [raised, own]
    assert links.world.state_of(links.alarms['tenant-a']) == 'alarm'

    for port in (before, kept):
        operator.set_data_plane(port, 'up')

    links.receiver.wait_for(4, '/tenant-a/ok')
    assert links.world.state_of(links.alarms['tenant-a']) == 'ok'
    links.report('compute1', **PHYSNET1)
    links.wait_until_down([before, kept, raised, own])


def test_a_port_that_changes_under_the_write_is_decided_again(links):
    links.start()
    (server, _), cloud = links.world.ids('compute1', 'tenant-a'), links.cloud
    port = cloud.server(server).port.id

    def another_tool_is_quicker(method, path):
        if method == 'PUT':
            cloud.set_data_plane_status(port, 'DOWN')

    links.intercept(another_tool_is_quicker)

    links.report('compute1', ports=[port])
    links.wait_for_note('DOWN before the fault')
    links.report('compute1', 'up', ports=[port])

    links.wait_for_note('left_down')
    assert links.down() == links.writes() == [port]


def test_an_operators_down_survives_a_restore_that_is_under_way(links):
    links.start()
    port = links.ports('compute1')[0]
    links.report('compute1', ports=[port])
    links.wait_for_note('ports_marked')
    released = threading.Event()
    links.world.callback(released.set)
    links.intercept(
        lambda method, _: (
            method == 'PUT'
            and len(links.writes()) == 2
            and not released.wait()
        )
    )
    links.report('compute1', 'up', ports=[port])
    wait_until(lambda: len(links.writes()) == 2)

    links.world.operator.set_data_plane(port, 'down')
    released.set()

    wait_until(lambda: len(links.writes()) == 4)
    links.wait_until_down([port])


def test_a_write_whose_answer_was_lost_is_still_undone(links):
    links.start()
    own = links.ports('compute1', 'tenant-a')

    def lose_the_answer(method, path):
        if method == 'PUT':
            links.cloud.set_data_plane_status(path.split('/')[-1], 'DOWN')
            return 504

    links.intercept(lose_the_answer)
    links.report('compute1', **PHYSNET1)
    links.wait_for_note('ports_marked')
    links.wait_until_down(own)
    links.intercept(lambda *_: None)

    links.report('compute1', 'up', **PHYSNET1)

    links.wait_until_down([])
    assert sorted(links.writes()) == sorted(own * 2)


def test_owners_hear_both_ways_while_neutron_is_down(links):
    links.start()
    own = links.ports('compute1', 'tenant-a')
    links.report('compute1', **PHYSNET1)
    links.wait_for_note('ports_marked')
    links.intercept(lambda *_: 503)

    links.report('compute1', 'up', **PHYSNET1)

    assert ports_in(links.receiver.wait_for(2, '/tenant-a/ok')) == own
    links.wait_for_note('neutron_error')
    assert links.down() == own
    links.intercept(lambda *_: None)
    links.wait_until_down([])


def test_a_hung_neutron_holds_up_neither_the_start_nor_a_host_fault(links):
    world, neutron_answers = links.world, links.hold('GET')
    world.doctor.start()
    links.subscribe()
    world.subscribe('tenant-b', path='/servers')

    links.report('compute2', **PHYSNET1)
    world.fail('compute1')

    world.wait_until_marked('compute1')
    assert len(links.receiver.wait_for(2, '/servers')) == 2
    neutron_answers.set()
    links.wait_until_down(
        links.ports('compute1') + links.ports('compute2', 'tenant-a')
    )


@pytest.mark.parametrize(
    ('extension', 'why'),
    [(False, 'lacks the extension'), (True, 'mark_ports` is off')],
)
def test_owners_are_told_where_nothing_can_be_set(links, extension, why):
    links.cloud.has_data_plane_status = extension
    links.start(mark_ports=not extension)
    own = links.ports('compute1', 'tenant-a')

    links.report('compute1', **PHYSNET1)
    links.wait_for_note(why)
    links.report('compute1', 'up', **PHYSNET1)

    assert ports_in(links.receiver.wait_for(2, '/tenant-a/ok')) == own
    assert ports_in(links.receiver.at('/tenant-a')) == own
    assert links.writes() == []


def test_a_successor_finishes_what_a_killed_inspector_began(
    make_cluster, caplog
):
    world = make_cluster('postgresql', servers_per_host=8)
    world.doctor.configure(links={'max_parallel_ports': 2})
    world.doctor.start('serve')
    links = Links(world, caplog)
    links.subscribe()
    own = links.ports('compute1', 'tenant-a')
    writes_land = links.hold('PUT')
    links.report('compute1', **PHYSNET1)
    links.receiver.wait_for(4, '/tenant-a')
    wait_until(lambda: len(links.writes()) == 2)

    world.doctor.kill('serve')
    writes_land.set()
    links.wait_until_down(links.writes())
    world.doctor.start('serve')

    links.wait_until_down(own)
    links.report('compute1', 'up', **PHYSNET1)
    links.wait_until_down([])
    assert sorted(links.writes()) == sorted(own * 2)
    assert sorted(ends_in(links.receiver.wait_for(4, '/tenant-a/ok'))) == own
    assert len({w.id for w in links.receiver.at('/tenant-a')}) == 4


def test_administrators_set_a_port_and_its_owner_reads_it(links):
    links.start()
    world, port = links.world, links.ports('compute1', 'tenant-a')[0]

    def doctor(user, *arguments):
        login = world.sim.credentials(user)
        return subprocess.check_output(
            [BIN / 'doctor', 'port', *arguments],
            env={f'OS_{name.upper()}': login[name] for name in login},
            text=True,
        )

    shown = doctor('admin', 'set', port, '--data-plane=DOWN', '--reason=cable')

    assert 'user:admin  down  cable  (done)' in shown
    assert ports_in(links.receiver.wait_for(1, '/tenant-a')) == links.down()
    links.report('compute1', **PHYSNET1)
    shown = doctor('reader-a', 'show', port.upper(), '-f', 'json')
    assert json.loads(shown)['data_plane_status'] == 'DOWN'
    assert json.loads(shown)['faults'][0]['fault_id'] == links.fault()['id']
    assert not any(word in shown for word in ('compute1', 'cable', 'admin'))


def test_refusals_to_show_or_set_a_port(links):
    links.start()
    world, port = links.world, links.ports('compute1', 'tenant-a')[0]
    ownerless = links.cloud.create_port('admin', project_id='').id

    def refusal(user, port_id, *data_plane):
        client = world.client(user)
        call = client.set_data_plane if data_plane else client.port
        with pytest.raises(ClientError) as refused:
            call(port_id, *data_plane)
        return refused.value.status

    assert refusal('tenant-a', port, 'down') == 403
    assert (
        refusal('tenant-b', port, 'down') == refusal('tenant-b', port) == 404
    )
    assert refusal('tenant-a', ownerless) == 404
    assert (
        refusal('admin', str(uuid.uuid4())) == refusal('admin', 'x?y') == 404
    )
    assert refusal('admin', port, 'sideways') == 400
    links.intercept(lambda method, _: method == 'PUT' and 500)
    assert refusal('admin', port, 'down') == 503
    shown = world.operator.port(port)
    assert (shown['mark'], links.down()) == (None, [])
    assert '500' in shown['settings'][0]['result']
    links.cloud.has_data_plane_status = False
    assert refusal('admin', port, 'down') == 409


def test_the_api_runs_without_an_account_of_its_own(idle):
    del idle.doctor.settings['service_credentials']
    idle.doctor.start('api')

    with pytest.raises(ClientError, match='service_credentials'):
        idle.operator.port(str(uuid.uuid4()))
