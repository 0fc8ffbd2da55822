"""Projects are told beforehand, and have a say."""

import json
import re
from datetime import UTC, datetime, timedelta

import pytest

from doctor.client import ClientError
from doctor.examples.app_manager import AppManager
from tests.support.maintenance import Run, hear, service_writes, states_of
from tests.support.waiting import wait_until


def test_a_host_is_rebooted_with_one_project_gone_and_one_staying(
    world_on_each_database,
):
    world = world_on_each_database
    leaving, staying = hear(world, 'tenant-a'), hear(world, 'tenant-b')
    admin = hear(world, 'admin', 'maintenance.host')
    live, cold = world.ids('compute1', 'tenant-a')
    answers = []

    def reply_before_answering(webhook):
        """As OPNFV's sample manager does."""
        traits = webhook.traits
        if traits['state'] == 'PLANNED_MAINTENANCE':
            login = world.login(webhook.path.split('/')[1])
            ids = login.get(traits['instance_ids']).json()['instance_ids']
            chosen = {live: 'LIVE_MIGRATE', cold: 'MIGRATE'}
            reply = {
                'session_id': traits['session_id'],
                'state': 'ACK_PLANNED_MAINTENANCE',
                'instance_actions': {i: chosen[i] for i in ids if i in chosen},
            }
            answers.append(login.put(traits['reply_url'], json=reply).text)
        return 200

    world.receiver.answer = reply_before_answering
    run = Run(
        world, 'Compute1', type='reboot', reply_timeout=600, metadata={'v': 2}
    )

    run.wait_for('compute1', 'in_maintenance')
    assert run.id in world.cloud.service('compute1').disabled_reason
    assert world.ids('compute1') == world.ids('compute1', 'tenant-b')
    assert world.actions(live) == ['os-migrateLive']
    assert world.actions(cold) == ['migrate', 'confirmResize']
    assert world.cloud.server(cold).vm_state == 'active'
    assert states_of(leaving) == [
        'PLANNED_MAINTENANCE',
        *['INSTANCE_ACTION_DONE'] * 2,
        'MAINTENANCE_COMPLETE',
    ]
    assert states_of(staying) == ['PLANNED_MAINTENANCE', 'IN_MAINTENANCE']
    assert run.session()['ready'] == ['compute1']

    run.finish('compute1')

    assert run.wait_for_session('DONE')['done'] == 1
    assert not world.cloud.service('compute1').disabled
    assert [traits['stage'] for traits in staying()] == [
        'planned maintenance',
        'in maintenance',
        'maintenance over',
    ]
    assert len(leaving()) == 4
    assert [(t['host'], t['state']) for t in admin()] == [
        ('compute1', 'IN_MAINTENANCE'),
        ('compute1', 'MAINTENANCE_COMPLETE'),
    ]
    assert world.operator.silences() == []
    everything = [*leaving(), *staying(), *admin()]
    assert {t['maintenance_session_id'] for t in everything} == {run.id}
    asked = leaving()[0]
    assert (asked['maintenance_type'], asked['instance_count']) == (
        'reboot',
        2,
    )
    assert asked['default_action'] == 'LEAVE_IN_PLACE'
    assert 'MIGRATE' in json.loads(asked['allowed_actions'])
    assert json.loads(asked['metadata']) == {'v': 2}
    assert asked['actions_at'] < asked['reply_at']
    seen = [
        w.raw.decode() for w in world.receiver.webhooks if 'tenant' in w.path
    ]
    assert not re.search(r'compute\d', ' '.join(seen + answers))


