import collections
import contextlib
import functools
import threading

import pytest

from doctor.notifier.sending.pool import Caps, FairPool, Receiver
from tests.support.waiting import wait_until


class Work:
    """Jobs that hang until they are released."""

    def __init__(self, pool):
        self.pool = pool
        self.started = collections.Counter()
        self.released = threading.Event()
        self._lock = threading.Lock()

    def submit(self, project, origin, count=1):
        receiver = Receiver(project, origin)
        self.pool.submit(
            [(receiver, functools.partial(self._job, receiver))] * count
        )

    def settles_at(self, count):
        wait_until(lambda: self.started.total() >= count)
        # A job that is let in after them shows that no more are starting.
        self.pool.submit(
            [(Receiver('', ''), (passed := threading.Event()).set)]
        )
        return passed.wait(30) and self.started.total() == count

    def _job(self, receiver):
        with self._lock:
            self.started[receiver] += 1
        self.released.wait()


@pytest.fixture
def work():
    with contextlib.closing(FairPool(Caps(64, 16, 3))) as pool:
        yield (work := Work(pool))
        work.released.set()


def test_a_receiver_has_a_cap_and_the_rest_waits_its_turn(work):
    work.submit('a', 'hung', 10)

    assert work.settles_at(3)
    work.released.set()
    assert work.settles_at(10)


def test_a_project_has_a_cap(work):
    for receiver in range(30):
        work.submit('a', receiver)

    assert work.settles_at(16)


def test_busy_receivers_leave_room_for_the_projects_others(work):
    for receiver in range(10):
        work.submit('a', receiver, 10)
    work.submit('a', 'healthy')

    wait_until(lambda: work.started['a', 'healthy'])
    assert work.settles_at(13)


def test_busy_projects_leave_room_for_others(work):
    for project in range(40):
        work.submit(project, 'hung', 10)
    work.submit('b', 'healthy')

    wait_until(lambda: work.started['b', 'healthy'])
    assert work.settles_at(51)


@pytest.mark.parametrize('neighbour', ['a', 'b'])
def test_a_receiver_that_answers_gets_its_connections_beside_hung_ones(
    work, neighbour
):
    for receiver in range(4 if neighbour == 'a' else 16):
        work.submit(neighbour, receiver, 10)
    receiver, together = (
        Receiver('a', 'healthy'),
        threading.Barrier(4, timeout=30),
    )

    work.pool.submit(
        [(receiver, lambda: None), *[(receiver, together.wait)] * 3]
    )

    together.wait()
    assert not together.broken
