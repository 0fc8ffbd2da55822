import pytest

from doctor.notifier.sending.burst import Burst


def test_a_few_deliveries_make_no_burst():
    burst = Burst()

    burst.note(15, now=0)

    assert burst.seconds_left(0) == 0


def test_a_burst_ends_with_a_lull():
    burst = Burst()

    burst.note(16, now=0)

    assert [burst.seconds_left(at) for at in (0, 0.1)] == [0.08, 0]


def test_an_endless_stream_holds_recording_up_for_its_first_second_only():
    burst, left = Burst(), []

    for twentieth in range(100):
        burst.note(40, now=twentieth / 20)
        left.append(burst.seconds_left(twentieth / 20))
    burst.note(40, now=6)

    assert all(left[:20]) and not any(left[20:])
    assert burst.seconds_left(6) == pytest.approx(0.08)
