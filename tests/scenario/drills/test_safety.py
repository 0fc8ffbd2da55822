"""What a drill never does, whatever state the cloud is in."""

import copy
import threading
from contextlib import ExitStack
from types import SimpleNamespace

import pytest
from standardwebhooks import Webhook

from doctor.client import ClientError
from doctor.core import clock, schema
from doctor.core.bus import Inbox
from doctor.inspector import queries
from doctor.messages import DrillReported
from doctor.monitor.drills import door, records
from doctor.notifier import drills
from doctor.notifier.api import deliveries
from tests.support import recovery, servers
from tests.support.receiver import Receiver
from tests.support.simulated_bmcs import commands_to
from tests.support.waiting import wait_until
from tests.support.world import ids_of, steps_of

A_DRILLS_OWN = {'reports', 'messages', 'deliveries', 'delivery_attempts'}
ALWAYS_MOVING = {'leases'}


def start(world, host='compute1', **options):
    options.setdefault('timeout', 60)
    return world.operator.start_drill(world.receiver.url, host, **options)[
        'id'
    ]


def finish(world, id):
    def ended():
        drill = world.operator.drill(id)
        sent = drill['delivery']
        return sent and sent['state'] != 'pending' and drill

    return wait_until(ended, 'the drill to end')


def drill(world, host='compute1'):
    return finish(world, start(world, host))


def refusal(call, *arguments, **options):
    with pytest.raises(ClientError) as caught:
        call(*arguments, **options)
    return caught.value.status, str(caught.value)


def stored(world, *names):
    tables = schema.METADATA.tables
    names = names or tables.keys() - A_DRILLS_OWN - ALWAYS_MOVING
    with world.doctor.db.read() as connection:
        return {
            name: sorted(map(repr, connection.execute(tables[name].select())))
            for name in names
        }


def let_drills_expire(monkeypatch, module):
    """Only that module's clock runs ahead, past the longest timeout."""
    ahead = SimpleNamespace(
        now=lambda: clock.after(120), after=lambda s: clock.after(120 + s)
    )
    monkeypatch.setattr(f'doctor.{module}.clock', ahead)


def listen_to_everything(world):
    for project in 'admin', 'tenant-a', 'tenant-b':
        for type in '*', 'doctor.*', 'doctor.alarm.test':
            world.listen(project, type, repeat_actions=True)
    world.listen('admin', 'doctor.host.*')


@pytest.mark.parametrize('database', servers.DATABASES)
def test_it_sends_one_signed_webhook_and_changes_nothing(make_world, database):
    world = make_world(database)
    world.cloud.set_state(world.ids('compute1')[0], 'stopped')
    world.doctor.start()
    listen_to_everything(world)
    secret = world.operator.signing_secret()['secret']
    wait_until(lambda: len(world.mapped('compute3')) == 4, 'the map')
    before = stored(world)
    ports = copy.deepcopy([s.port for s in world.cloud.servers('compute1')])

    done = drill(world, ' Compute1 ')

    world.wait_for_messages()
    assert stored(world) == before
    assert (done['host'], done['server_count']) == ('compute1', 3)
    (webhook,) = world.receiver.webhooks
    assert webhook.path == f'/drills/{done["id"]}'
    body = Webhook(secret).verify(webhook.raw, webhook.headers)
    assert (body['alarm_name'], body['current']) == ('drill', 'ok')
    assert 'drill' in body['reason']
    assert not world.writes()
    assert [s.port for s in world.cloud.servers('compute1')] == ports


def test_it_is_no_second_witness_and_does_not_pull_the_brake(idle):
    world = recovery.start_fencing(idle)
    world.cloud.hang('compute1')
    world.report('compute1')
    before = world.wait_for_fault('compute1', reason='there is only watch')
    actions, testimony = world.operator.actions(), stored(world, 'testimony')

    for host in ['compute1', 'compute2', 'compute3'] * 3:
        drill(world, host)

    recovery.wait_for_readings(world, 'compute1')
    after = world.fault('compute1')
    assert (after['state'], after['reports']) == (before['state'], 1)
    assert set(steps_of(after)) == set(steps_of(before))
    assert stored(world, 'testimony') == testimony
    assert len(world.operator.faults()) == 1
    assert world.operator.actions() == actions
    assert not any(commands_to(world, host) for host in world.sim.bmcs)
    assert not world.writes()


def test_it_neither_prolongs_nor_clears_a_fault(world):
    world.operator.create_domain('rack', hosts=['compute1', 'compute2'])
    world.fail('compute1')
    world.wait_until_marked('compute1')
    world.settle()

    def course():
        with world.doctor.db.read() as connection:
            (fault,) = queries.open_faults(connection)
        rows = stored(world, 'testimony', 'fault_timeline', 'fault_tellings')
        clocks = fault.last_down_at, fault.quiet_until, fault.alive_at
        return fault.state, fault.refenced, clocks, rows, world.writes()

    before = course()

    drill(world, 'compute1')
    drill(world, 'compute2')

    world.wait_for_looks()
    assert course() == before
    world.mend('compute1')
    world.wait_for_fault('compute1', 'cleared')