def test_a_project_answers_only_for_its_own_servers(world):
    run = Run(world, 'compute1', reply_timeout=600, allowed_actions='migrate')
    run.wait_for('compute1', 'asking')
    own, others = (world.ids('compute1', f'tenant-{x}')[0] for x in 'ab')
    elsewhere = world.ids('compute2', 'tenant-a')[0]
    (window,) = world.client('reader-a').maintenance_windows()
    url = window['reply_url'].removeprefix(world.doctor.api)

    for user, body, status, why in [
        ('tenant-b', {}, 403, 'policy'),
        ('reader-a', {}, 403, 'policy'),
        ('tenant-a', {'instance_actions': {others: 'MIGRATE'}}, 400, others),
        (
            'tenant-a',
            {'instance_actions': {elsewhere: 'migrate'}},
            400,
            'such',
        ),
        ('tenant-a', {'instance_actions': {own: 'live'}}, 400, 'from MIGRATE'),
        ('tenant-a', {'instance_action': 'leave'}, 400, 'LEAVE_IN_PLACE is'),
        ('tenant-a', {'instance_action': 'fly'}, 400, 'instance_action'),
        ('tenant-a', {'session_id': 'other'}, 400, 'session_id'),
        ('tenant-a', {'state': 'ACK_MAINTENANCE'}, 200, '"answer":null'),
    ]:
        response = world.call(user, 'PUT', url, json=body)
        assert (response.status_code, why in response.text) == (status, True)
        assert 'compute1' not in response.text
    assert world.call('tenant-b', 'GET', url).status_code == 403
    for path in '', f'/{run.id}', f'/{run.id}/hosts', f'/{run.id}/timeline':
        response = world.call('tenant-a', 'GET', f'/v1/maintenance{path}')
        assert response.status_code == 403
    for verb in 'done', 'cancel', 'resume':
        path = f'/v1/maintenance/{run.id}/{verb}'
        assert world.call('tenant-a', 'POST', path).status_code == 403
    alarm = {'event_rule': {'event_type': 'maintenance.host'}}
    alarm |= {'name': 'nosy', 'type': 'event'}
    assert not world.call('tenant-a', 'POST', '/v2/alarms', json=alarm).ok
    answers = run.hosts()['compute1']['projects'].values()
    assert [party['answer'] for party in answers] == [None, None]

    for project in 'tenant-a', 'tenant-b':
        run.agree(project, otherwise='Migrate')
    run.wait_for('compute1', 'in_maintenance')

    assert run.agree('tenant-a', otherwise='MIGRATE')['answer'] == 'agreed'
    with pytest.raises(ClientError, match='no reply is awaited') as late:
        world.client('tenant-a').refuse_maintenance(run.id)
    assert late.value.status == 409


def test_a_refusal_cancels_for_all_and_nothing_further_happens(world):
    heard = [hear(world, 'tenant-a'), hear(world, 'tenant-b')]
    run = Run(world, 'compute1', 'compute2', reply_timeout=600)
    run.wait_for('compute1', 'asking')
    run.agree('tenant-a')

    world.client('tenant-b').refuse_maintenance(run.id, reason='a sale is on')

    run.wait_for_session('FAILED')
    assert run.states() == ['failed', 'cancelled']
    assert 'refuses: a sale is on' in run.hosts()['compute1']['reason']
    assert [body['status'] for body in service_writes(world)] == [
        'disabled',
        'enabled',
    ]
    assert len(world.writes()) == 2
    for each in heard:
        assert [(t['state'], t['window_id'] == run.id) for t in each()] == [
            ('MAINTENANCE', True),  # for the host whose turn never came
            ('PLANNED_MAINTENANCE', False),
            ('MAINTENANCE_CANCELLED', False),
            ('MAINTENANCE_CANCELLED', True),
        ]


def test_a_role_makes_a_projects_agreement_mandatory(start):
    world = start(mandatory_role='telco')
    run = Run(world, 'compute1', type='reboot')
    run.wait_for('compute1', 'surveying', "no role called 'telco'")

    world.sim.grant_role('telco', 'tenant-b')

    failed = run.wait_for('compute1', 'failed', 'agreement is mandatory')
    assert world.sim.project_id('tenant-b') in failed['reason']
    assert world.sim.project_id('tenant-a') not in failed['reason']

    terms = {'type': 'reboot', 'reply_timeout': 600, 'override_refusals': True}
    run = Run(world, 'compute1', **terms)
    run.wait_for('compute1', 'asking')
    world.client('tenant-a').refuse_maintenance(run.id)
    assert run.agree('tenant-b')['agreement_mandatory']
    run.wait_for('compute1', 'in_maintenance')


def test_silence_is_no_answer_while_the_notifier_is_down(world):
    heard = hear(world, 'tenant-a')
    world.doctor.stop('notifier')
    run = Run(world, 'compute1', type='reboot', reply_timeout=0.5)
    run.wait_for('compute1', 'asking', 'waits for the notifier')

    world.doctor.start('notifier')

    run.wait_for('compute1', 'in_maintenance')
    assert states_of(heard)[:2] == ['PLANNED_MAINTENANCE'] * 2


def test_an_outage_past_the_deadline_is_not_taken_for_consent(world):
    heard = hear(world, 'tenant-a')
    world.doctor.stop('notifier')
    survey = world.hold_nova(lambda _, path: path == '/servers/detail')
    run = Run(world, 'compute1', type='reboot', reply_timeout=1)
    survey.wait_for()
    survey.release()
    world.doctor.stop('maintenance')  # which ends the turn that asks
    deadline = datetime.fromisoformat(run.hosts()['compute1']['reply_at'])
    wait_until(lambda: datetime.now(UTC) > deadline)
    world.doctor.start('notifier')
    assert states_of(heard) == ['PLANNED_MAINTENANCE']

    world.doctor.start('maintenance')

    run.wait_for('compute1', 'in_maintenance')
    assert states_of(heard)[:2] == ['PLANNED_MAINTENANCE'] * 2


