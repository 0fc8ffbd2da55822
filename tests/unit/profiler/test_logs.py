import json
import re
from datetime import UTC, datetime, timedelta

import pytest

from doctor.profiler import as_json
from doctor.profiler.errors import ProfileError
from doctor.profiler.logs import grouping, patterns, profiles, reading
from tests.support.profiles import (
    REAL_LOGS,
    checkpoint,
    costs,
    having,
    lanes,
    skews,
)

EPOCH = 1772600000
OWN = [
    patterns.parse(
        rf'{point} ^\S+ {point}\b(?: host=(?P<host>\S+))?'
        r'(?: server=(?P<server>\S+))?(?: event=(?P<event>\S+))?'
    )
    for point in patterns.Point
]


def faults(logs, known=patterns.DEFAULTS):
    lines = reading.read(logs, known).lines
    found = grouping.faults_in(lines, timedelta(seconds=30))
    return [as_json(profiles.of_lines(fault, known)) for fault in found]


def real(*names, **clocks):
    return [
        reading.Log(
            str(path),
            ahead=timedelta(milliseconds=clocks.get(path.name[:4], 0)),
        )
        for path in sorted(REAL_LOGS.iterdir())
        if path.name.startswith(names or '')
    ]


@pytest.fixture
def log(tmp_path):
    def write(lines, name='some.log'):
        (tmp_path / name).write_text(''.join(f'{x}\n' for x in lines))
        return reading.Log(str(tmp_path / name))

    return write


@pytest.fixture
def story(log):
    """The faults in lines such as '1.5 raw_failure host=a'."""

    def tell(*lines):
        pairs = (line.split(' ', 1) for line in lines)
        dated = (f'{EPOCH + float(at):.3f} {rest}' for at, rest in pairs)
        return faults([log(dated)], OWN)

    return tell


def last_ms(found):
    return [(fault['subject'], fault['alarms']['last_ms']) for fault in found]


def real_lines(name):
    return (REAL_LOGS / name).read_text().splitlines()


def test_two_faults_of_the_real_chain_are_told_apart_and_accounted_for():
    first, second = faults(real())

    assert last_ms([first, second]) == [('compute3', 384), ('compute3', 394)]
    assert list(costs(second).items()) == [
        ('nova', 303),
        ('aodh-notifier', 39),
        ('ceilometer', 27),
        ('aodh-listener', 15),
        ('network + receiver', 10),
    ]
    assert sum(costs(first).values()) == 384
    assert having(second, 'missing') == [
        'host_down',
        'raw_failure',
        'found_affected',
        'received_alarm',
    ]
    assert having(second, 'not_applicable') == ['fenced', 'recovered']


def test_stock_logging_gives_both_ends(log):
    usual = [x for x in real_lines('nova-api.log') if 'requestlog' in x]

    *_, fault = faults([log(usual), *real('aodh')])

    assert costs(fault)['nova + ceilometer + aodh-listener'] == 353.356
    assert checkpoint(fault, 'set_server_error')['count'] == 2


def test_versioned_notifications_serve_where_there_are_no_others(log):
    lines = real_lines('nova-api.log')

    *_, fault = faults([log(x for x in lines if 'n.compute.inst' not in x)])

    notified = checkpoint(fault, 'notified_server_error')
    assert (notified['count'], notified['last_ms']) == (2, 340)


@pytest.mark.parametrize('names', ['nova', 'aodh', ('aodh', 'ceil')])
def test_some_of_the_logs_still_give_each_fault(names):
    found = faults(real(*([names] if isinstance(names, str) else names)))

    assert [fault['alarms']['count'] for fault in found] == [2, 2]


@pytest.mark.parametrize('behind', [30, 100, 2000, 3_600_000])
def test_a_slow_clock_is_flagged_and_does_not_mix_the_faults_up(behind):
    first, second = faults(real(aodh=behind))

    assert skews(second) == [
        ('transformed_event', 'evaluated_event', behind - 8)
    ]
    assert first['alarms']['last_ms'] == 384 - behind


def test_the_answers_to_other_alarms_are_left_out(log):
    other = (
        '2026-12-27 14:10:16.500 1 INFO aodh.notifier.rest [-] '
        'Notifying alarm <cpu-high> gets response: 200 OK.'
    )

    assert faults([*real(), log([other])]) == faults(real())


def test_a_refused_webhook_is_not_handled(log):
    *lines, answer = real_lines('aodh-notifier.log')
    refusal = answer.replace('204 No Content', '503 Service Unavailable')

    *_, fault = faults([log([*lines, refusal])])

    assert not fault['alarms']['complete']
    assert fault['notes'] == ['Alarms that are not seen to arrive: 1 of 2.']


def test_devstacks_journal_reads_like_a_file(log):
    def as_journal(line):
        time, rest = re.match(r'\S+ (\S+) \d+ (.*)', line).groups()
        rest = rest.replace('[-] ', '[\x1b[00;36m-\x1b[00;32m] ')
        rest = rest.replace(' gets', '#033[00m gets')
        return f'Dec 27 {time}000 controller aodh-notifier[7]: {rest}'

    journal = log(map(as_journal, real_lines('aodh-notifier.log')))

    assert last_ms(faults([journal])) == last_ms(faults(real('aodh-not')))


