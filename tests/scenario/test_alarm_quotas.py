"""How many alarms a project and a user may have."""

from concurrent.futures import ThreadPoolExecutor

from tests.support.alarm_api import body, path_of, rule, users

FULL = '403 Alarm quota exceeded: {} are limited to {}'


def quota(user, limit):
    quotas = [{'resource': 'alarms', 'limit': limit}]
    return {'project_id': user.project_id, 'quotas': quotas}


def test_a_projects_own_quota_overrides_the_default(idle):
    idle.doctor.configure(api={'project_alarm_quota': 1})
    admin, a, b = users(idle, 'admin', 'tenant-a', 'tenant-b')
    first, theirs = a.create(), b.create()
    full = FULL.format("the project's alarms", 1)
    assert a.refusal_of() == full
    assert admin.refusal_of(project_id=a.project_id) == full
    gift = theirs | {'project_id': a.project_id}
    assert admin.refusal('PUT', path_of(theirs), gift) == full

    assert admin('POST', '/quotas', quota(a, -1)) == quota(a, -1)
    second = a.create()
    assert b.refusal_of() == full

    admin('POST', '/quotas', quota(a, 0))
    assert a.refusal_of() == FULL.format("the project's alarms", 0)
    assert a.update(first, name='over quota')['name'] == 'over quota'
    assert admin('POST', '/quotas', quota(a, 0) | {'quotas': []}) == quota(
        a, 0
    )

    assert admin.status('DELETE', f'/quotas/{a.project_id}') == 204
    assert a('GET', '/quotas') == quota(a, 1)
    a('DELETE', path_of(first))
    assert a.refusal_of() == full
    a('DELETE', path_of(second))
    a.create()


def test_a_users_quota_counts_across_projects(idle):
    idle.doctor.configure(api={'user_alarm_quota': 2})
    admin, a = users(idle, 'admin', 'tenant-a')

    admin.create()
    admin.create(project_id=a.project_id)

    assert admin.refusal_of() == FULL.format("the user's alarms", 2)
    a.create()
    admin.create(project_id=a.project_id, user_id=a.id)
    assert a.refusal_of() == FULL.format("the user's alarms", 2)


def test_alarms_that_name_no_resource_have_a_quota_of_their_own(idle):
    idle.doctor.configure(api={'project_wide_alarm_quota': 1})
    a, b = users(idle, 'tenant-a', 'tenant-b')
    full = FULL.format("the project's alarms that name no resource", 1)

    wide = a.create()
    narrow = a.create(resource_id='x')
    a.create(**rule(('instance_id', 'x')))
    a.create(**rule(('resource_id', 'x')))
    b.create()

    all_but_x = {'field': 'traits.instance_id', 'op': 'ne', 'value': 'x'}
    assert a.refusal_of() == a.refusal_of(**rule(all_but_x)) == full
    assert a.refusal('PUT', path_of(narrow), body()) == full
    a.update(wide, resource_id='y')
    assert 'resource_id' not in a('PUT', path_of(narrow), body())


def test_alarms_on_one_resource_have_a_quota_of_their_own(idle):
    idle.doctor.configure(api={'resource_alarm_quota': 1})
    a, b = users(idle, 'tenant-a', 'tenant-b')
    full = FULL.format("the project's alarms on one resource", 1)

    for user, resource in [(a, 'x'), (a, 'y'), (b, 'x'), (a, None), (a, None)]:
        user.create(resource_id=resource)

    assert a.refusal_of(**rule(('instance_id', 'x'))) == full


def test_requests_at_once_do_not_pass_the_quota(world_on_each_database):
    admin, a = users(world_on_each_database, 'admin', 'tenant-a')
    admin('POST', '/quotas', quota(a, 3))

    with ThreadPoolExecutor(8) as pool:
        statuses = pool.map(
            lambda _: a.status('POST', '/alarms', body()), range(8)
        )

    assert sorted(statuses) == [201] * 3 + [403] * 5
    assert len(a.list()) == 3


def test_a_bad_quota_is_refused(idle):
    admin, a = users(idle, 'admin', 'tenant-a')

    for bad, field in [
        (quota(a, -2), 'quotas.0.limit'),
        (quota(a, 2**31), 'quotas.0.limit'),
        (quota(a, 1) | {'project_id': ''}, 'project_id'),
        (
            quota(a, 1) | {'quotas': [{'resource': 'cores', 'limit': 1}]},
            'quotas.0.resource',
        ),
    ]:
        assert admin.refusal('POST', '/quotas', bad).startswith(f'400 {field}')
    assert a('GET', '/quotas') == quota(a, 10_000)
