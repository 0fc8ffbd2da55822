"""Witnesses and the quiet period, against a plain model, in any order."""

from datetime import timedelta

from hypothesis import given, settings
from hypothesis import strategies as st

from doctor.inspector.faults import evidence, voices
from doctor.inspector.faults.fault import DOWN, State
from doctor.inspector.faults.voices import Voice
from doctor.inventory.subjects import Rule, Subject
from doctor.messages import Reported
from tests.support.examples import at

QUIET = 10
VOICES = [Voice('a'), Voice('a', 'second check'), Voice('b'), Voice('c')]
REPORTS = st.tuples(
    st.sampled_from(VOICES),
    st.sampled_from(['down', 'suspected', 'up', 'up']),
    st.sampled_from([1, 1, 7, 11]),
)


def hear(fault, testimony, voice, status, second, rule):
    report = Reported(
        report_id='r',
        **voice._asdict(),
        received_at=at(second),
        status=status,
        subject=Subject(host='h'),
        rule=rule,
    )
    if fault is None and evidence.opens_a_fault(report, testimony):
        fault = evidence.opened('f', report, None)
    if fault:
        quiet = timedelta(seconds=QUIET)
        fault = evidence.reported(fault, report, testimony, at(second), quiet)
    own = testimony.get(voice, voices.Testimony())
    testimony[voice] = own.with_report(report)
    return fault


@settings(max_examples=300)
@given(
    st.lists(REPORTS, min_size=20),
    st.builds(
        Rule,
        witnesses=st.integers(1, 3),
        response=st.sampled_from(['fail', 'warn']),
    ),
)
def test_a_fault_is_what_its_witnesses_make_it(reports, rule):
    fault, testimony, second = None, {}, 0
    words, established, over_at = {}, False, None
    for voice, status, pause in reports:
        second += pause
        fault = fault and evidence.aged(fault, at(second), None)
        ended = over_at is not None and second >= over_at + QUIET
        assert bool(fault and fault.state is State.CLEARED) == ended
        if ended:
            fault, words, established, over_at = None, {}, False, None

        fault = hear(fault, testimony, voice, status, second, rule)

        words[voice] = status
        down = {v.witness for v in words if words[v] == 'down'}
        established = established or len(down) >= rule.witnesses
        if down if established else {*words.values()} != {'up'}:
            over_at = None
            assert fault.state in (DOWN if established else [State.SUSPECTED])
        elif fault:
            over_at = over_at or second
            assert fault.state is State.RECOVERING