def journal_record(at, message):
    return {'MESSAGE': message, '__REALTIME_TIMESTAMP': f'{at * 1e6:.0f}'}


@pytest.mark.parametrize(
    'record',
    [
        journal_record,
        lambda at, text: journal_record(at, [*f'\x1b[m\x1b[K{text}'.encode()]),
        lambda at, text: {'message': text, 'created': at},
        lambda at, text: {
            'log': f'{text}\n',
            'time': f'{datetime.fromtimestamp(at, UTC):%FT%T.%f}000Z',
        },
    ],
)
def test_records_in_json_read_like_lines(log, record):
    def as_record(line):
        at = datetime.fromisoformat(f'{line[:23]}Z').timestamp()
        return json.dumps(record(at, line[24:]))

    lines = [x for path in REAL_LOGS.iterdir() for x in real_lines(path)]
    others = '{', '{"a":' * 5000, json.dumps(journal_record(0, [None]))

    found = faults([log([*others, *map(as_record, lines)])])

    assert list(map(costs, found)) == list(map(costs, faults(real())))


def test_greps_colours_hide_nothing(log):
    lines = real_lines('aodh-notifier.log')
    red = '\x1b[01;31m\x1b[KNotifying\x1b[m\x1b[K'

    found = faults([log(x.replace('Notifying', red) for x in lines)])

    assert last_ms(found) == last_ms(faults(real('aodh-not')))


def test_a_copy_of_a_log_counts_once(log):
    copies = [log(real_lines(p), p.name) for p in REAL_LOGS.iterdir()]

    assert faults([*real(), *copies]) == faults(real())


def test_long_lines_that_nearly_fit_are_passed_over(log):
    starts = (
        'Notifying alarm a b with severity low from ok to alarm with action ',
        '"POST /servers/a/action" status: 202 calling method: ',
    )

    assert faults([*real(), log(x * 2000 for x in starts)]) == faults(real())


def test_a_file_that_is_no_utf_8_is_named(tmp_path):
    path = tmp_path / 'wide.log'
    path.write_text((REAL_LOGS / 'nova-api.log').read_text(), 'utf-16')

    findings = reading.read([reading.Log(str(path))], patterns.DEFAULTS)

    assert findings.remarks == [
        f'{path} is not UTF-8 text; unpack or convert it.'
    ]


def test_opnfvs_samples_are_known(log):
    def said(text, ms):
        # The time in the text is the one that counts.
        return (
            f'2020-01-01 00:00:00,000 x.py 1 INFO {text} {EPOCH + ms / 1000}'
        )

    server = '<Server: doctor_vm0>'
    lines = [
        f'doctor set link down at {EPOCH}.000000000',
        said('doctor monitor detected at', 125),
        said('event posted in sample inspector at', 250),
        said(f'doctor mark vm({server}) error at', 375),
        said(f'doctor compute.instance.update vm({server}) error', 400),
        said('doctor consumer notified at', 500),
        said('doctor mark host(node-4.domain.tld) down at', 750),
    ]

    (fault,) = faults([log(lines)])

    assert last_ms([fault]) == [('node-4.domain.tld', 375)]
    assert lanes(fault)['host'] == ['force-down']
    assert costs(fault)['monitor'] == 125
    assert checkpoint(fault, 'notified_server_error')['last_ms'] == 275


def test_hosts_that_fail_together_have_a_fault_each(story):
    found = story(
        '0.00 raw_failure host=a.example.org',
        '0.01 raw_failure host=b',
        '0.10 notified_server_error host=A server=1 event=x',
        '0.11 notified_server_error host=b server=2 event=y',
        '0.21 fired_alarm event=y',
        '0.50 fired_alarm event=x',
    )

    assert last_ms(found) == [('a.example.org', 500), ('b', 200)]


def test_faults_in_quick_succession_are_cut_where_each_begins(story):
    found = story(
        *('0 host_down', '5 raw_failure', '5.1 received_alarm'),
        *('6 host_down', '11 raw_failure', '11.2 received_alarm'),
    )

    assert last_ms(found) == [(None, 100), (None, 200)]
    assert [costs(fault)['monitor'] for fault in found] == [5000, 5000]


def test_a_monitor_that_repeats_itself_makes_one_fault(story):
    found = story('0 raw_failure', '1 raw_failure', '1.5 received_alarm')

    assert last_ms(found) == [(None, 1500)]


def test_slow_steps_and_a_backlog_stay_with_their_fault(story):
    (fault,) = story(
        '0 host_down host=a',
        '60 raw_failure host=a',
        '61 notified_server_error server=1 event=x',
        '200 fired_alarm event=x',
        '201 received_alarm',
        '300 fenced host=a',
        '600 recovered host=a',
        '9000 notified_server_error server=2',
    )

    assert fault['alarms']['last_ms'] == 141_000
    assert lanes(fault)['recovery'] == ['recovery']
    assert costs(fault)['monitor'] == 60_000


def test_too_many_checkpoints_are_refused(log, monkeypatch):
    monkeypatch.setattr(reading, 'MAX_LINES', 3)

    with pytest.raises(ProfileError, match='more than 3 lines'):
        faults(real())
