"""The overview never says that all is well when that is not known."""

import dataclasses
from datetime import UTC, datetime, timedelta

import pytest

from doctor.dashboard import situation, verdicts
from doctor.dashboard.reading import Listing, ReadError
from doctor.dashboard.situation import Situation
from doctor.messages import PROBE
from doctor.monitor.drills import records
from doctor.monitor.verdicts import Outcome

NOW = datetime(2026, 3, 1, tzinfo=UTC)
SERVICES = 'api', 'inspector', 'monitor', 'notifier'
UNREAD = Listing(error=ReadError(503, 'the database is unavailable'))


def ago(**length):
    return (NOW - timedelta(**length)).isoformat()


def services(*more, **states):
    states = dict.fromkeys(SERVICES, 'up') | states
    return [
        {'service': name, 'state': state, 'host': 'ctl', 'problem': 'old map'}
        for name, state in [*states.items(), *more]
    ]


def actions(**changes):
    calm = {'paused_at': None, 'braked_at': None, 'dry_run': False}
    return [calm | {'hosts_held': [], 'evacuation_enabled': True} | changes]


def host(**changes):
    own = {'name': 'c1', 'state': 'ok', 'protected': True, 'server_count': 1}
    return own | changes


def probe(*not_answering, running=True):
    return {'running': running, 'not_answering': list(not_answering)}


def probed_only(*probes):
    """What the probes said once is no sign that they still watch."""
    said = report('accepted', ago(days=3)) | {'sender': f'{PROBE}ctl'}
    return {'probes': list(probes), 'reports': [said]}


def server(id='s1', step='reset', stage=None, **changes):
    return {
        'server_id': id,
        'name': id,
        'project_id': 'blue',
        'step': step,
        'told_at': ago(hours=1),
        'outcome': None,
        'evacuation': stage and {'stage': stage},
    } | changes


def delivery(state, **changes):
    own = {'id': state, 'project_id': 'blue', 'finished_at': ago(hours=1)}
    return own | {'state': state} | changes


def fault(**changes):
    """As the lists of a situation."""
    own = {
        'id': 'f1',
        'subject': 'c1',
        'host': 'c1',
        'scope': 'host',
        'state': 'fenced',
        'response': 'fail',
        'reason': '',
        **dict.fromkeys(['domain', 'problem', 'closed_at']),
        **{name: [] for name in ('hosts', 'servers', 'ports', 'deliveries')},
        **changes,
    }
    return {'faults': [own], 'details': [own] * (own['response'] == 'fail')}


def report(outcome, at, type='compute.host.down'):
    own = {'type': type, 'sender': 'zabbix', 'detail': 'no host c9'}
    return own | {'outcome': outcome, 'received_at': at}


def aftermath(**changes):
    return {'aftermaths': [{'servers': [], 'quarantined': []} | changes]}


def session(failed=0, work='manual', state='in_maintenance'):
    window = {'host': 'c1', 'overdue': False, 'problem': None}
    window |= {'work': work, 'state': state}
    return {
        'sessions': [{'failed': failed, 'under_way': [window]}],
        'services': services(maintenance='up'),
    }


HEARD = report('accepted', ago(days=3))


def judge(**changes):
    lists = {field.name: [] for field in dataclasses.fields(Situation)}
    lists |= {'services': services(), 'actions': actions(), 'hosts': [host()]}
    lists['reports'] = [HEARD]
    lists = {
        name: value if isinstance(value, Listing) else Listing(value)
        for name, value in (lists | changes).items()
    }
    now = Situation(**lists | {'now': NOW})
    return (
        verdicts.broken(now),
        verdicts.affected(now, {'blue': 'Blue Ltd'}),
        verdicts.protected(now),
    )


def said(verdict):
    return ' '.join(point.text for point in verdict.points)


CALM = 'No', 'Nobody', 'Yes'
PARTLY = 'No', 'Nobody', 'Partly'
HELD = 'No', 'Nobody', 'No'
UNSURE = 'No', 'Nobody', 'Not known'
BLIND = 'Not known', 'Not known'


