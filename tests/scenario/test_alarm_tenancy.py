"""Who may see and change which alarms."""

import json

from tests.support.alarm_api import body, names, path_of, rule, users, where

ON_HOSTS = rule(('host', 'compute1'), event_type='doctor.host.*')
NOBODY = {'alarm_id': '7e57ab1e-0000-4000-8000-00000000000b'}


def requests_for(alarm):
    return [
        ('GET', path_of(alarm)),
        ('GET', path_of(alarm, '/state')),
        ('GET', path_of(alarm, '/history')),
        ('PUT', path_of(alarm), body()),
        ('PUT', path_of(alarm, '/state'), 'ok'),
        ('DELETE', path_of(alarm)),
    ]


def assert_hidden(user, alarm, entry):
    """Every answer is the one that an alarm which never existed would get."""

    def answers(alarm, event_id):
        id = alarm['alarm_id']
        said = [user.refusal(*request) for request in requests_for(alarm)]
        said += [
            user.refusal('GET', path, params={'marker': marker})
            for path, marker in [
                ('/alarms', id),
                (path_of(own, '/history'), event_id),
            ]
        ]
        return [text.replace(id, '').replace(event_id, '') for text in said]

    (own,) = user.list()
    (own_entry,) = user.history(own)
    assert answers(alarm, entry['event_id']) == answers(NOBODY, 'no-entry')
    assert user.status('GET', path_of(alarm)) == 404

    by_id = {'=': {'alarm_id': alarm['alarm_id']}}
    for filter in [
        None,
        {'or': [by_id, {'not': by_id}]},
        {'in': {'user_id': [user.id, alarm['user_id']]}},
        {'in': {'project_id': [user.project_id, alarm['project_id']]}},
        {'!=': {'project': 'x'}},
        {'=~': {'alarm_id': '.'}},
    ]:
        assert user.search(filter) == [own], filter
        assert user.search_history(filter) == [own_entry], filter
    assert user.search(by_id) == user.search_history(by_id) == []
    assert user.list(f'name={alarm["name"]}') == []
    assert user.list(f'user_id={alarm["user_id"]}') == []
    assert user.list(f'project_id={user.project_id}') == [own]
    assert user.history(own, f'alarm_id={alarm["alarm_id"]}') == []


def test_each_persona_on_each_route(idle):
    personas = users(idle, 'reader-a', 'tenant-a', 'admin')
    _, member, _ = personas
    project = member.project_id
    quota = {'project_id': project, 'quotas': []}

    def statuses(user):
        requests = [
            ('GET', '/capabilities'),
            ('GET', '/alarms'),
            ('POST', '/query/alarms'),
            ('POST', '/query/alarms/history'),
            ('GET', f'/quotas?project_id={project}'),
            *requests_for(member.create()),
            ('POST', '/alarms', body()),
            ('GET', '/alarms', None, where('all_projects=true')),
            ('POST', '/quotas', quota),
            ('DELETE', f'/quotas/{project}'),
        ]
        return [user.status(*request) for request in requests]

    reads, writes = [200] * 8, [200, 200, 204, 201]
    assert [statuses(user) for user in personas] == [
        reads + [403] * 7,
        reads + writes + [403] * 3,
        [*reads, *writes, 200, 201, 204],
    ]


def test_a_project_reaches_only_its_own_alarms(world_on_each_database):
    a, b = users(world_on_each_database, 'tenant-a', 'tenant-b')
    alarm, own = a.create('secret'), b.create()
    (entry,) = a.history(alarm)

    assert_hidden(b, alarm, entry)
    mine, theirs = f'project_id={b.project_id}', f'project_id={a.project_id}'
    for terms, status in [
        (['all_projects=true'], 403),
        (['All_Projects=1', mine], 403),
        ([theirs], 401),
        ([mine, f'Project={a.project_id}'], 401),
        (['all_projects=false', theirs], 401),
    ]:
        assert b.status('GET', '/alarms', params=where(*terms)) == status
    for path, owner in [
        ('/query/alarms', 'project_id'),
        ('/query/alarms/history', 'on_behalf_of'),
    ]:
        query = {'filter': {'or': [{'=': {owner: a.project_id}}]}}
        assert b.status('POST', path, query) == 401
    for field in ('project_id', 'user_id'):
        gift = body(**{field: alarm[field]})
        assert b.status('POST', '/alarms', gift) == 401
        assert b.status('PUT', path_of(own), gift) == 401
    assert b.status('GET', f'/quotas?project_id={a.project_id}') == 403
    b('PUT', path_of(own), body(alarm_id=alarm['alarm_id']))
    assert b.create(alarm_id=alarm['alarm_id']) not in a.list()

    assert (a.list(), a.search_history()) == ([alarm], [entry])


