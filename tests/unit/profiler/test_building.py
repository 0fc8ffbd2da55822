from datetime import UTC, datetime, timedelta

from hypothesis import given, strategies

from doctor.profiler import (
    Mark,
    Point,
    as_json,
    building,
    draw,
    page,
    percentiles,
)
from doctor.profiler.checkpoints import CONSERVATIVE, CONVENTIONAL, DOCTOR
from tests.support.profiles import costs, lanes, skews

START = datetime(2026, 3, 4, tzinfo=UTC)


def mark(name, ms, *ids, **fields):
    at = START + timedelta(milliseconds=ms)
    return Mark(Point(name), at, name, frozenset(ids), **fields)


def build(*marks, chain=CONVENTIONAL, **fields):
    return building.build(marks, chain, {}, **fields)


def test_only_what_the_alarm_waited_for_shares_the_hundred_percent():
    profile = build(
        mark('host_down', 0),
        mark('raw_failure', 10),
        mark('found_affected', 40),
        mark('marked_host_down', 540),
        mark('handled_alarm', 100),
    )

    assert [(c.ms, c.percent) for c in profile.components] == [
        (60, 60),
        (30, 30),
        (10, 10),
        (500, None),
    ]
    assert profile.alarms.last_ms == 90


def test_the_last_alarm_is_followed_by_its_ids():
    profile = build(
        mark('notified_server_error', 0, 'a'),
        mark('notified_server_error', 50, 'b'),
        mark('transformed_event', 55, 'b'),
        mark('transformed_event', 90, 'a'),
        mark('evaluated_event', 60, 'b'),
        mark('evaluated_event', 95, 'a'),
    )

    assert costs(as_json(profile)) == {'ceilometer': 90, 'aodh-listener': 5}


def test_a_server_that_has_no_alarm_is_no_sign_of_skew():
    profile = build(
        mark('notified_server_error', 0, 'a'),
        mark('evaluated_event', 10, 'a'),
        mark('notified_server_error', 500, 'b'),
    )

    assert costs(as_json(profile)) == {'ceilometer + aodh-listener': 10}
    assert not profile.skews


def test_a_reset_that_is_answered_after_its_notification_runs_beside_it():
    profile = build(
        mark('found_affected', 0),
        mark('notified_server_error', 20),
        mark('set_server_error', 30),
    )

    assert lanes(as_json(profile)) == {
        'alarm': ['inspector + nova'],
        'servers': ['inspector'],
    }
    assert not profile.skews


def test_a_notifier_that_hears_nova_before_the_inspector_is_no_skew():
    profile = build(
        mark('set_server_error', 0),
        mark('evaluated_event', 20),
        mark('notified_server_error', 30),
        chain=CONSERVATIVE,
    )

    assert lanes(as_json(profile))['servers'] == ['nova']
    assert not profile.skews


def test_skew_is_what_rounding_cannot_explain():
    def fired_at(ms):
        second = timedelta(seconds=1)
        late = mark('fired_alarm', 0, precision=second)
        return as_json(build(mark('evaluated_event', ms), late))

    assert skews(fired_at(900)) == []
    assert fired_at(900)['notes'] == ['Dated only to the second: fired alarm.']
    assert skews(fired_at(1200)) == [('evaluated_event', 'fired_alarm', 1200)]


def test_a_receivers_fast_clock_is_found_out_by_its_answer():
    profile = build(
        mark('fired_alarm', 0, 'a'),
        mark('received_alarm', 205, 'a'),
        mark('handled_alarm', 10, 'a'),
    )

    assert skews(as_json(profile)) == [
        ('received_alarm', 'handled_alarm', 195)
    ]


def test_a_slow_recovery_leaves_the_alarm_its_own_scale():
    lines = draw(
        build(
            mark('raw_failure', 0),
            mark('handled_alarm', 12),
            mark('recovered', 90_000),
        )
    )

    axes = [line.split('─ ')[-1] for line in lines if '─' in line]
    assert axes == ['12.0 ms', '90,000 ms']


def test_percentiles_are_by_rank_and_leave_out_what_is_not_comparable():
    def took(ms, start='raw_failure', down=-5):
        ends = mark(start, 0), mark('handled_alarm', ms)
        return build(mark('host_down', down), *ends)

    odd = [took(-5), took(9000, 'fired_alarm')]
    found = percentiles.of([took(1, down=7), *map(took, range(2, 201)), *odd])

    last = found.alarms[1]
    assert (last.p50, last.p90, last.p99, last.max) == (100, 180, 198, 200)
    assert (last.count, found.skewed, found.untimed) == (200, 1, 1)
    assert {c.name: c.count for c in found.components}['monitor'] == 199


@given(
    strategies.lists(
        strategies.builds(
            mark,
            strategies.sampled_from(Point),
            strategies.integers(-100, 100) | strategies.integers(-2e12, 2e12),
            strategies.sampled_from('abc'),
        ),
        min_size=1,
    ),
    strategies.sampled_from([CONVENTIONAL, DOCTOR, CONSERVATIVE]),
    strategies.text(),
    strategies.integers(page.NARROWEST, page.WIDEST),
)
def test_any_marks_add_up_and_fit_the_terminal(marks, chain, subject, width):
    profile = build(*marks, chain=chain, subject=subject)

    shares = [c.percent for c in profile.components if c.percent]
    assert not shares or abs(sum(shares) - 100) < 1
    assert len(as_json(profile)['checkpoints']) == len(Point)
    for line in draw(profile, width) + percentiles.draw([profile] * 2, width):
        assert len(line) <= width and line.isprintable()
