"""One alarm on Aodh's routes: what is taken, stored and refused."""

import json

import requests

from tests.support.alarm_api import URL, body, path_of, rule, users

SERVER = '7e57ab1e-0000-4000-8000-00000000000a'


def constraint(name='night', **fields):
    return {'name': name, 'start': '0 23 * * *', 'duration': 60} | fields


def urls(count):
    return [f'{URL}/{n}' for n in range(count)]


def test_create_list_show_delete(world_on_each_database):
    world = world_on_each_database
    (a,) = users(world, 'tenant-a')

    created = a.send('POST', '/alarms', body('é😀', description='😀' * 2000))

    alarm = created.json()
    path = path_of(alarm)
    assert created.status_code == 201
    assert created.headers['Location'] == f'{world.doctor.api}/v2{path}'
    assert (alarm['name'], alarm['description']) == ('é😀', '😀' * 2000)
    assert (alarm['project_id'], alarm['user_id']) == (a.project_id, a.id)
    assert a('GET', path) == alarm
    assert a('GET', f'/alarms/{alarm["alarm_id"].upper()}') == alarm
    assert a.list() == [alarm]
    assert a.status('DELETE', path) == 204
    assert a.refusal('GET', path) == f'404 Alarm {alarm["alarm_id"]} not found'
    assert a.list() == a.search_history() == []


def test_an_alarm_is_shown_as_aodh_shows_it(idle, sample):
    (a,) = users(idle, 'tenant-a')
    exchange = sample('aodh/api.create.json')
    aodh = exchange['response']['body']

    ours = a('POST', '/alarms', exchange['request']['body'])

    assert ours.keys() == aodh.keys()
    for key in aodh:
        if not key.endswith(('_id', 'timestamp')):
            assert ours[key] == aodh[key]


def test_the_versions_need_no_token_and_the_rest_does(idle):
    idle.doctor.start('api')
    api = idle.doctor.api

    (version,) = requests.get(api).json()['versions']['values']
    refused = requests.get(f'{api}/v2/alarms')

    links = [{'rel': 'self', 'href': f'{api}/v2'}]
    assert version == {'id': 'v2', 'status': 'stable', 'links': links}
    assert refused.status_code == 401
    assert 'X-Auth-Token' in refused.json()['error_message']['faultstring']


def test_put_replaces_all_but_the_servers_own_fields(idle):
    (a,) = users(idle, 'tenant-a')
    plain = a.create()
    full = a.create(
        description='The shop',
        enabled=False,
        severity='critical',
        state='ok',
        alarm_actions=[URL],
        time_constraints=[constraint()],
        resource_id=SERVER,
    )
    forged = {'alarm_id': 'x', 'timestamp': 'x', 'state_reason': 'x'}

    renamed = a('PUT', path_of(full), full | forged | {'name': 'shop'})
    emptied = a('PUT', path_of(full), body())

    assert renamed['timestamp'] > full['timestamp']
    assert renamed | {'timestamp': 0} == full | {
        'name': 'shop',
        'timestamp': 0,
    }
    assert emptied.keys() == plain.keys()
    assert {key for key in plain if emptied[key] != plain[key]} == {
        'alarm_id',
        'timestamp',
        'state_timestamp',
        'evaluate_timestamp',
        'state_reason',
    }
    assert a('GET', path_of(full)) == emptied


def test_history_has_each_change_and_no_password(idle):
    (a,) = users(idle, 'tenant-a')
    secret = 'http://me:sesame@receiver.invalid/down?key=sesame'
    alarm = a.create(alarm_actions=[secret])

    a.update(alarm)
    a.update(alarm, ok_actions=[secret], enabled=False)
    assert a('PUT', path_of(alarm, '/state'), ' OK ') == 'ok'

    history = a.history(alarm)
    hidden = ['http://***@receiver.invalid/down?***']
    assert [(e['type'], json.loads(e['detail'])) for e in history[:-1]] == [
        (
            'state transition',
            {'state': 'ok', 'state_reason': 'Manually set via API'},
        ),
        ('rule change', {'ok_actions': hidden, 'enabled': False}),
    ]
    assert json.loads(history[-1]['detail'])['alarm_actions'] == hidden
    assert {
        (e['user_id'], e['project_id'], e['on_behalf_of']) for e in history
    } == {(a.id, a.project_id, a.project_id)}
    now = a('GET', path_of(alarm))
    assert now['alarm_actions'] == [secret]
    assert now['state_timestamp'] > alarm['state_timestamp']


