import contextlib

import pytest
import sqlalchemy as sa

from doctor.core.leases import leases
from doctor.core.lookout import Lookout
from doctor.core.runtime import running
from tests.support.examples import at
from tests.support.waiting import wait_until

TICK = 0.005


def sign(name):
    return sa.select(leases).filter_by(name=name)


def raise_sign(db, name):
    row = {'name': name, 'holder': '', 'expires_at': at(0)}
    db.write(lambda tx: tx.insert(leases, [row]))


@pytest.fixture
def loops(db):
    class Loops(contextlib.ExitStack):
        lookout = Lookout(db)

        def add(self, *signs, wanted=None):
            """Returns a loop, and a list with an item for each round."""
            rounds = []

            def step():
                rounds.append(None)
                return wanted

            loop = self.lookout.loop('a loop', step, TICK, *signs)
            self.enter_context(running([loop]))
            return loop, rounds

        def await_rest(self, *loops):
            wait_until(lambda: all(loop._resting for loop in loops))

    with Loops() as loops:
        loops.enter_context(running([loops.lookout]))
        yield loops


def test_a_loop_rests_until_one_of_its_signs_shows(loops, db):
    loop, mine = loops.add(sign('a'), sign("b's"))
    other, others = loops.add(sign('c'))
    loops.await_rest(loop, other)
    before = len(mine), len(others)

    raise_sign(db, "b's")

    wait_until(lambda: len(mine) > before[0] + 10)
    assert len(others) == before[1]
    db.write(lambda tx: tx.changes(leases.delete()))
    loops.await_rest(loop)


def test_a_resting_loop_can_be_woken(loops):
    loop, rounds = loops.add(sign('a'))
    loops.await_rest(loop)
    before = len(rounds)

    loop.wake()

    wait_until(lambda: len(rounds) > before)


def test_a_distant_wake_does_not_hide_a_sign(loops):
    loop, rounds = loops.add(sign('a'))
    loops.await_rest(loop)
    before = len(rounds)
    loops.lookout.stop()

    loop.wake(3600)
    loop.note(any_sign=True)

    wait_until(lambda: len(rounds) > before)


def test_a_loop_that_asks_for_an_early_round_gets_it(loops):
    _, rounds = loops.add(sign('a'), wanted=TICK / 2)

    wait_until(lambda: len(rounds) > 50)


def test_no_loop_rests_while_the_lookout_cannot_see(loops):
    loop, rounds = loops.add(sign('a'))
    loops.await_rest(loop)
    before = len(rounds)

    loops.add(sa.select(sa.table('gone', sa.column('id'))))

    wait_until(lambda: len(rounds) > before + 10)
