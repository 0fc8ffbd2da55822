"""Suspicion, several witnesses, and the quiet period."""

from doctor.inspector.faults import store as fault_store
from doctor.inspector.faults.reports import ReportHandler
from doctor.monitor.reports import Fences
from tests.support.waiting import wait_until
from tests.support.world import ids_of, steps_of, types_of

FAILED = 'compute.instance.update'


def hear_all_of_one_server(world):
    server, _ = world.ids('compute1', 'tenant-a')
    return world.listen('tenant-a', '*', resource_id=server, ok_actions=[])


def test_a_suspicion_is_told_as_such_and_retracted(world_on_each_database):
    world = world_on_each_database
    heard = hear_all_of_one_server(world)
    project = world.listen('tenant-a', 'doctor.fault.*', ok_actions=[])
    world.subscribe('tenant-a')

    world.report('compute1', 'suspected', fenced=True)
    world.wait_for_fault('compute1', 'suspected')
    world.wait_for_looks()
    world.report('compute1', 'up')

    world.wait_for_fault('compute1', 'cleared')
    world.settle()
    assert types_of(world.receiver.at(heard)) == [
        'doctor.instance.suspected',
        'doctor.instance.retracted',
    ]
    assert types_of(world.receiver.at(project)) == [
        'doctor.fault.suspected',
        'doctor.fault.retracted',
    ]
    assert world.receiver.at('/tenant-a') == []
    assert world.writes() == []


def test_a_rule_can_ask_for_two_witnesses(idle):
    idle.doctor.configure(rules={'rule': 'compute.host.down host low fail 2'})
    idle.doctor.start()
    heard = hear_all_of_one_server(idle)
    second = idle.doctor.add_monitor('second', Fences.NEVER)

    idle.report('compute1')
    idle.report('compute1')
    wait_until(lambda: idle.fault('compute1')['reports'] == 2)
    suspected = idle.wait_for_fault('compute1', 'suspected')
    idle.receiver.wait_for(1, heard)
    idle.report('compute1', token=second)

    down = idle.wait_for_fault('compute1', 'awaiting_fence')
    assert (down['id'], down['severity']) == (suspected['id'], 'low')
    assert types_of(idle.receiver.wait_for(2, heard)) == [
        'doctor.instance.suspected',
        FAILED,
    ]

    idle.report('compute1', 'up', token=second)
    wait_until(lambda: idle.fault('compute1')['reports'] == 4)
    assert idle.fault('compute1')['state'] == 'awaiting_fence'
    idle.report('compute1', 'up')
    idle.wait_for_fault('compute1', 'cleared')


def test_a_fence_needs_no_second_witness(idle):
    idle.doctor.configure(rules={'rule': 'compute.host.down host low fail 2'})
    idle.doctor.start()
    idle.subscribe('tenant-a')

    idle.fail('compute1')

    idle.wait_until_marked('compute1')
    told = idle.receiver.wait_for(2, '/tenant-a')
    assert ids_of(told) == idle.ids('compute1', 'tenant-a')


def test_another_monitors_suspicion_leaves_a_proof_standing(world):
    late = world.doctor.add_monitor('late', Fences.NEVER)
    world.fail('compute1')

    world.report('compute1', 'suspected', token=late)

    wait_until(lambda: world.fault('compute1')['reports'] == 2)
    assert world.fault('compute1')['state'] == 'fenced'


def test_a_suspicion_takes_back_the_same_monitors_down(world):
    world.report('compute1')

    world.report('compute1', 'suspected')

    world.wait_for_fault('compute1', 'cleared')


def test_a_flapping_host_is_one_fault_and_one_alarm(idle):
    idle.doctor.configure(inspector={'quiet_period': 3600})
    idle.doctor.start()
    heard = hear_all_of_one_server(idle)

    for _ in range(3):
        idle.report('compute1')
        idle.wait_for_fault('compute1', 'awaiting_fence')
        idle.report('compute1', 'up')
        idle.wait_for_fault('compute1', 'recovering', 'quiet period')

    idle.wait_for_looks()
    idle.settle()
    (fault,) = idle.operator.faults()
    assert steps_of(idle.fault('compute1')).count('relapsed') == 2
    assert types_of(idle.receiver.at(heard)) == [FAILED]
    assert idle.operator.clear(fault['id'])['state'] == 'cleared'


def test_a_fault_ends_with_its_quiet_period_though_nova_hangs(idle):
    idle.doctor.configure(inspector={'quiet_period': 0.5})
    idle.doctor.start()
    idle.subscribe('tenant-a')
    idle.hold_nova(lambda method, path: True)

    idle.report('compute1')
    idle.report('compute1', 'up')

    fault = idle.wait_for_fault('compute1', 'cleared', 'quiet period')
    assert steps_of(fault)[-2:] == ['recovering', 'cleared']
    idle.receiver.wait_for(2, '/tenant-a/ok')


def test_a_fenced_host_stays_forced_down_for_the_quiet_period(idle):
    idle.doctor.configure(inspector={'quiet_period': 3600})
    idle.doctor.start()
    idle.fail('compute1')
    idle.wait_until_marked('compute1')

    idle.mend('compute1')
    idle.wait_for_next_second()
    idle.wait_for_next_second()
    idle.wait_for_looks()

    fault = idle.wait_for_fault('compute1', 'recovering')
    assert idle.cloud.service('compute1').forced_down
    idle.operator.clear(fault['id'])
    idle.wait_for_fault('compute1', 'cleared')
    assert idle.states('compute1') == {'active'}


def test_a_recovery_finds_a_fault_that_a_peer_has_only_just_opened(
    world, monkeypatch
):
    world.report('compute1')
    world.wait_for_fault('compute1', 'awaiting_fence')
    handle, lock = ReportHandler._handle, fault_store.lock

    def handle_too_early(*arguments):
        def miss_once(tx, key):
            monkeypatch.setattr(fault_store, 'lock', lock)

        monkeypatch.setattr(ReportHandler, '_handle', handle)
        monkeypatch.setattr(fault_store, 'lock', miss_once)
        handle(*arguments)

    monkeypatch.setattr(ReportHandler, '_handle', handle_too_early)

    world.report('compute1', 'up')

    world.wait_for_fault('compute1', 'cleared')