def test_an_admin_reaches_other_projects_only_by_asking(idle):
    admin, a, b = users(idle, 'admin', 'tenant-a', 'tenant-b')
    alarm = a.create('a')
    b.create('b')
    admin.create('own')

    assert names(admin.list()) == ['own']
    assert names(admin.list('all_projects=false')) == ['own']
    assert names(admin.list('all_projects=True')) == ['own', 'b', 'a']
    assert names(admin.list(f'project_id={a.project_id}')) == ['a']
    assert names(admin.search()) == ['own', 'b', 'a']
    assert len(admin.search_history()) == 3

    changed = admin('PUT', path_of(alarm), body('renamed'))

    assert (changed['project_id'], changed['user_id']) == (a.project_id, a.id)
    entry = a.history(alarm)[0]
    assert (entry['user_id'], entry['project_id'], entry['on_behalf_of']) == (
        admin.id,
        admin.project_id,
        a.project_id,
    )


def test_an_alarm_that_is_given_away_leaves_its_history_behind(idle):
    admin, a, b = users(idle, 'admin', 'tenant-a', 'tenant-b')
    alarm = a.create()

    admin.update(alarm, project_id=b.project_id)

    assert a.list() == []
    assert a.status('GET', path_of(alarm, '/history')) == 404
    assert [entry['type'] for entry in a.search_history()] == ['creation']
    assert [entry['type'] for entry in b.history(alarm)] == ['rule change']
    assert b.update(b.list()[0], name='ours')['user_id'] == a.id


def test_alarms_on_hosts_are_for_admins_even_in_a_tenants_project(idle):
    admin, a = users(idle, 'admin', 'tenant-a')
    own = a.create()
    forbidden = '403 policy does not allow doctor:alarms:host_events'

    alarm = admin.create('hosts', project_id=a.project_id, **ON_HOSTS)

    for event_type in ('doctor.host.*', ' Doctor.Host.failed'):
        on_hosts = rule(event_type=event_type)
        assert a.refusal_of(**on_hosts) == forbidden
        assert a.refusal('PUT', path_of(own), body(**on_hosts)) == forbidden
    assert_hidden(a, alarm, *admin.history(alarm))
    assert admin.list(f'project_id={a.project_id}') == [alarm, own]

    admin.update(alarm, **rule())
    assert names(a.list()) == ['hosts', 'web']
    assert 'compute1' not in json.dumps([a.list(), a.search_history()])


def test_only_an_admin_adds_the_log_action(idle):
    admin, a = users(idle, 'admin', 'tenant-a')
    refused = '401 log:// is for administrators'
    assert a.refusal_of(alarm_actions=['log://']) == refused
    assert a.refusal_of(insufficient_data_actions=[' LOG://x']) == refused

    alarm = admin.update(a.create(), alarm_actions=['log://'])

    assert a.update(alarm, name='kept')['alarm_actions'] == ['log://']
    more = alarm | {'ok_actions': ['log://']}
    assert a.refusal('PUT', path_of(alarm), more) == refused


def test_a_policy_file_written_for_aodh_applies(idle, tmp_path):
    policy = tmp_path / 'policy.yaml'
    policy.write_text('"telemetry:change_alarm_state": "role:admin"')
    idle.doctor.configure(oslo_policy={'policy_file': policy})
    (a,) = users(idle, 'tenant-a')
    alarm = a.create()
    forbidden = '403 policy does not allow telemetry:change_alarm_state'

    assert a.refusal('PUT', path_of(alarm, '/state'), 'ok') == forbidden
    assert a.refusal('PUT', path_of(alarm), body(state='ok')) == forbidden
    assert a.update(alarm, name='shop')['state'] == 'insufficient data'
