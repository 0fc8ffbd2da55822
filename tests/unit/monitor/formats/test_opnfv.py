import pytest

from doctor.core.http.errors import BadRequestError
from doctor.inventory.model import Host
from doctor.inventory.names import HostNames
from doctor.monitor.formats import opnfv
from doctor.monitor.reports import Fences, Sender
from doctor.monitor.rules import Rules
from doctor.monitor.verdicts import Cloud, judge

NAMES = HostNames(Host(f'compute{n}') for n in range(1, 5))


def verdict_on(report, sender, names=NAMES):
    cloud = Cloud(names.candidates, {}.get, {}.get)
    return judge(report, sender, Rules().find(report.type), cloud)


def meaning(body, sender=None):
    sender = sender or Sender('watch', Fences.STATED)
    reports = map(opnfv.parse, opnfv.split(body))
    verdicts = (verdict_on(report, sender) for report in reports)
    return [
        (v.host, 'fenced' if v.meaning.fenced else v.meaning.status)
        if v.outcome == 'accepted'
        else v.outcome
        for v in verdicts
    ]


def down(**details):
    details = {'hostname': 'compute1', **details}
    return {'type': 'compute.host.down', 'details': details}


def test_letter_case_and_spaces_change_nothing():
    details = {'HostName': ' compute1 ', 'Status': ' UP'}
    body = {
        'Events': [
            {'Event': {'TYPE': 'Compute.Host.Down ', 'Details': details}}
        ]
    }
    assert meaning(body) == [('compute1', 'up')]


@pytest.mark.parametrize('time', ['04/03/2026 5:06', 1772600767, None, '1970'])
def test_no_event_is_dropped_for_its_clock(time):
    assert meaning(down() | {'time': time}) == [('compute1', 'down')]


@pytest.mark.parametrize(
    ('said', 'never', 'stated', 'always'),
    [
        (True, 'down', 'fenced', 'fenced'),
        ('True', 'down', 'fenced', 'fenced'),
        ('false', 'down', 'down', 'fenced'),
        ('', 'down', 'down', 'fenced'),
        (None, 'down', 'down', 'fenced'),
    ],
)
def test_how_far_a_fence_is_believed(said, never, stated, always):
    for fences, expected in zip(Fences, (never, stated, always), strict=True):
        verdicts = meaning(down(fenced=said), Sender('watch', fences))
        assert verdicts == [('compute1', expected)]


def test_a_recovery_is_never_a_fence():
    sender = Sender('watch', Fences.ALWAYS)
    assert meaning(down(status='up', fenced=True), sender) == [
        ('compute1', 'up')
    ]


@pytest.mark.parametrize(
    ('details', 'cause'),
    [
        (
            {'fenced': 'maybe'},
            r'details\.fenced: Input should be a valid bool',
        ),
        ({'fenced': ' On'}, 'may be the state of its power'),
        ({'status': 'up', 'Status': 'down'}, "'status' is given twice"),
    ],
)
def test_what_is_ambiguous_is_refused(details, cause):
    with pytest.raises(BadRequestError, match=cause):
        meaning(down(**details))


def test_an_ambiguous_host_is_named_and_not_chosen():
    names = HostNames([Host('compute1.east'), Host('compute1.west')])

    verdict = verdict_on(opnfv.parse(down()), Sender('watch'), names)

    assert (verdict.outcome, verdict.host) == ('ambiguous_host', None)
    assert 'compute1.east or compute1.west' in verdict.detail


@pytest.mark.parametrize(
    ('body', 'count'),
    [
        ({'events': down()}, 1),
        ({'event': down(), 'events': [down()]}, 2),
        (down() | {'events': 3, 'status': 'firing'}, 1),
    ],
)
def test_no_wrapping_loses_an_event(body, count):
    assert meaning(body) == [('compute1', 'down')] * count


def test_what_may_be_a_recovery_is_never_taken_for_a_failure():
    assert meaning(down(status=' ')) == ['not_understood']
    for status in 'Up', 'suspected', 'info', 'resolved', 'OK':
        with pytest.raises(BadRequestError, match='inside details'):
            meaning(down() | {'status': status})


def test_a_recovery_may_spell_its_check_in_another_letter_case():
    fault = opnfv.parse(down(check_id='Ping'))
    recovery = opnfv.parse(down(check_id=' PING', status='up'))
    assert fault.check == recovery.check != ''
