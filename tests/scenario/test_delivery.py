"""What becomes of a delivery."""

import threading

import pytest
import requests
import sqlalchemy as sa

from doctor.notifier import tables
from tests.support.receiver import Receiver
from tests.support.servers import DATABASES, free_port
from tests.support.waiting import wait_until
from tests.support.world import ids_of


@pytest.fixture
def server(idle):
    return idle.ids('compute1', 'tenant-a')[0]


def metrics(world):
    return requests.get(f'{world.doctor.api}/metrics').text.splitlines()


def test_a_webhook_has_aodhs_body_and_headers(world, server, sample):
    aodh = sample('aodh/webhook.json')
    world.subscribe('tenant-a', server)

    world.report('compute1')

    (webhook,) = world.receiver.wait_for(1, '/tenant-a')
    assert webhook.body.keys() == aodh['body'].keys()
    assert webhook.event.keys() == aodh['body']['reason_data']['event'].keys()
    assert webhook.headers['Content-Type'] == 'application/json'
    assert webhook.headers['x-openstack-request-id'] == f'req-{webhook.id}'


def test_a_delivery_is_retried_with_the_same_id(world, server):
    world.subscribe('tenant-a', server)
    answers = iter([503, 302, 200])
    world.receiver.answer = lambda webhook: next(answers)

    world.report('compute1')

    (delivery,) = world.wait_for_deliveries('compute1')
    assert (delivery['state'], delivery['attempts']) == ('delivered', 3)
    sent = [(w.id, w.raw) for w in world.receiver.webhooks]
    assert sent == [(delivery['id'], sent[0][1])] * 3
    log = world.client('tenant-a').delivery(delivery['id'])['log']
    assert [attempt['status'] for attempt in log] == [503, 302, 200]


def test_a_receiver_that_was_down_gets_everything_in_order(
    world_on_each_database,
):
    world = world_on_each_database
    url = f'http://127.0.0.1:{(port := free_port())}/'
    world.subscribe('tenant-a', alarm_actions=[url], ok_actions=[url])
    for _ in range(3):
        for status in ('down', 'up'):
            world.report('compute1', status)
            world.wait_for_messages()
    world.doctor.restart('notifier')
    assert 'doctor_deliveries{state="pending"} 12.0' in metrics(world)

    with Receiver(port=port) as receiver:
        world.settle()

    faults = [fault['id'] for fault in reversed(world.operator.faults())]
    for server in world.ids('compute1', 'tenant-a'):
        assert [
            (w.traits['fault_id'], w.body['current'])
            for w in receiver.webhooks
            if w.server_id == server
        ] == [(id, state) for id in faults for state in ('alarm', 'ok')]


def test_a_projects_faults_arrive_in_order(world):
    url = f'http://127.0.0.1:{(port := free_port())}/'
    rule = {'event_type': 'doctor.fault.opened'}
    world.subscribe(
        'tenant-a', event_rule=rule, alarm_actions=[url], ok_actions=[url]
    )
    for status in ('down', 'up', 'down'):
        world.report('compute1', status)
        world.wait_for_messages()

    with Receiver(port=port) as receiver:
        webhooks = receiver.wait_for(3, '/')

    assert [w.body['current'] for w in webhooks] == ['alarm', 'ok', 'alarm']


@pytest.mark.parametrize('same_receiver', [False, True])
def test_what_waits_follows_a_corrected_url(world, server, same_receiver):
    old = world.receiver if same_receiver else world.enter_context(Receiver())
    world.callback((released := threading.Event()).set)
    old.answer = lambda w: 200 if w.path == '/new' else released.wait() and 200

    def actions(url):
        return {'alarm_actions': [url], 'ok_actions': [url]}

    alarm = world.subscribe('tenant-a', server, **actions(f'{old.url}/old'))
    for status in ('down', 'up', 'down'):
        world.report('compute1', status)
        world.wait_for_messages()
    (first,) = old.wait_for(1, '/old')

    corrected = (
        alarm | actions(f'{world.receiver.url}/new') | {'state': 'alarm'}
    )
    world.call(
        'tenant-a', 'PUT', f'/v2/alarms/{alarm["alarm_id"]}', json=corrected
    )
    released.set()  # the old attempt's success must not count for the new

    world.settle()
    webhooks = world.receiver.at('/new')
    assert [w.body['current'] for w in webhooks] == ['alarm', 'ok', 'alarm']
    assert webhooks[0].id == first.id


def test_a_crowded_project_holds_up_no_neighbour(world_on_each_database):
    world = world_on_each_database
    urls = [f'{world.receiver.url}/crowd?{n}' for n in range(10)]
    alarms = [
        world.subscribe('tenant-b', alarm_actions=urls) for _ in range(15)
    ]
    world.subscribe('tenant-a')

    world.report('compute1')
    world.report('compute1', 'up')

    world.settle()
    failures = [
        w for w in world.receiver.webhooks if w.body['current'] == 'alarm'
    ]
    assert len({w.id for w in failures}) == len(failures) == 2 + 2 * 150
    assert len(world.receiver.at('/tenant-b/ok')) == 2 * 15
    assert {world.state_of(alarm) for alarm in alarms} == {'ok'}
    oldest = world.operator.deliveries(all_projects=True)[-2:]
    assert {d['url'] for d in oldest} == {f'{world.receiver.url}/tenant-a'}