def test_either_type_is_narrowed_by_resource_id(world):
    (a,) = users(world, 'tenant-a')
    one, other = world.ids('compute1', 'tenant-a')
    failure = rule(('state', 'error'))['event_rule']
    for type, server in [('notification', one), ('event', other)]:
        given = {
            'name': type,
            'type': type,
            f'{type}_rule': failure,
            'resource_id': server.upper(),
            'alarm_actions': [f'{world.receiver.url}/{type}'],
        }
        alarm = a('POST', '/alarms', given)

        assert (alarm['type'], alarm['resource_id']) == (type, server)
        assert [key for key in alarm if '_rule' in key] == [f'{type}_rule']
        assert a.update(alarm)[f'{type}_rule'] == alarm[f'{type}_rule']
        assert [x['name'] for x in a.list(f'type={type}')] == [type]

    world.report('compute1')

    world.wait_for_deliveries('compute1')
    assert sorted((w.path, w.server_id) for w in world.receiver.webhooks) == [
        ('/event', other),
        ('/notification', one),
    ]


def test_a_cloud_may_require_resource_id(idle):
    idle.doctor.configure(api={'require_resource_id': True})
    (a,) = users(idle, 'tenant-a')
    required = '400 resource_id: this cloud requires it'

    alarm = a.create(resource_id=SERVER)

    assert a.refusal_of() == required
    assert a.refusal_of(**rule(('instance_id', SERVER))) == required
    assert a.refusal('PUT', path_of(alarm), body()) == required
    assert a.list() == [alarm]


def test_an_alarm_from_before_stricter_settings_can_still_be_changed(idle):
    (a,) = users(idle, 'tenant-a')
    alarm = a.create(alarm_actions=urls(3))
    idle.doctor.configure(
        api={'require_resource_id': True, 'alarm_max_actions': 1}
    )
    idle.doctor.restart('api')

    assert a.update(alarm, enabled=False)['enabled'] is False
    assert a.update(alarm, alarm_actions=urls(2))['alarm_actions'] == urls(2)
    assert a.refusal('PUT', path_of(alarm), alarm) == (
        '400 alarm_actions: an alarm may have at most 1'
    )


def test_ordinary_spellings_are_understood(idle):
    (a,) = users(idle, 'tenant-a')

    def term(trait, value, op='eq', type=''):
        field = f'traits.{trait}'
        return {'field': field, 'op': op, 'type': type, 'value': value}

    for key, given, stored in [
        ('type', ' Event ', 'event'),
        ('severity', 'CRITICAL ', 'critical'),
        ('state', 'Insufficient Data', 'insufficient data'),
        ('enabled', 'False', False),
        ('ok_actions', None, []),
        ('ok_actions', [f' {URL}\n', URL], [URL]),
        ('time_constraints', None, []),
        ('resource_id', f' {SERVER.replace("-", "").upper()}', SERVER),
        ('resource_id', 'Not a UUID', 'Not a UUID'),
    ]:
        assert a.create(**{key: given})[key] == stored
    for given, stored in [
        (None, []),
        (
            [{'field': ' Traits.VCPUs ', 'op': 'GE', 'value': 2}],
            [term('vcpus', '2', 'ge')],
        ),
        (  # what the client makes of "traits.state = error"
            [term('state ', ' error')],
            [term('state', 'error')],
        ),
        (
            [term('instance_id', SERVER.upper(), type='String')],
            [term('instance_id', SERVER, type='string')],
        ),
        (
            [{'field': 'traits.a', 'op': None, 'type': None, 'value': True}],
            [term('a', 'true')],
        ),
        (
            'traits.state != error; traits.vcpus >= integer::2;',
            [
                term('state', 'error', 'ne'),
                term('vcpus', '2', 'ge', 'integer'),
            ],
        ),
    ]:
        alarm = a.create(event_rule={'event_type': ' a.* ', 'query': given})
        assert alarm['event_rule'] == {'event_type': 'a.*', 'query': stored}


