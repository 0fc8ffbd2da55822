"""Aodh's API, and what becomes of a delivery."""

import threading

import sqlalchemy as sa

from doctor.notifier import tables
from tests.support.receiver import Receiver
from tests.support.waiting import wait_until
from tests.support.world import alarm_body, ids_of


def test_create_list_show_delete(world_on_each_database):
    world = world_on_each_database
    body = alarm_body('http://receiver.example/', name='é😀')

    created = world.call('tenant-a', 'POST', '/v2/alarms', json=body)

    alarm = created.json()
    path = f'/v2/alarms/{alarm["alarm_id"]}'
    assert created.status_code == 201
    assert created.headers['Location'] == world.doctor.api + path
    assert alarm['project_id'] == world.sim.project_id('tenant-a')
    assert alarm['state'] == 'insufficient data'
    assert world.call('tenant-a', 'GET', path).json() == alarm
    assert world.call('tenant-a', 'GET', '/v2/alarms').json() == [alarm]
    assert world.call('tenant-a', 'DELETE', path).status_code == 204
    assert world.call('tenant-a', 'GET', path).status_code == 404


def test_an_alarm_is_shown_as_aodh_shows_it(world, sample):
    exchange = sample('aodh/api.create.json')
    aodh = exchange['response']['body']

    ours = world.call(
        'tenant-a', 'POST', '/v2/alarms', json=exchange['request']['body']
    ).json()

    assert ours.keys() == aodh.keys()
    for key in aodh:
        if not key.endswith(('_id', 'timestamp')):
            assert ours[key] == aodh[key]


def test_a_project_reaches_only_its_own_alarms(world):
    alarm = world.subscribe('tenant-a')
    path = f'/v2/alarms/{alarm["alarm_id"]}'

    def as_b(method, path, **arguments):
        return world.call('tenant-b', method, path, **arguments)

    assert as_b('GET', '/v2/alarms').json() == []
    assert as_b('GET', path).status_code == 404
    assert as_b('DELETE', path).status_code == 404
    assert (
        as_b('GET', f'/v2/alarms?marker={alarm["alarm_id"]}').status_code
        == 400
    )
    for field in ('project_id', 'user_id'):
        body = alarm_body(world.receiver.url, **{field: alarm[field]})
        assert as_b('POST', '/v2/alarms', json=body).status_code == 401
    assert world.call('admin', 'GET', path).status_code == 200


def test_an_alarm_on_another_projects_server_stays_silent(world):
    theirs = world.ids('compute1', 'tenant-a')[0]
    world.subscribe('tenant-b', theirs)
    world.subscribe('admin')
    world.subscribe('tenant-a', theirs)

    world.report('compute1')

    assert len(world.wait_for_deliveries('compute1')) == 1
    assert [webhook.path for webhook in world.receiver.webhooks] == [
        '/tenant-a'
    ]


def test_deleted_and_disabled_alarms_stay_silent(world):
    deleted = world.subscribe('tenant-a')
    world.call('tenant-a', 'DELETE', f'/v2/alarms/{deleted["alarm_id"]}')
    world.subscribe('tenant-a', enabled=False)
    world.subscribe('tenant-b')

    world.report('compute1')

    world.wait_for_deliveries('compute1')
    assert {webhook.path for webhook in world.receiver.webhooks} == {
        '/tenant-b'
    }


def test_a_bad_alarm_is_refused_in_aodhs_format(world):
    def term(**fields):
        query = [{'field': 'traits.vcpus', 'value': 'x'} | fields]
        return {'event_rule': {'query': query}}

    for change, cause in [
        ({'type': 'threshold'}, 'only alarms of type event'),
        ({'colour': 'red'}, 'colour: Unknown field'),
        ({'name': ''}, 'name:'),
        ({'alarm_actions': ['file:///tmp/x']}, 'http:// or https://'),
        (
            {'alarm_actions': [f'http://a{n}/' for n in range(11)]},
            'at most 10',
        ),
        (term(field='state'), 'write traits.state'),
        (term(type='integer'), "'x' is no integer"),
    ]:
        body = alarm_body(world.receiver.url) | change
        response = world.call('tenant-a', 'POST', '/v2/alarms', json=body)

        assert response.status_code == 400
        assert cause in response.json()['error_message']['faultstring']


