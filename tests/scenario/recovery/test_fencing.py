"""When Doctor cuts a host's power, and when it refuses to."""

import json
import logging

import pytest

from doctor.client import ClientError
from doctor.simulator.api.redfish import PASSWORD
from tests.support.recovery import (
    both_say,
    crash,
    details_of,
    start_fencing,
    wait_for_readings,
    wait_for_step,
)
from tests.support.simulated_bmcs import commands_to
from tests.support.waiting import wait_until
from tests.support.world import steps_of, types_of

HOST = 'compute1'


def is_forced_down(world, host=HOST):
    return world.cloud.service(host).forced_down


def test_a_hung_host_is_powered_off_on_the_second_witness(idle, caplog):
    caplog.set_level(logging.DEBUG)
    world = start_fencing(idle)
    world.subscribe('tenant-a')
    bmc = world.sim.bmcs[HOST]
    bmc.ignoring = True
    world.cloud.hang(HOST)
    world.report(HOST)
    world.receiver.wait_for(2, '/tenant-a')
    world.report(HOST)  # the same monitor again
    world.wait_for_fault(HOST, reason='2 witness(es), and there is only watch')
    wait_for_readings(world, HOST)
    assert commands_to(world, HOST) == []

    world.report(HOST, token=world.second)
    wait_until(lambda: len(commands_to(world, HOST)) >= 2, 'a retry')
    assert world.fault(HOST)['state'] == 'awaiting_fence'
    assert world.writes() == []

    bmc.ignoring = False
    fault = world.wait_until_marked(HOST)
    assert fault['fenced_by'] == 'its BMC'
    assert details_of(fault, 'powering_off') == [
        'powering it off, by the word of second, watch'
    ]
    assert set(commands_to(world, HOST)) == {'ForceOff'}
    assert is_forced_down(world)
    assert PASSWORD not in json.dumps(fault) + caplog.text


def test_a_host_that_reads_off_needs_no_command_and_no_second_witness(idle):
    world = start_fencing(idle)
    world.cloud.set_power(HOST, on=False)
    world.report(HOST, 'suspected')
    assert world.wait_until_marked(HOST)['fenced_by'] == 'its BMC'
    assert commands_to(world, HOST) == []


def test_a_host_without_a_bmc_is_never_powered_off(idle):
    world = start_fencing(idle, 'compute2')
    for host in HOST, 'compute2':
        world.cloud.hang(host)
        both_say(world, host)
    world.wait_until_marked('compute2')
    assert world.fault(HOST)['state'] == 'awaiting_fence'
    assert commands_to(world, HOST) == []


def test_a_heartbeat_vetoes_two_witnesses(idle):
    world = start_fencing(idle, fencing={'await_heartbeat': True})
    both_say(world, HOST)
    world.wait_for_fault(HOST, reason='it has shown life since')
    both_say(world, HOST)
    wait_for_readings(world, HOST)
    assert commands_to(world, HOST) == []

    world.cloud.hang(HOST)
    world.wait_for_next_second()
    both_say(world, HOST)
    world.wait_until_marked(HOST)


def test_another_machines_bmc_neither_gets_a_command_nor_gives_proof(idle):
    world = start_fencing(idle)
    told = world.listen('admin', 'doctor.host.fence_failed')
    bmc = world.sim.bmcs[HOST]
    bmc.serial, bmc.says = 'SN-OTHER', 'Off'
    world.cloud.hang(HOST)
    both_say(world, HOST)
    (webhook,) = world.receiver.wait_for(1, told)
    assert 'SN-OTHER, but SN-COMPUTE1 is enrolled' in webhook.traits['detail']
    bmc.says = None
    wait_for_readings(world, HOST)
    assert (commands_to(world, HOST), world.writes()) == ([], [])

    world.operator.enrol(HOST)
    world.wait_until_marked(HOST)


@pytest.mark.parametrize('trouble', ['silent', 'refusing', 'ignoring'])
def test_a_bmc_in_trouble_is_given_up_and_never_taken_for_off(idle, trouble):
    idle.doctor.configure(**{f'bmc:{HOST}': {'timeout': 2}})
    world = start_fencing(idle, fencing={'deadline': 1})
    told = world.listen('admin', 'doctor.host.fence_failed')
    setattr(world.sim.bmcs[HOST], trouble, True)
    world.cloud.hang(HOST)
    both_say(world, HOST)
    (webhook,) = world.receiver.wait_for(1, told)
    assert webhook.traits['host'] == HOST
    assert 'its BMC was tried for 1 s' in webhook.traits['detail']
    assert world.fault(HOST)['state'] == 'awaiting_fence'
    assert world.writes() == []

    sent = commands_to(world, HOST)
    setattr(world.sim.bmcs[HOST], trouble, False)
    wait_for_readings(world, HOST)
    assert commands_to(world, HOST) == sent
    world.cloud.set_power(HOST, on=False)  # by hand
    world.wait_until_marked(HOST)


