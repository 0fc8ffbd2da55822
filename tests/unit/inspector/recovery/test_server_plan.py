from datetime import timedelta

import pytest

from doctor.inspector.recovery.server_plan import (
    Affected,
    Call,
    Situation,
    Step,
    once_back,
    while_off,
)
from tests.support.examples import at, server

SOON, LATER, MUCH_LATER = 10, 100, 1000


def plan(how, step, found, seconds=SOON, earlier='active', reboot=True):
    """The call if there is one, else the step; None for waiting."""
    record = Affected('s', 'name', 'p', step, '', earlier, at(0), at(0))
    situation = Situation(
        'h', at(0), at(seconds), timedelta(seconds=60), reboot
    )
    move = how(record, found, situation)
    return move and (move.call or move.step)


@pytest.mark.parametrize(
    ('found', 'expected'),
    [
        *(
            (server(state=s), Call.RESET)
            for s in ('active', 'paused', 'rescued')
        ),
        (server(task='image_uploading'), Call.RESET),
        (server(state='suspended'), Step.LEFT_ALONE),
        (server(state='building'), Step.LEFT_ALONE),
        (server(task='rebuild_spawning'), Step.LEFT_ALONE),
        (server(task='migrating'), Step.BUSY),
        (server(task='resize_prep'), Step.BUSY),
        (server(task='powering-off'), Step.LEFT_ALONE),
        (server(task='deleting'), Step.LEFT_ALONE),
        (server(host=None), Step.LEFT_ALONE),
    ],
)
def test_which_servers_are_reset(found, expected):
    assert plan(while_off, Step.DUE, found) is expected


@pytest.mark.parametrize(
    ('how', 'found', 'seconds', 'expected'),
    [
        (while_off, server(state='error'), SOON, Step.RESET),
        (while_off, server(), SOON, None),
        (while_off, server(), LATER, Call.RESET),
        (while_off, server(task='rebuilding'), LATER, Step.LEFT_ALONE),
        (once_back, server(state='error'), SOON, Call.REBOOT),
        (once_back, server(state='stopped'), SOON, None),
        (once_back, server(state='stopped'), LATER, Step.LEFT_ALONE),
    ],
)
def test_a_reset_whose_outcome_is_unknown(how, found, seconds, expected):
    assert plan(how, Step.RESETTING, found, seconds) is expected


@pytest.mark.parametrize(
    ('found', 'seconds', 'expected'),
    [
        (server(), SOON, Step.REBOOTED),
        (server(state='error', task='rebooting_hard'), LATER, None),
        (
            server(state='error', task='rebooting_hard'),
            MUCH_LATER,
            Step.FAILED,
        ),
        (server(state='error'), SOON, None),
        (server(state='error'), LATER, Call.REBOOT),
        (server(state='error', seconds=2), LATER, Step.FAILED),
        (server(host='other'), SOON, Step.LEFT_ALONE),
    ],
)
def test_a_reboot_whose_outcome_is_unknown(found, seconds, expected):
    assert plan(once_back, Step.REVIVING, found, seconds) is expected


def test_a_reboot_that_nova_accepted_is_never_repeated():
    failed = server(state='error')
    assert plan(once_back, Step.REVIVAL_ACCEPTED, failed, LATER) is Step.FAILED


def test_a_server_that_somebody_else_mended_is_left_alone():
    assert plan(once_back, Step.RESET, server()) is Step.LEFT_ALONE


def test_a_server_whose_move_fails_is_reset_after_all():
    assert plan(while_off, Step.BUSY, server(task='migrating')) is None
    assert plan(while_off, Step.BUSY, server()) is Call.RESET


def test_a_server_that_has_just_changed_may_be_about_to_change_hosts():
    just_rebuilt = server(seconds=SOON - 1)
    assert plan(while_off, Step.DUE, just_rebuilt) is None
    assert plan(while_off, Step.DUE, just_rebuilt, LATER) is Call.RESET
