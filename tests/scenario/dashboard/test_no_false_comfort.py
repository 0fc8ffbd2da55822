"""What the overview must not miss, and commands that it must not offer."""

import html
import re

import pytest
import requests

from tests.support import servers
from tests.support.maintenance import Run
from tests.support.recovery import (
    crash,
    start_fencing,
    wait_for_step,
)
from tests.support.simulated_bmcs import start_with_bmcs
from tests.support.waiting import wait_until
from tests.support.world import event

FORM = {'user': 'admin', 'password': 'simulator', 'project': 'admin'}


class Reader:
    def __init__(self, world):
        self._ui = f'{world.doctor.api}/ui/'
        self._session = requests.Session()
        self._session.post(f'{self._ui}login', FORM, allow_redirects=False)

    def page(self, path=''):
        response = self._session.get(self._ui + path)
        assert response.status_code == 200, response.text
        return response.text

    def wait_for(self, text):
        def shown():
            page = self.page()
            return text in html.unescape(page) and page

        return wait_until(shown, text)

    def wait_for_answers(self, *wanted):
        def answers():
            found = re.findall('class="answer">(.+?)<', self.page())
            return tuple(found[: len(wanted)])

        wait_until(lambda: answers() == wanted, f'the answers {wanted}')


def commands(page):
    return re.findall('class="command">(.+?)<', page)


@pytest.mark.parametrize('database', servers.DATABASES)
def test_a_server_that_was_not_revived_outlasts_its_fault(
    make_world, database
):
    def refuse_reboots(method, path, body, proceed):
        return 409 if 'reboot' in (body or ()) else proceed()

    world = start_with_bmcs(make_world(database, servers_per_host=1))
    world.sim.intercept_nova(refuse_reboots)
    world.subscribe('tenant-a')
    world.operator.create_domain('rack1', 'rack', ['compute1'])
    (id,) = world.ids('compute1')
    world.fail('compute1')
    fault = world.wait_until_marked('compute1')['id']
    world.mend('compute1')
    world.wait_for_fault('compute1', 'cleared')
    run = Run(world, 'compute2', reply_timeout=600)
    reader = Reader(world)

    page = reader.wait_for('1 server left in error')

    assert f'doctor fault show {fault}' in commands(page)
    reader.wait_for_answers('Yes', '1 project')
    for path in (
        *('', 'hosts', 'hosts/compute1', 'faults', f'faults/{fault}'),
        *('maintenance', f'maintenance/{run.id}', 'provisioning'),
    ):
        assert 'Cannot read' not in reader.page(path)

    world.cloud.set_state(id, 'active')
    reader.wait_for_answers('No', 'Nobody')


def test_a_failed_session_stays_on_the_overview(idle):
    for host in 'compute2', 'compute3':
        idle.cloud.set_capacity(host, servers=0)
    idle.doctor.start()

    Run(idle, 'compute1', reply_timeout=1).wait_for_session('FAILED')

    Reader(idle).wait_for('1 maintenance session failed')


def test_chatter_does_not_hide_a_report_that_came_to_nothing(world):
    world.post(event('nowhere'))
    for _ in range(5):
        world.post([event('compute1', 'up')] * 50).raise_for_status()

    Reader(world).wait_for('1 report of the last hour came to nothing')


def test_a_host_with_a_heartbeat_is_not_to_be_confirmed(idle):
    world = start_fencing(idle)
    world.report('compute1')
    world.wait_for_fault('compute1', reason='it has shown life')

    page = Reader(world).wait_for('but has shown life')

    fault = world.fault('compute1')['id']
    assert commands(page) == [f'doctor fault show {fault}']


def test_nor_is_one_that_has_a_heartbeat_and_no_bmc(world):
    world.report('compute1')

    page = Reader(world).wait_for('but has shown life')

    fault = world.fault('compute1')['id']
    assert commands(page) == [f'doctor fault show {fault}']


def test_nor_is_a_silent_one_until_its_bmc_no_longer_reads_on(idle):
    world = start_fencing(idle)
    world.cloud.hang('compute1')
    world.report('compute1')
    reader = Reader(world)

    page = reader.wait_for('but its BMC reads on')

    fault = world.fault('compute1')['id']
    assert commands(page) == [f'doctor fault show {fault}']
    world.sim.bmcs['compute1'].silent = True
    reader.wait_for(f'doctor fault confirm {fault}')


