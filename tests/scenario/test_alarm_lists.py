"""Filters, searches, sorting and paging of alarms and their history."""

import json
from datetime import datetime, timedelta

import pytest
import sqlalchemy as sa

from doctor.notifier import tables
from tests.support.alarm_api import names, path_of, users, where

SERVER = '7e57ab1e-0000-4000-8000-00000000000a'


@pytest.fixture
def a(world_on_each_database):
    """The owner of three alarms: from the newest, `web`, `db` and `7`."""
    (a,) = users(world_on_each_database, 'tenant-a')
    a.create('7', severity='moderate', repeat_actions=True)
    a.create('db', severity='critical', state='ok', resource_id=SERVER)
    a.create('web', enabled=False, description='The Shop')
    return a


def test_filters_and_searches(a):
    web, db, _ = a.list()
    made = datetime.fromisoformat(db['timestamp'])
    in_tokyo = (made + timedelta(hours=9)).isoformat()

    for terms, found in [
        (['name=db'], 'db'),
        (['name=DB'], ''),
        (['name=%'], ''),
        (['State EQ  OK '], 'db'),
        (['state=insufficient data', 'enabled=TRUE'], '7'),
        (['enabled= no'], 'web'),
        (['repeat_actions=1'], '7'),
        (['severity=Critical'], 'db'),
        (['severity=low', 'severity=critical'], ''),
        (['type=threshold'], ''),
        ([f'resource_id={SERVER.upper()}'], 'db'),
        ([f'user={a.id}', f'project={a.project_id}'], 'web db 7'),
        (['all_projects= False'], 'web db 7'),
        ([f'timestamp={made.isoformat()}'], 'db'),
        ([f'timestamp= {made}Z '], 'db'),
        ([f'timestamp={in_tokyo}+09:00'], 'db'),
        ([f'timestamp={in_tokyo} 09:00'], 'db'),  # the client's bare plus
    ]:
        assert names(a.list(*terms)) == found.split(), terms
    without_op = {'q.field': 'name', 'q.value': 'db', 'q.type': 'string'}
    assert a.list(**without_op) == [db]

    is_db, is_on = {'=': {'name': 'db'}}, {'==': {'enabled': True}}
    tomorrow = made + timedelta(days=1)
    for filter, found in [
        (None, 'web db 7'),
        ({}, 'web db 7'),
        ({'=': {'name': 7.0}}, '7'),  # the client's reading of name=7
        ({'!=': {'name': 'db'}}, 'web 7'),
        ({'>': {'severity': 'low'}}, 'db 7'),
        ({'le': {'severity': 'moderate'}}, 'web 7'),
        ({'in': {'severity': ['LOW', 'critical']}}, 'web db'),
        ({'in': {'name': []}}, ''),
        ({'=': {'alarm_id': web['alarm_id'].upper()}}, 'web'),
        ({'=': {'resource_id': None}}, 'web 7'),
        ({'!=': {'resource_id': SERVER}}, 'web 7'),
        ({'>=': {'timestamp': db['timestamp']}}, 'web db'),
        ({'<': {'state_timestamp': f'{tomorrow:%Y-%m-%d}'}}, 'web db 7'),
        ({'<': {'timestamp': f'{tomorrow:%Y%m%d}'}}, 'web db 7'),
        ({'>': {'timestamp': f'{tomorrow:%Y-%m-%d %H:%M}'}}, ''),
        ({'=~': {'name': '^[a-z]+$'}}, 'web db'),
        ({'=~': {'description': '(?i)shop'}}, 'web'),
        ({'=~': {'severity': '^crit'}}, 'db'),
        ({'not': {'=~': {'resource_id': '^7e57'}}}, 'web 7'),
        ({'AND': [is_on, {'NOT': is_db}]}, '7'),
        ({'or': [is_db, {'not': is_on}]}, 'web db'),
    ]:
        assert names(a.search(filter)) == found.split(), filter
    assert a('POST', '/query/alarms', {'filter': is_db}) == [db]
    assert a('POST', '/query/alarms') == a.list()


def test_pages_follow_every_order(a):
    by_id = names(sorted(a.list(), key=lambda alarm: alarm['alarm_id']))

    for sort, order in [
        ([], 'web db 7'),
        (['timestamp'], '7 db web'),
        (['name:desc'], 'web db 7'),
        ([' Severity : DESC'], 'db 7 web'),
        (['enabled:asc', 'name:desc'], 'web db 7'),
        (['repeat_actions:desc,state:desc'], '7 db web'),
        (['resource_id:desc', 'name', 'name:desc'], 'db 7 web'),
        (['type'], ' '.join(by_id)),
    ]:
        paged, marker = [], None
        for _ in range(4):
            paged += a.list(sort=sort, limit=1, marker=marker)
            marker = paged[-1]['alarm_id'].upper()
        assert names(paged) == order.split(), sort
        assert a.list(sort=sort) == paged
    web = a.list()[0]['alarm_id']
    assert names(a.list('enabled=true', marker=web)) == ['db', '7']
    assert a.list(limit=0) == []
    orderby = json.dumps([{'enabled': 'DESC'}, {'severity': 'asc'}])
    assert names(a.search(orderby=orderby, limit=2)) == ['7', 'db']