def test_a_dead_receiver_holds_up_no_other_of_the_alarm(world, server):
    urls = [f'http://127.0.0.1:{free_port()}/', f'{world.receiver.url}/']
    world.subscribe('tenant-a', server, alarm_actions=urls, ok_actions=urls)

    world.report('compute1')
    world.report('compute1', 'up')

    webhooks = world.receiver.wait_for(2, '/')
    assert [w.body['current'] for w in webhooks] == ['alarm', 'ok']


def test_a_delivery_fails_visibly_and_lets_the_next_go(idle, server, caplog):
    world = idle
    world.doctor.configure(notifier={'retry_for': 0.3})
    world.doctor.start()
    world.subscribe('tenant-a', server)
    world.receiver.answer = lambda w: 200 if 'ok' in w.path else 500

    world.report('compute1')
    world.report('compute1', 'up')

    world.settle()
    ok, failed = world.client('tenant-a').deliveries()
    assert (ok['state'], failed['state']) == ('delivered', 'failed')
    assert failed['last_error'] == 'the receiver answered 500'
    assert 'doctor_deliveries{state="failed"} 1.0' in metrics(world)
    assert f'{failed["id"]} of fault {failed["fault_id"]} has' in caplog.text


@pytest.mark.parametrize('method', ['DELETE', 'PUT'])
def test_taking_an_alarm_or_its_url_away_ends_the_retries(world, method):
    alarm = world.subscribe('tenant-a')
    world.receiver.answer = lambda webhook: 500
    world.report('compute1')
    world.receiver.wait_for(2, '/tenant-a')

    path = f'/v2/alarms/{alarm["alarm_id"]}'
    world.call('tenant-a', method, path, json=alarm | {'alarm_actions': []})

    states = {d['state'] for d in world.wait_for_deliveries('compute1')}
    assert states == {'cancelled'}


def test_deliveries_go_in_parallel_and_past_a_hung_receiver(make_world):
    world = make_world(hosts=1, servers_per_host=300)
    world.doctor.configure(notifier={'timeout': 300})
    world.doctor.start()
    hung = world.enter_context(Receiver())
    world.callback((released := threading.Event()).set)
    hung.answer = lambda webhook: released.wait() and 200
    world.subscribe('tenant-a', alarm_actions=[hung.url])
    for project in ('tenant-a', 'tenant-b'):
        world.subscribe(project)

    world.report('compute1')

    for project in ('tenant-a', 'tenant-b'):
        heard = world.receiver.wait_for(150, f'/{project}')
        assert ids_of(heard) == world.ids('compute1', project)
    wait_until(lambda: len(hung.webhooks) == 16)


def test_an_administrators_alarm_may_write_to_the_log(world, caplog):
    caplog.set_level('INFO', 'doctor.notifier')
    rule = {'event_type': 'doctor.host.opened'}
    name = 'two\nlines'
    world.subscribe(
        'admin', name=name, event_rule=rule, alarm_actions=['log://']
    )

    world.report('compute1')

    (delivery,) = world.wait_for_deliveries('compute1')
    assert delivery['state'] == 'delivered'
    (line,) = (text for text in caplog.messages if text.startswith('Alarm: '))
    assert r'two\nlines' in line
    assert '["host", 1, "compute1"]' in line


@pytest.mark.parametrize('database', DATABASES)
def test_what_is_old_and_finished_is_purged(make_world, database):
    world = make_world(database)
    keep = {'keep_history_for': 1, 'keep_deliveries_for': 1}
    world.doctor.configure(notifier=keep)
    world.doctor.start()
    alarm = world.subscribe('tenant-a')
    world.subscribe('tenant-b')
    world.receiver.answer = lambda w: 200 if 'tenant-a' in w.path else 500
    history = f'/v2/alarms/{alarm["alarm_id"]}/history'

    world.report('compute1')

    world.receiver.wait_for(2, '/tenant-a')
    wait_until(lambda: not world.call('tenant-a', 'GET', history).json())
    assert world.state_of(alarm) == 'alarm'
    assert len(world.client('tenant-a').deliveries()) == 2  # the fault is open

    world.report('compute1', 'up')

    world.receiver.wait_for(2, '/tenant-a/ok')
    wait_until(lambda: not world.client('tenant-a').deliveries())
    pending = world.client('tenant-b').deliveries()
    with world.doctor.db.read() as connection:
        logged = connection.scalars(sa.select(tables.attempts.c.delivery_id))
        assert set(logged) == {d['id'] for d in pending if d['attempts']}
    assert len(pending) == 4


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