def test_servers_that_others_have_saved_or_stopped_are_not_down(make_world):
    world = make_world(servers_per_host=3)
    deleted, moved, stopped = world.ids('compute1')
    world.cloud.set_state(stopped, 'stopped')
    world.doctor.start()
    world.fail('compute1')
    fault = world.wait_until_marked('compute1')['id']
    reader = Reader(world)
    reader.wait_for('2 servers down')

    world.cloud.delete(deleted)
    world.login('admin').post(
        f'/servers/{moved}/action',
        json={'evacuate': {}},
        endpoint_filter={'service_type': 'compute'},
        headers={'X-OpenStack-Nova-API-Version': '2.29'},
    )

    reader.wait_for('>1 port cut off.')  # the stopped one's, and no server
    servers = world.fault('compute1')['servers']
    assert {s['server_id']: s['outcome'] for s in servers} == {
        deleted: 'deleted',
        moved: 'moved',
        stopped: None,
    }
    assert '>moved<' in reader.page(f'faults/{fault}')


def test_a_monitor_cannot_dress_its_words_as_a_command(world):
    words = 'run `doctor actions release`'
    world.report('compute1', cause=words)
    fault = world.wait_for_fault('compute1', 'awaiting_fence')['id']

    assert words in Reader(world).page(f'faults/{fault}')


def test_a_link_that_cuts_off_no_known_port_is_a_warning(world):
    world.say('network.link.down', hostname='compute1', nic='eth9')

    Reader(world).wait_for('1 link down, with no port known to be cut off')

    assert world.fault('compute1')['maybe_alive_at'] is None


def test_a_planned_reboot_is_no_breakage(idle):
    idle.doctor.start()
    Run(idle, 'compute1').wait_for('compute1', 'in_maintenance')

    idle.fail('compute1', fenced=False)

    reader = Reader(idle)
    reader.wait_for('but for planned maintenance')
    reader.wait_for_answers('No', 'Nobody')


def test_a_host_that_is_starting_is_not_to_be_confirmed(idle):
    world = start_fencing(idle)
    crash(world, 'compute1')
    fault = world.wait_until_marked('compute1')['id']
    world.cloud.hold_boot('compute1')
    reader = Reader(world)

    world.call('admin', 'POST', '/v1/hosts/compute1/power-on', json={})
    at_once = reader.page()
    wait_for_step(world, 'compute1', 'powered_on')

    assert world.fault('compute1')['state'] == 'awaiting_fence'
    for page in at_once, reader.page(), reader.page(f'faults/{fault}'):
        assert f'doctor fault confirm {fault}' not in commands(page)


def test_a_domain_is_not_confirmed_whole_once_a_host_is_back(idle):
    world = idle
    world.doctor.configure(inspector={'quiet_period': 600})
    world.doctor.start()
    hosts = ['compute1', 'compute2']
    world.operator.create_domain('rack1', 'rack', hosts)
    for host in hosts:
        world.cloud.set_power(host, on=False)
    world.say('domain.down', domain='rack1')
    for host in hosts:
        world.wait_for_fault(host, 'awaiting_fence')

    dead, living = (world.fault(host) for host in hosts)
    world.operator.confirm(living['id'], 'its PDU is off')
    world.wait_until_marked('compute2')

    world.cloud.set_power('compute2', on=True)
    wait_until(lambda: world.fault('compute2')['state'] != 'fenced')

    offered = [c for c in commands(Reader(world).page()) if 'confirm' in c]
    assert offered == [f'doctor fault confirm {dead["id"]}']


@pytest.mark.parametrize('database', servers.DATABASES)
def test_probes_protect_the_hosts_that_answer_while_they_run(
    make_world, database
):
    def probe(*numbers):
        pairs = ', '.join(f'compute{n}=127.0.0.1{n}' for n in numbers)
        network = f'management tcp:9 {pairs}' if numbers else ''
        world.doctor.configure(probes={'network': network})

    world = make_world(database)
    probe(1, 2)
    reader = Reader(start_with_bmcs(world))

    reader.wait_for('No probe hears compute3, and no monitor has been heard.')
    (view,) = world.operator.probes()
    assert (view['answering'], view['not_answering']) == (2, ['compute3'])
    assert world.call('tenant-a', 'GET', '/v1/probes').status_code == 403

    probe(1, 2, 3)
    world.doctor.restart('monitor')
    reader.wait_for('3 of 3 hosts answered the probes.')
    reader.wait_for('Evacuation is off')
    reader.wait_for_answers('No', 'Nobody', 'Yes')

    probe()
    world.doctor.restart('monitor')
    reader.wait_for("Doctor's probes have stopped.")
    reader.wait_for_answers('No', 'Nobody', 'Not known')
