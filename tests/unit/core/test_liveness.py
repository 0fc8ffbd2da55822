"""What counts as a stall. With a patience of 0, all work that is not excused
has stalled, so nothing here waits for a clock."""

import threading

import pytest

from doctor.core import liveness, loop
from doctor.core.database import Database
from tests.support.waiting import wait_until


@pytest.fixture(autouse=True)
def alone(monkeypatch):
    monkeypatch.setattr(liveness, '_under_way', set())


@pytest.fixture
def gate():
    yield (gate := threading.Event())
    gate.set()


def stalled(seconds=0):
    return {w.name for w in liveness.stalled(seconds)} & {'loop', 'job'}


def test_work_stalls_only_while_it_runs_and_waits_for_nothing():
    with liveness.working('loop'):
        assert (stalled(), stalled(3600)) == ({'loop'}, set())
        with liveness.waiting():
            with liveness.waiting():
                pass
            assert not stalled()
        assert stalled() == {'loop'}
    assert not stalled()


def fail_outside(db):
    with pytest.raises(TimeoutError), liveness.waiting():
        raise TimeoutError


@pytest.mark.parametrize(
    'sign',
    [fail_outside, lambda db: db.read().close(), lambda db: db.write(id)],
)
def test_long_work_goes_on_while_it_shows_life(sign, tmp_path):
    db = Database(f'sqlite:///{tmp_path}/db')
    with liveness.working('loop'):
        (work,) = [w for w in liveness.stalled(0) if w.name == 'loop']
        work.last_sign -= 7200
        assert stalled(3600)
        sign(db)
        assert not stalled(3600)
    db.close()


def test_a_loop_between_its_rounds_has_not_stalled():
    ran = threading.Event()
    hourly = loop.Loop('loop', ran.set, interval=3600)
    hourly.start()
    ran.wait()
    wait_until(lambda: not stalled(), 'the round to end')
    hourly.stop()
    assert not stalled()


@pytest.mark.filterwarnings('ignore::pytest.PytestWarning')
def test_a_loop_whose_thread_has_died_has_stalled():
    def die():
        raise SystemExit

    (dying := loop.Loop('loop', die, interval=3600)).start()
    dying._thread.join()

    (work,) = liveness.stalled(3600)
    assert (work.name, work.whereabouts()) == ('loop', 'its thread has ended')


def test_a_stuck_job_is_blamed_and_not_who_waits_for_it(gate):
    with liveness.working('loop'):
        with liveness.Pool(1, 'job') as pool:
            pool.submit(gate.wait, 60)
            pool.submit(int).cancel()
            wait_until(lambda: stalled() == {'job'}, 'the job to begin')
            gate.set()
        assert stalled() == {'loop'}


def test_a_broker_that_never_answers_is_no_stall(gate):
    began = threading.Event()

    def connect():
        began.set()
        gate.wait()

    connector = loop.Connector('loop', connect, interval=3600)
    connector.start()
    began.wait()
    assert not stalled()
    assert 'loop' in loop.unconnected()

    gate.set()
    wait_until(lambda: 'loop' not in loop.unconnected(), 'the connection')
    connector.stop()
