"""From a report to the owners, and to Nova."""

import json
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

from doctor.monitor.reports import Fences
from tests.support.waiting import wait_until
from tests.support.world import event, ids_of, server_actions, steps_of


def test_a_host_fails_and_returns(world_on_each_database):
    world = world_on_each_database
    own = world.ids('compute1', 'tenant-a')
    world.subscribe('tenant-a')
    world.subscribe('tenant-b', world.ids('compute2', 'tenant-b')[0])

    world.fail('compute1')

    assert ids_of(world.receiver.wait_for(2, '/tenant-a')) == own
    world.wait_until_marked('compute1')
    assert world.cloud.service('compute1').forced_down
    assert world.states('compute1') == {'error'}
    assert world.states('compute2') == {'active'}
    assert world.writes()[0].body == {'forced_down': True}

    world.mend('compute1')

    assert ids_of(world.receiver.wait_for(2, '/tenant-a/ok')) == own
    world.wait_for_fault('compute1', 'cleared')
    assert not world.cloud.service('compute1').forced_down
    assert world.states('compute1') == {'active'}
    assert world.actions(own[0]) == ['os-resetState', 'reboot']
    assert len(world.wait_for_deliveries('compute1')) == 4
    assert len(world.receiver.webhooks) == 4
    steps = dict.fromkeys(steps_of(world.fault('compute1')))
    # The ports are seen to beside these, in their own time.
    assert [step for step in steps if not step.startswith('ports_')][:6] == [
        'reported',
        'opened',
        'fenced',
        'told',
        'forced_down',
        'server_reset',
    ]


def test_the_webhook_is_aodhs_and_names_no_host(world, sample):
    server = world.cloud.server(world.ids('compute1', 'tenant-a')[0])
    alarm = world.subscribe('tenant-a', server.id)

    world.report('compute1', cause='PSU of compute1 in rack 7')

    (webhook,) = world.receiver.wait_for(1, '/tenant-a')
    assert webhook.body | {'reason': '', 'reason_data': ''} == {
        'alarm_id': alarm['alarm_id'],
        'alarm_name': 'server-down',
        'severity': 'low',
        'previous': 'insufficient data',
        'current': 'alarm',
        'reason': '',
        'reason_data': '',
    }
    aodh = sample('aodh/webhook.json')['body']['reason_data']['event']
    assert webhook.event.keys() == aodh.keys()
    assert webhook.event['event_type'] == 'compute.instance.update'
    assert ['state', 1, 'error'] in webhook.event['traits']
    assert ['vcpus', 2, 1] in webhook.event['traits']
    assert webhook.traits['old_state'] == 'active'
    assert webhook.traits['display_name'] == server.name
    assert webhook.traits['tenant_id'] == server.project_id
    assert 'compute1' not in json.dumps([webhook.body, webhook.headers])


def test_fifty_owners_hear_while_nova_answers_nothing(make_world):
    world = make_world(hosts=1, servers_per_host=50)
    world.doctor.start()
    for server in world.cloud.servers():
        project = 'tenant-a' if 'tenant-a' in server.name else 'tenant-b'
        world.subscribe(project, server.id, path='/all')
    world.hold_nova(lambda method, path: True)

    world.fail('compute1')

    assert ids_of(world.receiver.wait_for(50, '/all')) == world.ids('compute1')
    assert world.states('compute1') == {'active'}


def test_nova_is_left_alone_until_an_operator_confirms(world):
    world.subscribe('tenant-a')
    world.fail('compute1', fenced=False)
    world.receiver.wait_for(2, '/tenant-a')
    world.wait_for_looks()

    fault = world.fault('compute1')
    assert fault['state'] == 'awaiting_fence'
    assert 'doctor fault confirm' in fault['reason']
    assert world.writes() == []

    world.operator.confirm(fault['id'], 'pulled the plug')

    fault = world.wait_until_marked('compute1')
    assert fault['fenced_by'] == 'user:admin'
    assert 'pulled the plug' in json.dumps(fault['timeline'])
    assert world.states('compute1') == {'error'}


def test_only_a_monitor_that_may_fence_is_believed(world):
    plain = world.doctor.add_monitor('plain', Fences.NEVER)
    pacemaker = world.doctor.add_monitor('pacemaker', Fences.ALWAYS)
    world.cloud.set_power('compute1', on=False)

    world.report('compute1', token=plain, fenced=True)
    world.fault('compute1')
    world.wait_for_looks()
    assert world.writes() == []

    world.report('compute1', token=pacemaker)
    assert world.wait_until_marked('compute1')['fenced_by'] == 'pacemaker'