def test_a_delivery_is_retried_with_the_same_id(world):
    world.subscribe('tenant-a', world.ids('compute1', 'tenant-a')[0])
    answers = iter([503, 302, 200])
    world.receiver.answer = lambda webhook: next(answers)

    world.report('compute1')

    (delivery,) = world.wait_for_deliveries('compute1')
    assert (delivery['state'], delivery['attempts']) == ('delivered', 3)
    attempts = world.receiver.webhooks
    assert [w.headers['webhook-id'] for w in attempts] == [delivery['id']] * 3
    assert attempts[0].body == attempts[2].body


def test_a_delivery_fails_visibly_when_its_time_is_up(idle):
    world = idle
    world.doctor.configure(notifier={'retry_for': 0.3})
    world.doctor.start()
    world.subscribe('tenant-a', world.ids('compute1', 'tenant-a')[0])
    world.receiver.answer = lambda webhook: 500

    world.report('compute1')

    (delivery,) = world.wait_for_deliveries('compute1')
    assert delivery['state'] == 'failed'
    assert delivery['last_error'] == 'the receiver answered 500'


def test_deleting_an_alarm_ends_its_retries(world):
    alarm = world.subscribe('tenant-a')
    world.receiver.answer = lambda webhook: 500
    world.report('compute1')
    world.receiver.wait_for(2, '/tenant-a')

    world.call('tenant-a', 'DELETE', f'/v2/alarms/{alarm["alarm_id"]}')

    states = {d['state'] for d in world.wait_for_deliveries('compute1')}
    assert states == {'cancelled'}


def test_deliveries_go_in_parallel_and_past_a_hung_receiver(make_world):
    world = make_world(hosts=1, servers_per_host=300)
    world.doctor.start()
    hung = world.enter_context(Receiver())
    world.callback((released := threading.Event()).set)
    hung.answer = lambda webhook: released.wait() and 200
    world.subscribe('tenant-a', alarm_actions=[hung.url])
    world.subscribe('tenant-b')

    world.report('compute1')

    heard = world.receiver.wait_for(150, '/tenant-b')
    assert ids_of(heard) == world.ids('compute1', 'tenant-b')
    wait_until(lambda: len(hung.webhooks) == 16)


def test_loopback_is_out_of_reach_unless_it_is_allowed(idle):
    world = idle
    world.doctor.configure(notifier={'allowed_networks': ''})
    world.doctor.start()
    by_name = f'http://localhost:{world.receiver.server_port}/'
    world.subscribe('tenant-a', alarm_actions=[by_name], ok_actions=[])

    world.report('compute1')

    deliveries = world.wait_for_deliveries('compute1')
    assert [d['state'] for d in deliveries] == ['failed'] * 2
    assert 'may not reach' in deliveries[0]['last_error']
    assert world.receiver.webhooks == []


def test_a_commit_whose_answer_is_lost_strands_no_delivery(world, monkeypatch):
    commit = sa.Connection._commit_impl
    stored = sa.select(sa.func.count()).select_from(tables.deliveries)
    lost = []

    def lose_one_answer(connection):
        ours = not lost and connection.scalar(stored)
        commit(connection)
        if ours:
            lost.append(True)
            raise sa.exc.OperationalError('COMMIT', None, TimeoutError())

    world.subscribe('tenant-a')
    monkeypatch.setattr(sa.Connection, '_commit_impl', lose_one_answer)

    world.report('compute1')

    world.receiver.wait_for(2, '/tenant-a')
    assert lost