def test_a_fault_is_told_while_drills_hang(world):
    world.subscribe('tenant-a')
    hosts = world.listen('admin', 'doctor.host.*')
    with Receiver() as hung, ExitStack() as stack:
        stack.callback((release := threading.Event()).set)
        hung.answer = lambda _: release.wait() and 200
        for _ in range(20):
            world.operator.start_drill(hung.url, 'compute1')
        wait_until(lambda: hung.webhooks, 'a drill')

        world.fail('compute1')

        told = world.receiver.wait_for(2, '/tenant-a')
        world.receiver.wait_for(1, hosts)
    assert ids_of(told) == world.ids('compute1', 'tenant-a')
    assert world.wait_until_marked('compute1')['reports'] == 1


def test_an_older_inspector_leaves_it_alone(idle, monkeypatch):
    on = Inbox.on
    monkeypatch.setattr(
        Inbox,
        'on',
        lambda inbox, kind, *a: kind is DrillReported or on(inbox, kind, *a),
    )
    monkeypatch.setattr(records, 'GRACE', 0.1)
    idle.doctor.start()
    id = start(idle)

    assert idle.operator.drill(id)['waits_for'] == 'inspector'
    # Good news waits behind any message that is stuck.
    idle.report('compute2')
    idle.report('compute2', 'up')
    idle.wait_for_fault('compute2', 'cleared')

    let_drills_expire(monkeypatch, 'monitor.drills.records')
    idle.wait_for_messages()
    assert refusal(idle.operator.drill, id)[0] == 404
    assert [f['host'] for f in idle.operator.faults()] == ['compute2']


@pytest.mark.parametrize('service', ['inspector', 'notifier'])
def test_one_that_nobody_waits_for_is_not_sent(world, service, monkeypatch):
    world.doctor.stop(service)
    id = start(world)
    wait_until(lambda: world.operator.drill(id)['waits_for'] == service)
    let_drills_expire(monkeypatch, f'{service}.drills')

    world.doctor.start(service)

    world.wait_for_messages()
    assert refusal(world.operator.drill, id)[0] == 404
    assert not world.operator.deliveries()


def test_a_refused_webhook_is_never_sent_again(world):
    world.receiver.answer = lambda _: 503

    sent = drill(world)['delivery']

    assert (sent['state'], sent['attempts']) == ('failed', 1)
    status, why = refusal(world.operator.replay, sent['id'])
    assert status == 409 and 'only once' in why


def test_it_shows_as_a_drill_until_it_is_purged(world_on_each_database):
    world = world_on_each_database
    world.say('compute.host.down', 'info', hostname='compute2')
    (test,) = world.operator.send_test(world.subscribe('admin')['alarm_id'])
    wait_until(lambda: not world.operator.deliveries(state='pending'))
    id = drill(world)['id']

    report, other = world.operator.reports()
    assert (report['id'], report['type']) == (id, 'doctor.drill')
    assert (report['sender'], report['outcome']) == (
        'drill:user:admin',
        'no_fault',
    )
    sent, _ = world.operator.deliveries()
    assert (sent['alarm_id'], sent['resource_id']) == ('drill', f'drill:{id}')

    for purge in records.REPORTS, drills.DELIVERIES:
        assert purge.step(world.doctor.db, clock.after(-60)) is None
        assert purge.step(world.doctor.db, clock.after(60)) == 1
    assert world.operator.reports() == [other]
    assert [each['id'] for each in world.operator.deliveries()] == [test['id']]
    assert len(stored(world, 'delivery_attempts')['delivery_attempts']) == 1


def test_it_is_for_administrators(world):
    id, tenant = start(world), world.client('tenant-a')
    body = {'receiver': world.receiver.url}

    assert refusal(tenant.start_drill, world.receiver.url)[0] == 403
    assert refusal(tenant.drill, id)[0] == 403
    assert world.post(body, path='/v1/drills').status_code == 401
    assert len(world.operator.reports()) == 1


def test_bad_input_and_a_dry_run_store_nothing(world):
    url, send = world.receiver.url, world.operator.start_drill

    assert send(url, dry_run=True) == {'id': None, 'host': 'compute1'}
    assert refusal(send, url, 'nowhere') == (
        400,
        "Nova has no compute host called 'nowhere'",
    )
    for bad in 'log://', f'{url}/?token=1', url.replace('//', '//me:pw@'):
        status, why = refusal(send, bad)
        assert status == 400 and why.startswith('receiver: must')
    assert refusal(send, url, timeout=61)[0] == 400
    assert not (world.operator.reports() or world.unclaimed_messages())


def test_drills_are_limited_and_use_up_no_alarms_tests(world, monkeypatch):
    monkeypatch.setattr(door, 'PER_MINUTE', 2)
    monkeypatch.setattr(deliveries, 'TESTS_PER_MINUTE', 2)
    drill(world)
    drill(world)

    assert refusal(start, world) == (429, 'a cloud may have 2 drills a minute')
    assert world.operator.send_test(world.subscribe('admin')['alarm_id'])
    assert world.report('compute1')['outcome'] == 'accepted'
