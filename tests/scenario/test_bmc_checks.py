"""BMCs are enrolled, and a bad one is found before it is needed."""

import json
import logging
import subprocess

import pytest

from doctor.client import ClientError
from doctor.inventory import queries as inventory
from doctor.simulator.api import redfish
from tests.support import bmcs, servers
from tests.support.deployment import BIN
from tests.support.simulated_bmcs import (
    bmc_sections,
    commands_to,
    start_with_bmcs,
    wait_until_enrolled,
)
from tests.support.waiting import wait_until

OFTEN = {'check_interval': 0.2}


def reasons(world):
    hosts = world.operator.hosts()
    assert all(h['protected'] != bool(h['unprotected_reason']) for h in hosts)
    return {host['name']: host['unprotected_reason'] for host in hosts}


def wait_for_reason(world, host, words):
    wait_until(lambda: words in (reasons(world)[host] or ''), words)


def wait_until_protected(world, host):
    wait_until(lambda: not reasons(world)[host], f'{host} to be protected')


def test_the_list_says_which_hosts_are_not_protected_and_why(idle):
    world = start_with_bmcs(idle, 'compute1', 'compute2', **OFTEN, timeout=0.3)
    bmc = world.sim.bmcs['compute2']
    assert 'a section [bmc:compute3]' in reasons(world)['compute3']

    bmc.says = 'PoweringOff'
    wait_for_reason(world, 'compute2', 'neither on nor off')

    world.cloud.set_power('compute2', on=False)
    bmc.silent, bmc.says = True, None
    wait_for_reason(world, 'compute2', 'cannot be read: no answer within')
    assert world.operator.host('compute2')['bmc']['power'] == 'unknown'
    wait_until_protected(world, 'compute1')

    bmc.silent = False
    wait_until_protected(world, 'compute2')
    assert commands_to(world, 'compute2') == []

    world.doctor.stop('inspector')
    assert not any(host['protected'] for host in world.operator.hosts())
    with pytest.raises(ClientError, match='no doctor-inspector'):
        world.operator.enrol('compute1')


@pytest.mark.parametrize('database', servers.DATABASES)
def test_another_serial_number_needs_an_operators_word(make_world, database):
    world = start_with_bmcs(make_world(database), 'compute1')
    world.sim.bmcs['compute1'].serial = 'SN-NEW'
    world.doctor.restart('inspector')
    wait_for_reason(world, 'compute1', 'SN-NEW, but SN-COMPUTE1 is enrolled')

    world.sim.bmcs['compute1'].serial = 'SN-NEWER'  # since the last check
    bmc = world.operator.enrol('Compute1', serial=' sn-newer')

    assert (bmc['enrolled_serial'], bmc['problem']) == ('SN-NEWER', None)
    assert 'admin' in bmc['enrolled_by']
    assert world.operator.host('compute1')['protected']


def test_an_operator_lists_and_enrols_by_command(idle):
    world = start_with_bmcs(idle, 'compute1', 'compute2')
    login = world.sim.credentials('admin')

    def doctor(*arguments):
        return subprocess.check_output(
            [BIN / 'doctor', 'host', *arguments, '-f', 'json'],
            env={f'OS_{name.upper()}': login[name] for name in login},
        )

    world.sim.bmcs['compute2'].serial = 'SN-NEW'

    (host,) = json.loads(doctor('list', '--unprotected'))
    assert '[bmc:compute3]' in host['unprotected_reason']
    bmc = json.loads(doctor('enrol', 'compute2', '--serial', 'SN-NEW'))
    assert (bmc['enrolled_serial'], bmc['problem']) == ('SN-NEW', None)


def test_a_refused_enrolment_changes_nothing(idle):
    world = start_with_bmcs(idle, 'compute1')
    world.sim.bmcs['compute1'].serial = 'SN-NEW'

    for user, host, body, status, words in (
        ('tenant-a', 'compute1', {}, 403, 'doctor:hosts:enrol'),
        ('admin', 'compute9', {}, 404, 'no compute host'),
        ('admin', 'compute2', {}, 409, 'it has no BMC'),
        ('admin', 'compute1', {'serial': 'SN-7'}, 409, 'SN-NEW, not SN-7'),
    ):
        reply = world.call(user, 'POST', f'/v1/hosts/{host}/enrol', json=body)
        assert (reply.status_code, words in reply.text) == (status, True)

    bmc = world.operator.host('compute1')['bmc']
    assert bmc['enrolled_serial'] == 'SN-COMPUTE1'


def test_a_bmc_that_reads_off_while_its_host_lives_is_not_trusted(idle):
    world, bmc = idle, idle.sim.bmcs['compute1']
    start_with_bmcs(world, 'compute1', 'compute2', **OFTEN)

    bmc.machine = 'compute2'
    world.cloud.set_power('compute2', on=False)

    wait_for_reason(world, 'compute1', "so it is another machine's")
    assert reasons(world)['compute2'] is None
    with pytest.raises(ClientError, match='does not read on'):
        world.operator.enrol('compute1')

    bmc.machine = 'compute1'
    wait_until(lambda: world.operator.host('compute1')['bmc']['power'] == 'on')
    assert reasons(world)['compute1']
    assert world.operator.enrol('compute1')['problem'] is None


def test_a_copied_address_protects_neither_host_until_it_is_mended(idle):
    world, right = idle, bmc_sections(idle.sim, 'compute1', 'compute2')
    world.doctor.configure(**right | {'bmc:compute2': right['bmc:compute1']})
    world.doctor.start()
    for host in ('compute1', 'compute2'):
        wait_for_reason(world, host, 'have the same BMC or serial number')
    wait_until(lambda: world.operator.host('compute2')['bmc']['checked_at'])

    world.doctor.configure(**right)
    world.doctor.restart('inspector')
    wait_until(
        lambda: (
            world.operator.host('compute2')['bmc']['seen_serial']
            == 'SN-COMPUTE2'
        )
    )
    world.operator.enrol('compute2')

    wait_until_protected(world, 'compute1')
    wait_until_protected(world, 'compute2')


def test_webhooks_are_kept_from_the_bmcs(idle):
    world, port = idle, idle.receiver.server_port
    nobody = {'address': f'http://127.0.0.77:{port}'}  # for no host of Nova's
    world.doctor.configure(**bmc_sections(world.sim) | {'bmc:spare': nobody})
    world.doctor.start('inspector')

    def kept_from():
        with world.doctor.db.read() as connection:
            return inventory.addresses(connection).get('127.0.0.77')

    assert wait_until(kept_from) == ['127.0.0.77']


def test_no_password_reaches_a_log_a_reply_or_the_database(
    idle, tmp_path, caplog
):
    world = idle
    caplog.set_level(logging.DEBUG)
    sections = bmc_sections(world.sim)
    sections['bmc:compute2'] |= {'password': 'hunter3'}
    sections['bmc:compute3'] = world.enter_context(
        bmcs.IpmiSim(tmp_path)
    ).section
    world.doctor.configure(**sections)
    world.doctor.start()
    wait_until_enrolled(world, 'compute1', 'compute3')
    wait_for_reason(world, 'compute2', 'check username and password')

    refusal = world.call('admin', 'POST', '/v1/hosts/compute2/enrol')
    shown = [world.operator.host(host) for host in world.sim.bmcs]

    stored = b''.join(f.read_bytes() for f in tmp_path.glob('doctor.sqlite*'))
    for text in (
        caplog.text,
        refusal.text,
        json.dumps(shown),
        stored.decode('latin-1'),
    ):
        assert 'check username and password' in text
        assert 'hunter' not in text
        assert redfish.PASSWORD not in text