@pytest.mark.parametrize(
    ('changes', 'answers'),
    [
        ({}, CALM),
        *(
            ({'services': services(**{name: state})}, answers)
            for state in ('down', 'stalled', 'stopped', 'absent')
            for name, answers in (
                ('inspector', (*BLIND, 'No')),
                ('monitor', (*BLIND, 'No')),
                ('notifier', HELD),
            )
        ),
        ({'services': []}, (*BLIND, 'No')),
        ({'services': services(inspector='impaired')}, (*BLIND, 'Partly')),
        ({'services': services(('inspector', 'down'))}, PARTLY),
        ({'services': services(('inspector', 'stopped'))}, CALM),
        ({'services': services(maintenance='absent')}, CALM),
        ({'services': services(maintenance='down')}, PARTLY),
        ({'blocks': [{'state': 'waiting'}]}, PARTLY),
        ({'blocks': [{'state': 'overdue'}]}, ('Yes', 'Nobody', 'Partly')),
        ({'hosts': []}, (*BLIND, 'No')),
        ({'hosts': [host(protected=False)]}, PARTLY),
        ({'actions': actions(paused_at=ago(hours=1))}, HELD),
        ({'actions': actions(braked_at=ago(hours=1))}, HELD),
        ({'actions': actions(hosts_held=['c1'])}, HELD),
        ({'actions': actions(dry_run=True)}, PARTLY),
        ({'silences': [{}]}, PARTLY),
        ({'pending': [delivery('pending')]}, PARTLY),
        ({'failed': [delivery('failed')]}, PARTLY),
        ({'failed': [delivery('failed', finished_at=ago(days=2))]}, CALM),
        (
            {'reports': [report('unknown_host', ago(minutes=5)), HEARD]},
            (*BLIND, 'Partly'),
        ),
        ({'reports': [report('unknown_host', ago(hours=2)), HEARD]}, CALM),
        ({'reports': []}, UNSURE),
        (
            {'reports': [report('no_fault', ago(hours=2), records.TYPE)]},
            UNSURE,
        ),
        ({'reports': [], 'probes': [probe()]}, CALM),
        (probed_only(), UNSURE),
        (probed_only(probe(running=False)), UNSURE),
        (probed_only(probe('c1')), PARTLY),
        (probed_only(probe('c1'), probe()), CALM),
        (probed_only(probe('c1'), probe(running=False)), PARTLY),
        (probed_only(probe(), probe(running=False)), CALM),
        (
            probed_only(probe('c1'))
            | fault()
            | {'hosts': [host(state='fenced', server_count=0)]},
            ('Yes', 'Nobody', 'Yes'),
        ),
        ({'probes': [probe('c1')]}, CALM),
        ({'probes': [probe(running=False)]}, PARTLY),
        (session(), CALM),
        (session(failed=1), ('Yes', 'Nobody', 'Yes')),
        (session(work='command_failed'), ('Yes', 'Nobody', 'Yes')),
        ({'failed_sessions': [{}]}, ('Yes', 'Nobody', 'Yes')),
        (aftermath(), CALM),
        (aftermath(servers=[server()]), ('Yes', '1 project', 'Yes')),
        (aftermath(quarantined=['c1']), ('Yes', 'Nobody', 'Yes')),
        ({'aftermaths': Listing(truncated=True)}, (*BLIND, 'Yes')),
        (fault(state='awaiting_fence'), ('Yes', 'Not known', 'Partly')),
        (
            fault(state='restoring', servers=[server(step='failed')]),
            ('Yes', '1 project', 'Partly'),
        ),
        ({'reports': [report('no_fault', ago(minutes=5))]}, CALM),
        ({'faults': Listing(truncated=True)}, (*BLIND, 'Not known')),
        ({'hosts': Listing([host()], truncated=True)}, (*BLIND, 'Not known')),
        ({'details': Listing(truncated=True)}, ('No', *BLIND)),
        ({'actions': UNREAD}, UNSURE),
        (fault(), ('Yes', 'Not known', 'Yes')),
        (
            fault() | {'hosts': [host(server_count=0)]},
            ('Yes', 'Nobody', 'Yes'),
        ),
        (fault(servers=[server()]), ('Yes', '1 project', 'Yes')),
        (fault(servers=[server(stage='done')]), ('Yes', 'Nobody', 'Yes')),
        (
            fault(servers=[server(stage='failed')]),
            ('Yes', '1 project', 'Partly'),
        ),
        (
            fault(state='suspected', servers=[server()]),
            ('Perhaps', 'Not known', 'Yes'),
        ),
        *(
            (fault(servers=[mended]), ('Yes', 'Nobody', 'Yes'))
            for mended in (
                server(outcome='deleted'),
                server(outcome='moved', stage='failed'),
                server(outcome='rebooted', step='failed'),
                server(told_at=None, step='left_alone'),
            )
        ),
        (fault(state='silenced') | session(), ('No', 'Not known', 'Yes')),
        (
            fault(state='silenced') | session(state='asking'),
            ('Yes', 'Not known', 'Yes'),
        ),
        (fault() | session(), ('Yes', 'Not known', 'Yes')),
        (fault(state='silenced'), ('Yes', 'Not known', 'Yes')),
        (fault(state='open', response='warn'), ('Yes', 'Nobody', 'Yes')),
        (fault(scope='monitor', response='warn'), ('Yes', 'Nobody', 'Partly')),
        (fault(problem='Nova is down'), ('Yes', 'Not known', 'Partly')),
        (
            fault(servers=[server()]) | {'services': services(monitor='down')},
            ('Yes', 'At least 1 project', 'No'),
        ),
    ],
)
def test_the_answers(changes, answers):
    found = judge(**changes)

    assert tuple(verdict.answer for verdict in found) == answers
    for verdict, good in zip(found, CALM, strict=True):
        assert (verdict.tone == 'ok') == (verdict.answer == good)


