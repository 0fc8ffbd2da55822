from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest

from doctor.drivers.nova import ComputeService
from doctor.drivers.nova.moves import Kind, Migration
from doctor.inventory.model import Server
from doctor.maintenance.rules import course, move, window
from doctor.maintenance.rules.course import CommandResult
from doctor.maintenance.rules.move import Move, Patience, Step
from doctor.maintenance.rules.session import OpenFault, Session, cancelled
from doctor.maintenance.rules.terms import Action
from doctor.maintenance.rules.window import Signal, State, Window

NOW = datetime(2030, 1, 1, tzinfo=UTC)
PATIENCE = Patience(timedelta(seconds=60), timedelta(seconds=600))
LIVE, COLD, OWN, LEAVE = Action


def at(seconds):
    return NOW + timedelta(seconds=seconds)


def server(state='active', task=None, host='here'):
    return Server('s', 'web', 'p', 'u', host, state, task, None, NOW)


def record(status, id='new', kind=Kind.COLD):
    return Migration(id, 's', kind, status, 'here', 'there', NOW)


def test_every_state_can_end_and_none_skips_giving_the_host_back():
    def reachable(start, without=None):
        found = {start}
        for _ in State:
            found |= {
                to
                for (state, _), to in window.TRANSITIONS.items()
                if state in found and to is not without
            }
        return found

    assert reachable(State.PENDING) == set(State)
    for state in window.UNDER_WAY:
        assert reachable(state) >= set(window.ENDED)
        if state is not State.ENABLING:
            assert not reachable(state, State.ENABLING) & set(window.ENDED)
        if state not in (State.STOPPING, State.ENABLING):
            assert (state, Signal.STOP) in window.TRANSITIONS
    assert State.IN_MAINTENANCE not in reachable(State.PENDING, State.ASKING)


@pytest.mark.parametrize(
    ('chosen', 'state', 'allowed', 'action', 'step'),
    [
        (COLD, 'active', [LIVE, COLD], COLD, Step.WAITING),
        (LIVE, 'stopped', [LIVE, COLD], COLD, Step.WAITING),
        (LIVE, 'stopped', [LIVE, LEAVE], LEAVE, Step.LEFT),
        (LIVE, 'stopped', [LIVE], LIVE, Step.FAILED),
        (COLD, 'paused', [LIVE, COLD], LIVE, Step.WAITING),
        (COLD, 'paused', [COLD, LEAVE], COLD, Step.FAILED),
        (COLD, 'rescued', [COLD, LEAVE], COLD, Step.FAILED),
        (LIVE, 'error', [LIVE, COLD], LIVE, Step.FAILED),
    ],
)
def test_no_guest_loses_more_than_was_agreed(
    chosen, state, allowed, action, step
):
    waiting = Move('s', 'web', 'p', action=chosen)
    ready = move.prepared(waiting, server(state), allowed, PATIENCE, NOW)
    assert (ready.action, ready.taken, ready.step) == (chosen, action, step)


@pytest.mark.parametrize(
    ('action', 'found'),
    [
        (OWN, server()),
        (LIVE, server(task='rebooting')),
        (COLD, server('resized')),
    ],
)
def test_waiting_for_a_server_has_an_end(action, found):
    waiting = Move('s', 'web', 'p', action=action)
    steps = []
    for seconds in 0, 599, 600:
        waiting = move.prepared(waiting, found, Action, PATIENCE, at(seconds))
        steps.append((waiting.step, bool(waiting.reason)))
    assert steps == [(Step.WAITING, True)] * 2 + [(Step.FAILED, True)]


@pytest.mark.parametrize(
    ('step', 'status', 'found', 'seconds', 'then'),
    [
        # No trace: it is sent again only when the call can no longer land.
        (Step.MOVING, None, server(), 59, Step.MOVING),
        (Step.MOVING, None, server(), 60, Step.WAITING),
        (Step.MOVING, None, server(task='resize_prep'), 599, Step.MOVING),
        (Step.CONFIRMING, 'finished', server('resized'), 59, Step.CONFIRMING),
        (Step.CONFIRMING, 'finished', server('resized'), 60, Step.TO_CONFIRM),
        (
            Step.CONFIRMING,
            'confirming',
            server('resized'),
            60,
            Step.CONFIRMING,
        ),
        (
            Step.MOVING,
            'finished',
            server(task='resize_finish'),
            0,
            Step.MOVING,
        ),
        (Step.MOVING, 'migrating', server(task='resize'), 600, Step.FAILED),
        (Step.MOVING, 'reverted', server(), 0, Step.FAILED),
        (Step.MOVING, None, None, 0, Step.GONE),
        # Its owner may confirm first; and the record alone is not enough.
        (Step.MOVING, 'confirmed', server(host='there'), 0, Step.MOVED),
        (Step.CONFIRMING, 'confirmed', server(), 0, Step.FAILED),
        (Step.MOVING, 'confirmed', server('error', host='b'), 0, Step.FAILED),
    ],
)
def test_a_move_is_judged_by_its_record_and_its_server(
    step, status, found, seconds, then
):
    flying = Move('s', 'web', 'p', action=COLD, step=step, since=NOW, calls=1)
    seen = status and record(status)
    after = move.followed(flying, seen, found, 'here', PATIENCE, at(seconds))
    assert after.step is then


def test_an_earlier_or_foreign_record_is_not_taken_for_the_moves_own():
    old = [record('confirmed', 'old'), record('error', 'older')]
    flying = move.calling(Move('s', 'web', 'p', action=COLD), old, NOW)
    foreign, own = record('error', kind=Kind.LIVE), record('migrating')

    assert move.own_record(flying, [foreign, *old]) is None
    assert (
        move.own_record(flying, [record('error', 'later'), own, *old]) == own
    )


def test_only_a_heartbeat_brings_a_host_back():
    service = ComputeService('id', 'here', False, True, 'ours', True, NOW)
    silenced = [OpenFault('f', 'here', 'here', True, False, True)]
    host = Window('w', 's', 0, 'here', State.RETURNING)

    def look(seconds, updated, faults=(), **changes):
        nonlocal host
        seen = replace(service, updated_at=at(updated), **changes)
        grace = timedelta(seconds=60)
        host = course.returning(host, seen, faults, grace, at(seconds))
        return host.state is State.ENABLING

    assert not look(0, 0)
    assert not look(5, 0)
    assert not look(6, 6, disabled_reason="an operator's")
    assert not look(7, 7)  # changed back
    assert not look(8, 8, forced_down=True)
    assert not look(20, 20, silenced)
    assert not look(79, 79, silenced)
    assert not look(200, 79, silenced)  # it has died again
    assert look(210, 210, silenced)
    assert host.alive_at == at(79)


@pytest.mark.parametrize(
    ('has_ended', 'force', 'then'),
    [
        (True, False, State.RETURNING),
        (False, False, State.IN_MAINTENANCE),
        (False, True, State.RETURNING),
    ],
)
def test_only_force_takes_a_host_from_a_command_that_may_still_run(
    has_ended, force, then
):
    host = Window('w', 's', 0, 'here', State.IN_MAINTENANCE)
    host = course.after_the_command(
        host, CommandResult(False, '', has_ended), NOW
    )
    session = Session('s', None, '', 'admin', NOW, '', 1, [])

    session = cancelled(session, 'admin', '', force)

    assert course.interrupted(host, session, [], NOW).state is then