def test_a_bad_alarm_is_refused_in_aodhs_format(idle):
    (a,) = users(idle, 'tenant-a')
    alarm = a.create()

    def term(**fields):
        return rule({'field': 'traits.vcpus', 'value': 'x'} | fields)

    def constraints(*given):
        return {'time_constraints': given}

    for change, cause in [
        (
            {'type': 'threshold', 'threshold_rule': {}},
            "only alarms of type event or notification, not 'threshold'",
        ),
        ({'type': 'composite'}, "or notification, not 'composite'"),
        ({'type': 'notification'}, 'needs notification_rule, and no other'),
        ({'notification_rule': {}}, 'needs event_rule, and no other'),
        ({'event_rule': None}, 'needs event_rule'),
        ({'colour': 'red'}, 'colour: Unknown field'),
        ({'name': ' '}, 'name:'),
        ({'name': 'a\0'}, 'NUL'),
        ({'severity': 'high'}, "'low', 'moderate' or 'critical'"),
        ({'state': 'fine'}, "'ok', 'alarm' or 'insufficient data'"),
        ({'resource_id': ' '}, 'resource_id:'),
        ({'alarm_actions': URL}, 'alarm_actions: Input should be a valid'),
        ({'alarm_actions': ['file:///tmp/x']}, 'http:// or https://'),
        ({'alarm_actions': ['test://']}, 'http:// or https://'),
        ({'ok_actions': [f'TRUST+{URL}']}, 'makes no Keystone trusts'),
        (term(field='state'), 'write traits.state'),
        (term(field='traits.'), 'names no trait'),
        (term(field='traits.' + 'İ' * 200), 'at most 255'),
        (term(field='traits.host'), 'traits.host would never match'),
        (term(type='integer'), "'x' is no integer"),
        (term(type='boolean'), "'x' is no boolean"),
        (term(type='datetime'), 'query.0.type:'),
        (term(op='like'), 'query.0.op:'),
        ({'event_rule': {'query': 'error'}}, 'not like traits.state=error'),
        (
            rule(('instance_id', 'x')) | {'resource_id': 'y'},
            'no event is about both x and y',
        ),
        (constraints(constraint(start='dusk')), 'no cron expression'),
        (constraints(constraint(timezone='Mars')), "no time zone is 'Mars'"),
        (constraints(constraint(duration=-1)), 'duration:'),
        (constraints(constraint(), constraint()), 'different names'),
    ]:
        for request in [('POST', '/alarms'), ('PUT', path_of(alarm))]:
            refusal = a.refusal(*request, body() | change)
            assert refusal.startswith('400') and cause in refusal, refusal
    for state in ('fine', {'state': 'ok'}, None):
        assert a.refusal('PUT', path_of(alarm, '/state'), state)[:3] == '400'
    assert a.refusal('POST', '/alarms', []) == (
        '400 expected a JSON object, not a list'
    )
    assert a.list() == [alarm]


def test_each_limit_can_be_reached_and_not_passed(idle):
    (a,) = users(idle, 'tenant-a')

    for limit, of_size in [
        (255, lambda n: {'name': 'x' * n}),
        (2000, lambda n: {'description': 'x' * n}),
        (10, lambda n: {'alarm_actions': urls(n)}),
        (10, lambda n: {'ok_actions': urls(n)}),
        (10, lambda n: {'insufficient_data_actions': urls(n)}),
        (2048, lambda n: {'alarm_actions': [f'{URL}/'.ljust(n, 'x')]}),
        (20, lambda n: rule(*[('state', 'error')] * n)),
        (20, lambda n: {'event_rule': {'query': 'traits.a=b;' * n}}),
        (255, lambda n: rule(('state', 'x' * n))),
        (255, lambda n: rule(event_type='x' * n)),
        (
            20,
            lambda n: {
                'time_constraints': [constraint(str(i)) for i in range(n)]
            },
        ),
    ]:
        a.create(**of_size(limit))
        refusal = a.refusal_of(**of_size(limit + 1))
        assert refusal.startswith('400') and f'at most {limit}' in refusal
