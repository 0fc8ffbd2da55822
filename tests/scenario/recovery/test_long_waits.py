"""What takes minutes to go wrong, on a clock of the test's."""

import pytest

from doctor.inspector.evacuation import store
from doctor.inspector.faults.fault import State
from doctor.inspector.views import OperatorsWord
from doctor.simulator import actions
from tests.support.stepped import OPERATOR, Stepped

HOST = 'compute1'
WORD = OperatorsWord()
SETTINGS = {
    'evacuation': {
        'enabled': True,
        'by_default': True,
        'max_parallel': 1,
        'timeout': 100,
    },
    'inspector': {'quiet_period': 60},
}


@pytest.fixture
def rig(tmp_path, monkeypatch):
    with Stepped(tmp_path, monkeypatch, 3, 0, **SETTINGS) as rig:
        yield rig


def boot(rig, state='active', priority=0):
    id = rig.cloud.boot('tenant-a', HOST, state).id
    rig.cloud.set_metadata(id, {'doctor:priority': str(priority)})
    return id


def say(rig, status):
    rig.wait(1)
    for monitor in 'one', 'two':
        rig.report(HOST, monitor, status)


def crash(rig):
    rig.cloud.set_power(HOST, on=False)
    say(rig, 'down')


def run(rig, rounds, seconds=5):
    for _ in range(rounds):
        rig.wait(seconds)
        rig.cloud.heartbeat()
        rig.cloud.run_tasks()
        take_turns(rig)


def take_turns(rig, rounds=1):
    for _ in range(rounds):
        for turn in rig.turns():
            rig.take(turn)


def run_until(rig, holds, seconds=5):
    for _ in range(100):
        if holds():
            return
        run(rig, 1, seconds)
    pytest.fail(f'it did not come about: {rig.outages()}')


def evacuation(rig, id):
    with rig.db.read() as connection:
        return store.of(connection, rig.outages()[HOST].id).get(id)


def run_until_stage(rig, id, stage, seconds=5):
    def has_it():
        return (own := evacuation(rig, id)) and own.stage == stage

    run_until(rig, has_it, seconds)


def confirm(rig):
    rig.faults_api.confirm(OPERATOR, rig.outages()[HOST].id, WORD)


def test_a_host_with_heartbeats_gets_to_contradict_an_operator(rig):
    id = boot(rig)
    rig.sim.bmcs[HOST].says = 'Bewildered'
    say(rig, 'down')
    run(rig, 3)
    confirm(rig)
    run(rig, 4, seconds=0)  # before its next heartbeat
    run(rig, 6)
    assert rig.outages()[HOST].state is State.AWAITING_FENCE
    assert not rig.cloud.service(HOST).forced_down
    assert rig.cloud.migrations(id) == []


@pytest.mark.parametrize('looks_first', [True, False])
def test_a_heartbeat_counts_though_it_is_the_first_thing_seen(
    rig, looks_first
):
    boot(rig)
    rig.sim.bmcs[HOST].says = 'Bewildered'
    say(rig, 'down')
    rig.wait(5)
    rig.cloud.heartbeat()
    if looks_first:
        take_turns(rig)
    rig.wait(1)
    confirm(rig)
    take_turns(rig, 5)
    assert not rig.cloud.service(HOST).forced_down


@pytest.mark.parametrize(
    'changes',
    [
        {'says': 'Bewildered'},
        {'says': 'Bewildered', 'serial': None},
        {'says': 'On', 'serial': 'SN-OF-A-NEW-BOARD'},
    ],
)
def test_once_the_blade_is_changed_evacuations_wait_for_confirm(rig, changes):
    first, second = boot(rig, priority=1), boot(rig)
    crash(rig)
    run_until_stage(rig, first, 'accepted')
    vars(rig.sim.bmcs[HOST]).update(changes)
    run(rig, 10)
    assert '`doctor fault confirm`' in evacuation(rig, second).reason
    confirm(rig)
    run_until_stage(rig, second, 'done')


@pytest.mark.parametrize('status', [403, 500])
def test_a_call_that_nova_never_takes_is_given_up(rig, status):
    cursed, other = boot(rig, priority=1), boot(rig)
    asked = []

    def at_nova(method, path, body, proceed):
        if 'evacuate' not in (body or ()):
            return proceed()
        asked.append(path.split('/')[2])
        return status if cursed in path else proceed()

    rig.sim.intercept_nova(at_nova)
    crash(rig)
    run_until_stage(rig, cursed, 'failed', seconds=20)
    assert asked.count(cursed) == 8
    assert asked.index(other) <= 2
    run_until(rig, lambda: rig.cloud.server(cursed).vm_state == 'error')
    rig.recovery_api.power_on(OPERATOR, HOST, WORD)


def test_confirm_asks_again_for_what_nova_never_took(rig):
    refused, doomed = boot(rig), boot(rig, priority=1)
    rig.cloud.fail_move(doomed)
    rig.sim.intercept_nova(
        lambda _, path, body, proceed: (
            403
            if refused in path and 'evacuate' in (body or ())
            else proceed()
        )
    )
    crash(rig)
    run_until_stage(rig, refused, 'failed', seconds=20)
    run_until(rig, lambda: rig.cloud.server(refused).vm_state == 'error')
    rig.sim.intercept_nova(lambda _, __, ___, proceed: proceed())
    confirm(rig)
    run_until_stage(rig, refused, 'done')
    assert rig.cloud.server(refused).vm_state == 'active'
    assert len(rig.cloud.migrations(doomed)) == 1


def test_a_stop_that_nova_never_takes_is_given_up(rig):
    id = boot(rig, 'paused')
    stops = []

    def at_nova(method, path, body, proceed):
        if 'os-stop' not in (body or ()):
            return proceed()
        stops.append(path)
        return 403

    rig.sim.intercept_nova(at_nova)
    crash(rig)
    run_until_stage(rig, id, 'failed', seconds=20)
    assert len(stops) == 8
    rig.recovery_api.power_on(OPERATOR, HOST, WORD)


def test_one_that_nova_cannot_show_holds_up_no_other(rig):
    hidden, other = boot(rig, priority=1), boot(rig)
    crash(rig)
    run_until_stage(rig, hidden, 'accepted')
    rig.sim.intercept_nova(
        lambda _, path, __, proceed: 503 if hidden in path else proceed()
    )
    run(rig, 3)
    assert evacuation(rig, other).stage == 'queued'
    run_until_stage(rig, other, 'done', seconds=20)
    run_until_stage(rig, hidden, 'overdue', seconds=20)


def test_one_that_its_owner_starts_on_the_new_host_is_not_stopped(rig):
    id = boot(rig, 'stopped')
    crash(rig)
    run_until_stage(rig, id, 'accepted')
    rig.cloud.finish_moves()
    rig.cloud.run_tasks()
    rig.cloud.request(id, actions.START)
    run_until_stage(rig, id, 'done')
    run(rig, 1)
    assert rig.cloud.server(id).vm_state == 'active'


@pytest.mark.parametrize('crashes', [2, 3])
def test_a_host_that_fails_before_it_is_taken_back_counts_each_time(
    rig, crashes
):
    faults = set()
    for _ in range(crashes):
        crash(rig)
        run_until(rig, lambda: rig.outages()[HOST].state is State.FENCED)
        run(rig, 5)
        faults.add(rig.outages()[HOST].id)
        rig.cloud.set_power(HOST, on=True)
        say(rig, 'up')
        run(rig, 4)
    run_until(rig, lambda: not rig.outages())
    assert len(faults) == 1
    assert rig.cloud.service(HOST).disabled == (crashes == 3)
