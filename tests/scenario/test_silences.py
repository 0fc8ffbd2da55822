"""Faults that open under a silence are recorded, and nothing more."""

from tests.support.world import ids_of, steps_of


def test_what_is_still_wrong_alarms_when_its_silence_ends(
    world_on_each_database,
):
    world = world_on_each_database
    world.subscribe('tenant-a')
    silence = world.operator.silence('new PSU', 3600, host='COMPUTE1')
    assert world.operator.silences() == [silence]

    world.fail('compute1')

    fault = world.wait_for_fault('compute1', 'silenced')
    world.wait_for_looks()
    world.settle()
    assert (world.receiver.webhooks, world.writes()) == ([], [])
    (why,) = (
        e['detail'] for e in fault['timeline'] if e['step'] == 'silenced'
    )
    assert why.startswith('by user:admin until')

    world.operator.end_silence(silence['id'])

    told = world.receiver.wait_for(2, '/tenant-a')
    assert ids_of(told) == world.ids('compute1', 'tenant-a')
    assert world.fault('compute1')['state'] == 'awaiting_fence'
    assert world.operator.silences() == []
    (ended,) = world.operator.silences(expired=True)
    assert ended['ended_by'] == 'user:admin'


def test_nobody_hears_of_what_came_and_went_in_silence(idle):
    idle.doctor.configure(inspector={'quiet_period': 3600})
    idle.doctor.start()
    idle.listen('tenant-a', 'doctor.*')
    idle.listen('admin', 'doctor.host.*')
    idle.operator.silence('reboot', 3600, host='compute1')

    idle.report('compute1')
    idle.report('compute1', 'up')

    fault = idle.wait_for_fault('compute1', 'cleared')
    idle.settle()
    assert 'silenced' in steps_of(fault)
    assert idle.receiver.webhooks == []


def test_a_silence_expires_by_itself(world):
    world.operator.silence('briefly', 1, host='compute1')

    world.report('compute1')

    world.wait_for_fault('compute1', 'awaiting_fence')
    assert world.operator.silences() == []


def test_a_silence_covers_only_what_fits_all_of_it(world):
    world.operator.silence('fans', 3600, host='compute1', type='*.FAN')

    for host in ('compute1', 'compute2'):
        world.say('compute.host.degraded.fan', hostname=host)
    world.report('compute1')

    world.wait_for_messages()
    assert [(f['host'], f['state']) for f in world.operator.faults()] == [
        ('compute1', 'awaiting_fence'),
        ('compute2', 'open'),
        ('compute1', 'silenced'),
    ]


def test_an_operators_confirmation_overrides_a_silence(world):
    world.subscribe('tenant-a')
    world.operator.silence('reboot', 3600, host='compute1')
    world.fail('compute1', fenced=False)

    world.operator.confirm(world.wait_for_fault('compute1', 'silenced')['id'])

    world.wait_until_marked('compute1')
    world.receiver.wait_for(2, '/tenant-a')


def test_a_silence_needs_an_operator_a_subject_a_reason_and_an_end(world):
    good = {'host': 'compute1', 'reason': 'work', 'duration': 60}
    dated = good | {'duration': None}
    for body, cause in [
        (good | {'host': None}, 'name a host, a domain or a type'),
        (good | {'host': 'compute9'}, "'compute9' is no compute host"),
        (good | {'domain': 'rack9'}, "none called 'rack9'"),
        (good | {'reason': ' '}, 'reason'),
        (good | {'type': 'İ' * 255}, 'type'),  # longer in lower case
        (good | {'duration': 1e9}, 'duration'),
        (dated, 'either duration or expires_at'),
        (dated | {'expires_at': '2020-01-01T00:00Z'}, 'next 30 days'),
        (dated | {'expires_at': '2030-01-01T00:00'}, 'timezone'),
    ]:
        refusal = world.call('admin', 'POST', '/v1/silences', json=body)
        assert refusal.status_code == 400
        assert cause in refusal.json()['errors'][0]['detail']

    by_tenant = world.call('tenant-a', 'POST', '/v1/silences', json=good)
    assert by_tenant.status_code == 403
    assert world.call('admin', 'DELETE', '/v1/silences/x').status_code == 404
