import pytest

from doctor.notifier.rush import Rush


def test_a_few_deliveries_make_no_rush():
    rush = Rush()

    rush.note(15, now=0)

    assert rush.seconds_left(0) == 0


def test_a_rush_ends_with_a_lull():
    rush = Rush()

    rush.note(16, now=0)

    assert [rush.seconds_left(at) for at in (0, 0.1)] == [0.08, 0]


def test_an_endless_stream_holds_the_books_up_for_its_first_second_only():
    rush, left = Rush(), []

    for twentieth in range(100):
        rush.note(40, now=twentieth / 20)
        left.append(rush.seconds_left(twentieth / 20))
    rush.note(40, now=6)

    assert all(left[:20]) and not any(left[20:])
    assert rush.seconds_left(6) == pytest.approx(0.08)