def test_a_question_that_was_held_up_is_put_again_before_its_deadline(world):
    heard = hear(world, 'tenant-a')
    world.doctor.stop('notifier')
    tomorrow = datetime.now(UTC) + timedelta(days=1)
    terms = {'maintenance_at': tomorrow, 'lead_time': 90000}
    run = Run(world, 'compute1', reply_timeout=1, **terms)
    run.wait_for('compute1', 'asking', 'waits for the notifier')

    world.doctor.start('notifier')

    wait_until(lambda: states_of(heard).count('PLANNED_MAINTENANCE') >= 2)


def test_what_was_announced_is_cancelled_if_nobody_gets_asked(world):
    heard = hear(world, 'tenant-a')
    world.fail('compute2')
    world.wait_until_marked('compute2')
    run = Run(world, 'compute1', 'compute2', type='reboot')

    run.finish('compute1')

    run.wait_for_session('FAILED')
    announced = [t['state'] for t in heard() if t['window_id'] == run.id]
    assert announced == ['MAINTENANCE', 'MAINTENANCE_CANCELLED']


def test_the_example_never_gives_up_its_only_running_server(world):
    active = world.ids('compute1', 'tenant-a')[0]
    standby = world.cloud.boot('tenant-a', 'compute2', 'stopped').id
    manager = AppManager(world.login('tenant-a'), active, standby)
    terms = {'type': 'reboot', 'reply_timeout': 600}

    with manager.listening():
        run = Run(world, 'compute1', allowed_actions='leave,migrate', **terms)
        run.wait_for('compute1', 'failed', 'no standby is ready')

        run = Run(world, 'compute1', **terms)
        run.wait_for('compute1', 'asking')
        run.agree('tenant-b')
        run.wait_for('compute1', 'in_maintenance')

    assert (manager.active, world.actions(active)) == (
        active,
        ['os-migrateLive'],
    )


def test_the_example_does_not_switch_to_a_standby_that_is_to_move(world):
    active, standby = (world.ids(f'compute{n}', 'tenant-a')[0] for n in (1, 2))
    manager = AppManager(world.login('tenant-a'), active, standby)

    def chosen_on(host, server_id):
        run = Run(world, host, type='reboot', reply_timeout=600)
        tenant = world.client('tenant-a')
        run.wait_for(host, 'asking')
        wait_until(lambda: tenant.maintenance_window(run.id)['answer'])
        servers = tenant.maintenance_window(run.id)['instances']
        return next(s['action'] for s in servers if s['id'] == server_id)

    with manager.listening():
        assert chosen_on('compute2', standby) == 'MIGRATE'
        assert chosen_on('compute1', active) == 'LIVE_MIGRATE'

    assert manager.active == active


def test_nothing_is_done_before_its_time(world):
    term = {'field': 'traits.state', 'value': 'PLANNED_MAINTENANCE'}
    rule = {'event_type': 'maintenance.*', 'query': [term]}
    world.subscribe('tenant-a', event_rule=rule)
    heard = hear(world, 'tenant-b')
    tomorrow = datetime.now(UTC) + timedelta(days=1)

    far = Run(world, 'compute2', maintenance_at=tomorrow)
    near = Run(world, 'compute1', maintenance_at=tomorrow, lead_time=90000)

    (asked,) = world.receiver.wait_for(1, '/tenant-a')
    assert asked.traits['reply_at'] == f'{tomorrow:%Y-%m-%dT%H:%M:%SZ}'
    for project in 'tenant-a', 'tenant-b':
        near.agree(project)
    near.wait_for('compute1', 'asking', 'waits for the start time')
    wait_until(lambda: 'MAINTENANCE' in states_of(heard))
    told = world.client('tenant-b').maintenance_window(far.id)
    assert told['instance_ids'] == world.ids('compute2', 'tenant-b')
    assert far.session()['state'] == 'MAINTENANCE_SCHEDULED'
    assert len(world.writes()) == 1

    far.cancel()

    assert states_of(heard)[-1] == 'MAINTENANCE_CANCELLED'
    assert len(world.writes()) == 1


def test_a_project_takes_its_servers_away_and_a_newcomer_is_asked(world):
    run = Run(world, 'compute1', reply_timeout=600)
    run.wait_for('compute1', 'asking')
    run.agree('tenant-a', otherwise='own action')
    run.agree('tenant-b')
    own = world.ids('compute1', 'tenant-a')
    wait_until(lambda: world.ids('compute1') == own)
    newcomer = world.cloud.boot('tenant-b', 'compute1').id

    world.cloud.delete(own[0])
    world.cloud.move(own[1], 'compute2')

    run.wait_for('compute1', 'asking')
    window = world.client('tenant-b').maintenance_window(run.id)
    assert (window['instance_ids'], window['answer']) == ([newcomer], None)
    run.agree('tenant-b')
    run.wait_for('compute1', 'in_maintenance')
    assert world.ids('compute1') == []
    assert [world.actions(id) for id in own] == [[], []]
