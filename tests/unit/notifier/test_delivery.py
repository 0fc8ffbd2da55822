from datetime import timedelta
from types import SimpleNamespace

from doctor.notifier.delivery import TEST_EVENT, Attempt, next_attempt
from tests.support.examples import at


def schedule(retry_for, event_type='x', error='refused', hopeless=False):
    """The seconds at which a delivery is tried, if no attempt takes time."""
    delivery = SimpleNamespace(queued_at=at(0), event_type=event_type)
    now, seconds = at(0), []
    while now:
        seconds.append((now - at(0)).total_seconds())
        attempt = Attempt(now, now, None, error, hopeless)
        now = next_attempt(delivery, attempt, timedelta(seconds=retry_for))
    return seconds


def test_the_pause_doubles_up_to_a_minute_and_the_last_try_is_at_the_end():
    doubling = [0, 0.25, 0.5, 1, 2, 4, 8, 16, 32, 64]

    assert schedule(200) == [*doubling, 124, 184, 200]


def test_what_is_not_tried_again():
    assert schedule(200, error=None) == [0]
    assert schedule(200, hopeless=True) == [0]
    assert schedule(200, TEST_EVENT) == [0]
    assert schedule(0) == [0]
