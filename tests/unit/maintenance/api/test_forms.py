import re
from datetime import UTC, datetime, timedelta

import pytest

from doctor.core.http.errors import BadRequestError
from doctor.core.http.inputs import parse
from doctor.maintenance.api.forms import Done, NewSession, Reply

AT = (datetime.now(UTC) + timedelta(days=30)).replace(
    day=3, hour=7, minute=5, second=0, microsecond=0
)
DEFAULTS = {'lead_time': 1, 'reply_timeout': 2, 'duration': 3}


def terms(**fields):
    body = parse(NewSession, {'hosts': ['compute1']} | fields)
    return body.terms(DEFAULTS, AT)


@pytest.mark.parametrize(
    'spelling',
    [
        '%Y-%m-%d 07:05:00',
        '%Y-%m-%dT07:05Z',
        '%Y-%m-%dt07:05:00.000z',
        ' %Y/%m/%d  7:05 utc ',
        '%Y.%m.%d 08:05 +01:00',
        '%Y-%m-%dT02:05:00-0500',
    ],
)
def test_a_time_is_read_as_people_write_it(spelling):
    later = AT + timedelta(days=7)
    text = later.strftime(spelling)
    assert terms(maintenance_at=text).maintenance_at == later


@pytest.mark.parametrize(
    ('fields', 'why'),
    [
        ({'maintenance_at': '03/04/2030 07:05'}, 'the year must come first'),
        ({'maintenance_at': 'tonight'}, "maintenance_at: 'tonight' is not a"),
        ({'maintenance_at': 1900000000}, 'is not a time like'),
        ({'maintenance_at': f'{AT.year}-02-30 10:00'}, 'is not a time like'),
        ({'maintenance_at': f'{AT:%F} 10:00 CET'}, 'is not a time like'),
        ({'maintenance_at': '0001-01-01 00:00+14:00'}, 'is in the past'),
        ({'maintenance_at': '9999-12-31 23:59-12:00'}, 'more than a year'),
        ({'hosts': []}, 'give one of hosts, domain and all_hosts'),
        ({'hosts': ' , '}, 'give one of'),
        ({'domain': 'rack1'}, 'give one of'),
        ({'hosts': ['h'] * 10_001}, 'at most 10000'),
        ({'type': 'partial'}, "type: Input should be 'full' or 'reboot'"),
        ({'allowed_actions': []}, 'name at least one'),
        ({'allowed_actions': ['evacuate']}, 'allowed_actions.0: Input should'),
        ({'allowed_actions': 'migrate,leave'}, 'not allowed with the type'),
        (
            {'allowed_actions': 'migrate', 'default_action': 'live'},
            'LIVE_MIGRATE is not among the allowed actions, MIGRATE',
        ),
        ({'concurrency': 0}, 'concurrency'),
        ({'reply_timeout': -1}, 'reply_timeout'),
        ({'reply_timeout': 'nan'}, 'reply_timeout'),
        ({'duration': 0}, 'duration'),
        ({'duration': 1e30}, 'duration'),
        ({'metadata': {'a': 'b' * 300}}, 'metadata: at most 255'),
    ],
)
def test_a_bad_session_names_its_cause(fields, why):
    with pytest.raises(BadRequestError, match=re.escape(why)):
        terms(**fields)


def test_words_are_read_in_any_case_and_with_any_separator():
    clean = terms(type='reboot', allowed_actions=['LIVE_MIGRATE', 'MIGRATE'])

    assert clean == terms(
        type=' Reboot', allowed_actions='live migrate, Migrate;live-migrate'
    )
    assert (clean.default_action, clean.duration) == ('LIVE_MIGRATE', 3)
    assert terms(reply_timeout=0).reply_timeout == 0


@pytest.mark.parametrize(
    'body',
    [
        {'state': 'yes'},
        {'reason': 'no standby'},
        {'reason': 'no standby', 'state': None},
        {'reason': 'no standby', 'state': ''},
        {'reason': 'no standby', 'instance_action': 'migrate'},
        {'state': 'NACK_MAINTENANCE'},
        {'state': 'nack', 'instance_action': 'migrate'},
        {'state': 'ACK_MAINTENANCE', 'instance_actions': {'a': 'migrate'}},
    ],
)
def test_a_reply_that_could_be_misread_is_refused(body):
    with pytest.raises(BadRequestError, match='state: '):
        parse(Reply, body)


@pytest.mark.parametrize(
    ('body', 'refuses'),
    [
        ({}, False),
        ({'state': 'ack', 'reason': 'switched over'}, False),
        ({'state': 'nack', 'reason': 'no standby'}, True),
    ],
)
def test_a_plain_reply_is_taken_at_its_word(body, refuses):
    assert parse(Reply, body).refuses is refuses


@pytest.mark.parametrize('hosts', ['', [''], [' ', ',']])
def test_a_blank_host_is_not_taken_for_the_one_that_is_ready(hosts):
    with pytest.raises(BadRequestError, match='names no host'):
        parse(Done, {'hosts': hosts})
    assert parse(Done, {'hosts': []}).hosts == []