def test_history_is_filtered_sorted_and_paged(a):
    web, db, _ = a.list()
    a.update(web, severity='critical')
    a('PUT', path_of(web, '/state'), 'alarm')

    transition, change, creation = a.history(web)

    assert [transition['type'], change['type'], creation['type']] == [
        'state transition',
        'rule change',
        'creation',
    ]
    at = change['timestamp']
    assert a.history(web, 'type=Rule Change') == [change]
    assert a.history(web, 'severity=low') == [creation]
    assert a.history(web, f'timestamp gt {at}') == [transition]
    assert a.history(web, f'timestamp ge {at}', f'timestamp le {at}') == [
        change
    ]
    assert a.history(web, f'alarm_id={db["alarm_id"]}') == []
    assert a.history(web, sort='timestamp', limit=2) == [creation, change]
    assert a.history(web, marker=change['event_id']) == [creation]
    assert a.search_history({'!=': {'type': 'creation'}}) == [
        transition,
        change,
    ]
    assert a.search_history({'=~': {'detail': 'Shop'}}) == [creation]
    assert len(a.search_history()) == 5


def test_a_bad_list_or_search_is_refused(idle):
    (a,) = users(idle, 'tenant-a')

    for params, cause in [
        (where('colour=red'), "'colour' is not one of alarm_id, description"),
        (where('audience=x'), "'audience' is not one of"),
        (where('name ne x'), 'this needs /v2/query/alarms'),
        (where('Alarm_id=x'), 'this needs /v2/query/alarms'),
        (where('enabled=maybe'), 'enabled takes true or false'),
        (where('all_projects=maybe'), 'all_projects takes true or false'),
        (where('severity=high'), 'one of low, moderate, critical'),
        (where('timestamp=yesterday'), 'timestamp takes a time'),
        (where('name=\0'), 'NUL'),
        ({'q.field': 'name'}, 'each q.field needs one q.op and one q.value'),
        ({'name': 'web'}, 'name: Unknown field'),
        ({'sort': 'rule'}, "'rule' is not one of"),
        ({'sort': 'name:up'}, "asc or desc, not 'up'"),
        ({'limit': -1}, 'limit:'),
        ({'marker': 'x'}, 'marker: nothing has the id x'),
    ]:
        refusal = a.refusal('GET', '/alarms', params=params)
        assert refusal.startswith('400') and cause in refusal, refusal
    for query, cause in [
        ({'filter': '{'}, 'filter is not valid JSON'),
        ({'filter': '[]'}, 'expected an object with one key'),
        ({'filter': {'=': {'name': 'x', 'state': 'ok'}}}, 'with one key'),
        ({'filter': {'and': []}}, '"and" takes a list'),
        ({'filter': {'like': {'name': 'x'}}}, "no operator 'like'"),
        ({'filter': {'in': {'name': 'x'}}}, '"in" takes a list'),
        ({'filter': {'=': {'name': ['x']}}}, 'cannot compare with a list'),
        ({'filter': {'=~': {'name': '('}}}, 'is no regular expression'),
        ({'filter': {'=~': {'enabled': 'x'}}}, 'enabled is not text'),
        # All that the client sends of an unquoted timestamp>2027-01-31.
        ({'filter': {'>': {'timestamp': 2027.0}}}, 'timestamp takes a time'),
        ({'filter': {'>': {'timestamp': '0001-01-01T00:00+09:00'}}}, 'a time'),
        ({'orderby': '{"name": "asc"}'}, 'orderby: expected'),
        ({'orderby': [{'name': 1}]}, 'asc or desc'),
    ]:
        refusal = a.refusal('POST', '/query/alarms', query)
        assert refusal.startswith('400') and cause in refusal, refusal


def test_each_limit_of_a_filter_can_be_reached_and_not_passed(a):
    is_db = {'=': {'name': 'db'}}

    def nested(depth):
        return is_db if depth == 1 else {'and': [nested(depth - 1)]}

    def like(pattern):
        return {'=~': {'name': pattern}}

    def one_of(count):
        return {'in': {'name': ['db'] * count}}

    for limit, of_size in [
        (10, nested),
        (100, lambda n: {'or': [one_of(100)] * n}),
        (100, one_of),
        (3, lambda n: {'or': [like('db')] * n}),
        (200, lambda n: like('db|'.ljust(n, 'x'))),
    ]:
        assert names(a.search(of_size(limit))) == ['db']
        over = {'filter': json.dumps(of_size(limit + 1))}
        refusal = a.refusal('POST', '/query/alarms', over)
        assert refusal.startswith('400 filter:') and f' {limit}' in refusal
    assert names(a.list(*['name=db'] * 100)) == ['db']
    over = where(*['name=db'] * 101)
    assert 'at most 100' in a.refusal('GET', '/alarms', params=over)


def test_too_long_a_list_is_refused_rather_than_cut(idle):
    (a,) = users(idle, 'tenant-a')
    a.create('first', enabled=False)
    with idle.doctor.db.read() as connection:
        first = connection.execute(sa.select(tables.alarms)).one()._asdict()
    copies = [
        first | {'alarm_id': str(n), 'name': f'{n:04}', 'enabled': True}
        for n in range(10_000)
    ]
    idle.doctor.db.write(lambda tx: tx.insert(tables.alarms, copies))
    too_many = '400 there are more than 10000; give a limit or a filter'

    assert a.refusal('GET', '/alarms') == too_many
    assert a.refusal('POST', '/query/alarms', {'limit': 10**30}) == too_many
    assert len(a.list('enabled=true')) == 10_000
    assert names(a.list(sort='name', limit=2)) == ['0000', '0001']
    assert len(a.search({'=~': {'name': '^0'}})) == 1000
    wider = {'filter': {'=~': {'name': '^0|first'}}}
    assert 'more than 1000 values' in a.refusal('POST', '/query/alarms', wider)
