"""An owner's log of deliveries, replays and test sends."""

import pytest

from doctor.client import ClientError
from tests.support.world import alarm_body


@pytest.fixture
def failed(idle):
    """The one delivery of tenant-a, which its receiver has refused."""
    idle.doctor.configure(notifier={'retry_for': 0})
    idle.doctor.start()
    idle.subscribe('tenant-a', idle.ids('compute1', 'tenant-a')[0])
    idle.receiver.answer = lambda webhook: 500
    idle.report('compute1')
    idle.settle()
    idle.receiver.answer = lambda webhook: 204
    (delivery,) = idle.client('tenant-a').deliveries(state='Failed')
    return delivery


def refusal(call, *arguments, **keywords):
    with pytest.raises(ClientError) as raised:
        call(*arguments, **keywords)
    return raised.value.status


def test_a_replay_has_the_same_id_and_body(idle, failed):
    owner = idle.client('tenant-a')

    assert owner.replay(failed['id'])['state'] == 'pending'

    idle.settle()
    first, second = idle.receiver.webhooks
    assert (second.id, second.raw) == (failed['id'], first.raw)
    shown = owner.delivery(failed['id'])
    assert (shown['state'], shown['body']) == ('delivered', first.body)
    assert [attempt['status'] for attempt in shown['log']] == [500, 204]


def test_a_replay_follows_a_corrected_url_but_no_deleted_alarm(idle, failed):
    owner, path = idle.client('tenant-a'), f'/v2/alarms/{failed["alarm_id"]}'
    corrected = alarm_body(f'{idle.receiver.url}/corrected')
    idle.call('tenant-a', 'PUT', path, json=corrected)

    owner.replay(failed['id'])

    assert idle.receiver.wait_for(1, '/corrected')[0].id == failed['id']
    idle.settle()
    idle.call('tenant-a', 'DELETE', path)
    assert refusal(owner.replay, failed['id']) == 409


def test_a_replay_does_not_go_to_a_url_that_had_its_own_copy(world):
    urls = [f'{world.receiver.url}/{name}' for name in ('gone', 'kept')]
    id = world.subscribe('tenant-a', alarm_actions=urls)['alarm_id']
    owner = world.client('tenant-a')
    (gone,) = (d for d in owner.send_test(id) if d['url'] == urls[0])
    world.settle()

    world.call('tenant-a', 'PUT', f'/v2/alarms/{id}', json=alarm_body(urls[1]))

    assert refusal(owner.replay, gone['id']) == 409


def test_a_pending_delivery_cannot_be_replayed(world):
    world.subscribe('tenant-a')
    world.receiver.answer = lambda webhook: 500

    world.report('compute1')

    webhook = world.receiver.wait_for(1, '/tenant-a')[0]
    assert refusal(world.client('tenant-a').replay, webhook.id) == 409


def test_another_project_cannot_tell_that_a_delivery_exists(idle, failed):
    other = idle.client('tenant-b')
    filters = [
        {key: failed[key]} for key in ('alarm_id', 'resource_id', 'fault_id')
    ]

    for filter in ({}, *filters):
        assert other.deliveries(**filter) == []
        assert idle.client('tenant-a').deliveries(**filter) == [failed]
    assert refusal(other.deliveries, all_projects=True) == 403
    assert refusal(other.delivery, failed['id']) == 404
    assert refusal(other.replay, failed['id']) == 404
    assert refusal(other.send_test, failed['alarm_id']) == 404
    after = f'/v1/deliveries?marker={failed["id"]}'
    assert idle.call('tenant-b', 'GET', after).status_code == 400
    assert idle.operator.deliveries() == []
    assert idle.operator.deliveries(all_projects=True) == [failed]


def test_a_reader_only_reads(idle, failed):
    reader = idle.client('reader-a')

    assert reader.deliveries() == [failed]
    assert reader.delivery(failed['id'])['state'] == 'failed'
    assert refusal(reader.replay, failed['id']) == 403
    assert refusal(reader.send_test, failed['alarm_id']) == 403
    assert refusal(reader.signing_secret) == 403
    assert refusal(reader.rotate_signing_secret) == 403


def test_a_project_does_not_see_host_events_that_an_admin_put_in_it(world):
    rule = {'event_type': 'doctor.host.*'}
    project_id = world.sim.project_id('tenant-a')
    world.subscribe('admin', event_rule=rule, project_id=project_id)

    world.report('compute1')

    (webhook,) = world.receiver.wait_for(1, '/admin')
    assert world.client('tenant-a').deliveries() == []
    assert refusal(world.client('tenant-a').delivery, webhook.id) == 404


def test_deliveries_are_paged_newest_first(world_on_each_database):
    world = world_on_each_database
    alarm, owner = world.subscribe('tenant-a'), world.client('tenant-a')
    ids = [owner.send_test(alarm['alarm_id'])[0]['id'] for _ in range(4)]

    path = f'/v1/deliveries?limit=2&marker={ids[3]}'
    page = world.call('tenant-a', 'GET', path).json()['deliveries']

    assert [delivery['id'] for delivery in page] == [ids[2], ids[1]]


def test_a_test_send_is_tried_once_and_changes_nothing(world):
    alarm, owner = world.subscribe('tenant-a'), world.client('tenant-a')
    world.receiver.answer = lambda w: 200 if 'ok' in w.path else 500

    (refused,) = owner.send_test(alarm['alarm_id'])
    (taken,) = owner.send_test(alarm['alarm_id'], 'ok')

    world.settle()
    assert owner.delivery(refused['id'])['state'] == 'failed'
    assert owner.delivery(taken['id'])['state'] == 'delivered'
    assert [
        (w.event['event_type'], w.body['current'])
        for w in world.receiver.webhooks
    ] == [('doctor.alarm.test', 'insufficient data')] * 2
    assert world.state_of(alarm) == 'insufficient data'


def test_test_sends_are_limited_for_each_project(world):
    urls = [f'{world.receiver.url}/{n}' for n in range(10)]
    id = world.subscribe('tenant-a', alarm_actions=urls)['alarm_id']
    owner = world.client('tenant-a')
    for _ in range(6):
        owner.send_test(id)

    assert refusal(owner.send_test, id) == 429
    other = world.subscribe('tenant-b')['alarm_id']
    assert len(world.client('tenant-b').send_test(other)) == 1