@pytest.mark.parametrize(
    'name', [field.name for field in dataclasses.fields(Situation)][1:]
)
def test_no_failed_read_goes_unsaid(name):
    doubtful = [v for v in judge(**{name: UNREAD}) if v.tone != 'ok']

    assert any('the database is unavailable' in said(v) for v in doubtful)


@pytest.mark.parametrize(
    ('states', 'text'),
    [
        ([], 'No alarm has fired for 1 project.'),
        (['delivered'], 'Alarms have reached each of them.'),
        (['delivered', 'pending'], '1 delivery pending.'),
        (['delivered', 'failed'], '1 delivery failed.'),
    ],
)
def test_owners_count_as_told_only_once_all_has_arrived(states, text):
    deliveries = list(map(delivery, states))

    _, affected, _ = judge(**fault(servers=[server()], deliveries=deliveries))

    assert said(affected) == f'Blue Ltd 1 server down. {text}'


@pytest.mark.parametrize('enabled', [True, False])
def test_a_yes_says_when_nothing_would_be_evacuated(enabled):
    *_, protected = judge(actions=actions(evacuation_enabled=enabled))

    assert protected.answer == 'Yes'
    assert ('Evacuation is off' in said(protected)) is not enabled


def test_a_yes_says_what_watches_the_hosts():
    hosts = [host(), host(name='c2')]

    *_, protected = judge(hosts=hosts, probes=[probe('c2')])

    assert said(protected).endswith(
        '1 of 2 hosts answered the probes. '
        'The last report came 3 d ago, from zabbix.'
    )


def test_each_outcome_that_opens_no_fault_is_searched_for():
    assert {*situation.LOST, 'accepted', 'no_fault'} == set(Outcome)


def test_a_problem_of_a_domains_host_counts():
    hosts = fault(id='member', problem='Nova is down')['faults']

    *_, protected = judge(**fault(scope='domain', state='open', hosts=hosts))

    assert said(protected) == 'A problem hinders the work on c1.'


def test_a_domains_hosts_are_counted_and_its_ended_ones_are_not():
    hosts = [
        fault(id=name, subject=name, closed_at=closed_at)['faults'][0]
        for name, closed_at in (
            ('c10', None),
            ('c2', None),
            ('c3', ago(days=1)),
        )
    ]

    broken, *_ = judge(
        **fault(scope='domain', state='open', domain='rack1', hosts=hosts)
    )

    assert said(broken) == '1 domain down: rack1. 2 hosts down: c2, c10.'
