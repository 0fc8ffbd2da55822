from datetime import timedelta
from types import SimpleNamespace

from doctor.notifier.sending.delivery import TEST_EVENT, Attempt, next_attempt
from tests.support.examples import at


def schedule(
    retry_for,
    event_type='x',
    error='refused',
    is_final=False,
    start=0,
    attempts=0,
):
    """The seconds at which a delivery is tried, if no attempt takes time."""
    delivery = SimpleNamespace(queued_at=at(0), event_type=event_type)
    now, seconds = at(start), []
    while now:
        delivery.attempts = attempts + len(seconds)
        seconds.append((now - at(0)).total_seconds())
        attempt = Attempt(now, now, None, error, is_final)
        now = next_attempt(delivery, attempt, timedelta(seconds=retry_for))
    return seconds


def test_the_pause_doubles_up_to_a_minute_and_the_last_try_is_at_the_end():
    doubling = [0, 0.25, 0.75, 1.75, 3.75, 7.75, 15.75, 31.75, 63.75]

    assert schedule(200) == [*doubling, 123.75, 183.75, 200]


def test_a_replay_or_a_wait_in_line_starts_with_a_short_pause():
    assert schedule(200, start=100)[:3] == [100, 100.25, 100.75]
    assert schedule(200, attempts=70)[:3] == [0, 0.5, 1.5]


def test_what_is_not_tried_again():
    assert schedule(200, error=None) == [0]
    assert schedule(200, is_final=True) == [0]
    assert schedule(200, TEST_EVENT) == [0]
    assert schedule(0) == [0]