def test_the_evidence_is_weighed_again_just_before_the_cut(idle):
    world = start_fencing(idle)
    world.cloud.hang(HOST)
    world.report(HOST)
    world.wait_for_fault(HOST, reason='only watch')
    hold = world.hold_nova(lambda _, path: path == '/os-services')
    hold.wait_for(1)
    world.report(HOST, token=world.second)
    hold.wait_for(2)  # the last look
    world.report(HOST, 'up', world.second)
    world.wait_for_messages()
    hold.release()
    world.wait_for_fault(HOST, reason='it has shown life since')
    assert commands_to(world, HOST) == []


def test_stale_evidence_cuts_no_power(idle):
    world = start_fencing(idle, fencing={'evidence_lifetime': 1.5})
    world.operator.pause_actions()
    world.cloud.hang(HOST)
    both_say(world, HOST)
    world.wait_for_fault(HOST, reason='the word of second, watch is stale')
    world.operator.resume_actions()
    wait_for_readings(world, HOST)
    assert commands_to(world, HOST) == []


def test_without_nova_no_heartbeat_could_veto_so_nothing_is_cut(idle):
    world = start_fencing(idle)
    world.sim.intercept_nova(lambda *_: 503)
    world.cloud.hang(HOST)
    both_say(world, HOST)
    world.wait_for_fault(HOST, reason='Nova cannot be asked')
    assert commands_to(world, HOST) == []
    world.sim.intercept_nova(None)
    world.wait_until_marked(HOST)


def test_a_domain_is_no_witness_beside_the_one_who_reported_it(idle):
    world = start_fencing(idle)
    world.operator.create_domain('rack1')
    world.operator.add_to_domain('rack1', HOST)
    world.cloud.hang(HOST)
    world.say('domain.down', domain='rack1')
    world.report(HOST)
    world.wait_for_fault(HOST, reason='there is only watch')
    world.say('domain.down', token=world.second, domain='rack1')
    world.wait_until_marked(HOST)


def test_a_bmc_that_reads_on_voids_anothers_proof(idle):
    world = start_fencing(idle)
    world.cloud.hang(HOST)
    world.report(HOST, fenced=True)
    fault = wait_for_step(world, HOST, 'proof_void')
    assert details_of(fault, 'proof_void') == ['its BMC reads on']
    both_say(world, HOST)
    world.wait_for_fault(HOST, reason='is given time to start')
    assert commands_to(world, HOST) == []


def test_a_silenced_host_is_left_alone_even_if_off(idle):
    world = start_fencing(idle)
    world.operator.silence('work', 600, host=HOST)
    crash(world, HOST)
    crash(world, 'compute2')
    world.wait_until_marked('compute2')
    assert world.fault(HOST)['state'] == 'silenced'
    assert not is_forced_down(world)


def test_power_on_starts_a_fenced_host_and_it_is_not_cut_while_it_boots(idle):
    world = start_fencing(idle)
    with pytest.raises(ClientError, match='no fault that fenced it'):
        world.operator.power_on(HOST)
    crash(world, HOST)
    world.wait_until_marked(HOST)
    world.cloud.hold_boot(HOST)
    fault = world.operator.power_on('COMPUTE1', 'mended')
    assert fault['state'] == 'awaiting_fence'
    wait_for_step(world, HOST, 'powered_on')
    both_say(world, HOST)
    world.wait_for_fault(HOST, reason='is given time to start')
    wait_for_readings(world, HOST)
    assert set(commands_to(world, HOST)) == {'On'}

    world.cloud.release_boot(HOST)
    both_say(world, HOST, 'up')
    world.wait_for_fault(HOST, 'cleared')
    assert world.states(HOST) == {'active'}
    assert not is_forced_down(world)


def test_a_host_that_does_not_start_is_fenced_again(idle):
    idle.doctor.configure(**{f'bmc:{HOST}': {'timeout': 1}})
    world = start_fencing(idle, fencing={'deadline': 0.5})
    told = world.listen('admin', 'doctor.host.power_on_failed')
    crash(world, HOST)
    world.wait_until_marked(HOST)
    world.sim.bmcs[HOST].ignoring = True
    world.operator.power_on(HOST)
    assert types_of(world.receiver.wait_for(1, told)) == [
        'doctor.host.power_on_failed'
    ]
    steps = steps_of(wait_for_step(world, HOST, 'fenced', 2))
    assert 'fenced' in steps[steps.index('power_on_failed') :]