def test_a_heartbeat_after_the_fence_voids_it(world):
    world.doctor.stop('inspector')
    world.report('compute1', fenced=True)  # but the host lives
    reported_at = datetime.now(UTC)
    wait_until(
        lambda: world.cloud.service('compute1').updated_at > reported_at
    )

    world.doctor.start('inspector')

    fault = world.wait_for_fault('compute1', 'cleared')
    assert 'proof_void' in steps_of(fault)
    assert world.writes() == []


def test_a_proof_does_not_outlive_its_fault(world):
    world.fail('compute1')
    world.wait_until_marked('compute1')
    world.mend('compute1')
    world.wait_for_fault('compute1', 'cleared')
    world.sim.nova_calls.clear()

    world.fail('compute1', fenced=False)

    world.wait_for_fault('compute1', 'awaiting_fence')
    world.wait_for_looks()
    assert world.writes() == []


def test_many_reports_make_one_fault(world_on_each_database):
    world = world_on_each_database
    world.doctor.start('inspector.2')
    world.subscribe('tenant-a', repeat_actions=True)
    tokens = [world.doctor.add_monitor(f'peer{n}') for n in range(6)]
    world.cloud.set_power('compute1', on=False)

    def repeat(token):
        for name in ('compute1', 'COMPUTE1', 'compute1.example.org:9100'):
            world.report(name, token=token, fenced=True)

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(repeat, tokens))

    world.wait_until_marked('compute1')
    world.wait_for_messages()
    assert len(world.operator.faults()) == 1
    assert steps_of(world.fault('compute1')).count('reported') == 6
    assert len(world.wait_for_deliveries('compute1')) == 2
    assert len(world.writes()) == 1 + 4


def test_only_running_servers_that_stay_are_reset(make_world):
    world = make_world(servers_per_host=0)
    left_alone = [
        world.cloud.boot('tenant-a', 'compute1', state).id
        for state in ('stopped', 'resized', 'shelved', 'soft-delete', 'error')
    ]
    running, evacuating, moved, deleted = (
        world.cloud.boot('tenant-a', 'compute1').id for _ in range(4)
    )
    world.doctor.start()
    world.subscribe('tenant-a')
    listing = world.hold_nova(lambda _, path: 'detail' in path, acted=True)

    world.fail('compute1')
    listing.wait_for()
    world.cloud.set_state(evacuating, 'active', 'rebuilding')
    world.cloud.move(moved, 'compute2')
    world.cloud.delete(deleted)
    listing.release()

    fault = world.wait_until_marked('compute1')
    assert [call.path for call in world.writes()[1:]] == [
        f'/servers/{running}/action'
    ]
    servers = {server['server_id']: server for server in fault['servers']}
    assert servers[running]['earlier_state'] == 'active'
    assert servers[left_alone[0]]['reason'] == 'its state is stopped'
    assert servers[evacuating]['reason'] == 'its task is rebuilding'
    assert servers[moved]['reason'] == 'it has moved to compute2'
    assert servers[deleted]['reason'] == 'it was deleted'
    world.wait_for_deliveries('compute1')
    assert left_alone[0] not in ids_of(world.receiver.webhooks)


def test_resets_run_in_parallel_up_to_the_bound(make_world):
    world = make_world(hosts=1, servers_per_host=10)
    world.doctor.configure(inspector={'max_parallel_servers': 3})
    world.doctor.start()
    resets = world.hold_nova(server_actions)

    world.fail('compute1')
    resets.wait_for(3)

    servers = world.fault('compute1')['servers']
    intents = [s for s in servers if s['step'] == 'resetting']
    assert [s['earlier_state'] for s in intents] == ['active'] * 3
    assert len(resets.calls) == 3
    resets.release()
    world.wait_until_marked('compute1')
    assert world.states('compute1') == {'error'}


def test_resetting_can_be_switched_off(idle):
    world = idle
    world.doctor.configure(inspector={'reset_servers': False})
    world.doctor.start()

    world.fail('compute1')

    world.wait_for_fault('compute1', 'fenced', 'reset_servers is off')
    assert [call.body for call in world.writes()] == [{'forced_down': True}]


def test_an_up_report_stops_the_resets_that_have_not_begun(make_world):
    world = make_world(hosts=1, servers_per_host=6)
    world.doctor.configure(inspector={'max_parallel_servers': 1})
    world.doctor.start()
    resets = world.hold_nova(server_actions)
    world.fail('compute1')
    resets.wait_for()

    world.report('compute1', 'up')
    world.wait_for_fault('compute1', 'recovering')
    resets.release()

    world.wait_for_looks()
    assert len(world.writes()) == 1 + 1


def test_reports_of_one_batch_count_in_their_order(world):
    world.subscribe('tenant-a')

    world.post([event('compute1'), event('compute1', 'up'), event('compute2')])

    world.receiver.wait_for(4, '/tenant-a')
    world.wait_for_fault('compute1', 'cleared')
    assert [f['host'] for f in world.operator.faults(open=True)] == [
        'compute2'
    ]
