"""Profiles of faults that the real services have handled."""

import json
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from doctor import profiler
from doctor.profiler import Mark, Point
from tests.support.links import PORT_DOWN
from tests.support.profiles import (
    checkpoint,
    document,
    having,
    lanes,
    run,
    skews,
)
from tests.support.waiting import wait_until
from tests.support.world import event

SAMPLES = Path(__file__).parents[2] / 'samples/monitors'


def profile_of(world, host='compute1', marks=()):
    fault = world.fault(host)
    report = profiler.first_report(world.operator, fault)
    return profiler.as_json(profiler.of_fault(fault, report, marks))


def test_the_alarm_and_the_work_on_nova_are_kept_apart(world):
    world.subscribe('tenant-a')
    world.cloud.set_power('compute1', on=False)
    world.operator.report('compute1', fenced=True)
    world.wait_until_marked('compute1')
    world.wait_for_deliveries('compute1')

    profile = profile_of(world)

    assert having(profile, 'missing') == ['received_alarm', 'recovered']
    assert having(profile, 'not_applicable') == ['transformed_event']
    assert lanes(profile) == {
        'alarm': [
            'monitor',
            'intake',
            'inspector',
            'evaluator',
            'sender',
            'network + receiver',
        ],
        'host': ['fencing', 'force-down'],
        'servers': ['reset'],
    }
    assert (profile['alarms']['count'], profile['skews']) == (2, [])
    assert profile['alarms']['complete']


def test_the_wait_of_ports_for_a_fence_is_no_delay_of_the_alarm(world):
    world.subscribe('tenant-a')
    world.subscribe('tenant-a', path='/ports', event_rule=PORT_DOWN)
    world.fail('compute1', fenced=False)
    world.wait_for_deliveries('compute1')
    world.operator.confirm(world.fault('compute1')['id'])
    world.receiver.wait_for(2, '/ports')
    world.wait_for_deliveries('compute1')

    assert profile_of(world)['alarms']['count'] == 2


def test_a_receiver_can_add_when_the_alarm_arrived(world):
    arrivals = []

    def answer(webhook):
        now = datetime.now().astimezone()
        ids = frozenset([webhook.id])
        arrivals.append(Mark(Point.RECEIVED_ALARM, now, 'receiver', ids))
        return 200

    world.receiver.answer = answer
    world.subscribe('tenant-a')
    world.fail('compute1', fenced=False)
    world.receiver.wait_for(2, '/tenant-a')
    world.wait_for_deliveries('compute1')

    profile = profile_of(world, marks=arrivals)

    assert profile['alarms']['end'] == 'received_alarm'
    assert lanes(profile)['alarm'][-2:] == ['network', 'receiver']
    assert profile['skews'] == []


def test_a_fence_and_a_recovery_are_missing_until_they_come(world):
    world.fail('compute1', fenced=False)
    world.wait_for_fault('compute1', 'awaiting_fence')
    waiting = profile_of(world)
    world.operator.confirm(waiting['fault_id'])
    world.wait_until_marked('compute1')
    world.mend('compute1')
    world.wait_for_fault('compute1', 'cleared')

    over = profile_of(world)

    assert {'fenced', 'recovered'} <= {*having(waiting, 'missing')}
    assert checkpoint(waiting, 'host_down')['why'] == 'its report has no time'
    assert checkpoint(over, 'recovered')['count'] == 4
    assert checkpoint(over, 'fired_alarm')['why'] == 'no alarm has fired'
    assert not over['alarms']['complete']


def test_the_end_of_a_fault_is_not_taken_for_its_alarm(world):
    world.subscribe('tenant-a')
    world.report('compute1')
    world.receiver.wait_for(2, '/tenant-a')
    world.report('compute1', 'up')
    world.receiver.wait_for(2, '/tenant-a/ok')
    world.wait_for_deliveries('compute1')

    profile = profile_of(world)

    assert profile['alarms']['count'] == 2
    assert having(profile, 'not_applicable') == [
        'fenced',
        'marked_host_down',
        'set_server_error',
        'transformed_event',
    ]
    assert 'recovered' in having(profile, 'seen')


def test_conservative_alarms_wait_for_the_work_on_nova(idle):
    idle.doctor.configure(
        inspector={'notification': 'conservative', 'conservative_timeout': 60}
    )
    idle.doctor.start()
    idle.subscribe('tenant-a')
    idle.fail('compute1')
    idle.wait_until_marked('compute1')
    idle.receiver.wait_for(2, '/tenant-a')
    idle.wait_for_deliveries('compute1')
    wait_until(
        lambda: all(s['told_at'] for s in idle.fault('compute1')['servers'])
    )

    profile = profile_of(idle)

    assert lanes(profile)['alarm'][:3] == ['intake', 'fencing', 'force-down']
    assert profile['skews'] == []


def test_the_wait_for_a_second_witness_is_not_doctors_time(idle):
    idle.doctor.configure(
        rules={'rule': 'compute.host.down host critical fail 2'}
    )
    other = idle.doctor.add_monitor('other')
    idle.doctor.start()
    idle.report('compute1')
    idle.wait_for_fault('compute1', 'suspected')
    idle.report('compute1', token=other)
    idle.wait_for_fault('compute1', 'awaiting_fence')

    profile = profile_of(idle)

    assert profile['zero'] == idle.operator.reports()[0]['received_at']
    assert 'first only suspected' in profile['notes'][0]
    assert profile['skews'] == []


def test_an_alarm_that_is_refused_is_not_handled(world):
    world.receiver.answer = lambda webhook: 503
    world.subscribe('tenant-a', world.ids('compute1', 'tenant-a')[0])
    world.fail('compute1', fenced=False)
    wait_until(
        lambda: any(
            d['attempts'] > 1 for d in world.fault('compute1')['deliveries']
        )
    )

    profile = profile_of(world)

    assert '503' in checkpoint(profile, 'handled_alarm')['why']
    assert not profile['alarms']['complete']
    assert profile['notes'][0] == 'Deliveries pending: 1 of 1.'
    assert 'more than once: 1 of 1' in profile['notes'][1]


def test_a_monitors_fast_clock_is_flagged_behind_many_later_reports(world):
    ahead = datetime.now(UTC) + timedelta(hours=1)
    world.post(event('compute1') | {'time': ahead.isoformat()})
    world.post([event('compute1')] * 100)

    profile = profile_of(world)

    assert [skew[:2] for skew in skews(profile)] == [
        ('host_down', 'raw_failure')
    ]


@pytest.mark.parametrize(
    ('sample', 'path'),
    [
        ('doctor-sample-monitor', '/v1/events'),
        ('doctor-spec-single', '/v1/events'),
        ('alertmanager-firing', '/v1/alertmanager'),
        ('collectd-mcelog-uncorrected', '/v1/collectd'),
        ('redfish-powered-off', '/v1/redfish/compute1'),
        ('masakari-host-stopped', '/instance-ha/v1/notifications'),
    ],
)
def test_each_monitors_own_time_is_read(world, sample, path):
    body = json.loads((SAMPLES / f'{sample}.json').read_text())
    assert world.post(body, path=path).ok
    fault = wait_until(world.operator.faults)[0]

    profile = profile_of(world, fault['host'])

    down = checkpoint(profile, 'host_down')
    zero = datetime.fromisoformat(profile['zero'])
    dated = zero + timedelta(milliseconds=down['first_ms'])
    # OPNFV's monitor writes its local time, and names no zone.
    hour = '14' if sample == 'doctor-sample-monitor' else '05'
    assert f'{dated:%F %H}' == f'2026-03-04 {hour}'


def test_the_command_asks_doctor_and_adds_a_receivers_log(world, tmp_path):
    log = tmp_path / 'consumer.log'

    def answer(webhook):
        with log.open('a') as file:
            print(datetime.now(UTC), 'got', webhook.server_id, file=file)
        return 200

    world.receiver.answer = answer
    world.subscribe('tenant-a')
    for count, host in (2, 'compute1'), (4, 'compute2'):
        world.fail(host, fenced=False)
        world.receiver.wait_for(count, '/tenant-a')
        world.wait_for_deliveries(host)
    credentials = world.sim.credentials('admin')
    login = {f'OS_{key.upper()}': credentials[key] for key in credentials}
    pattern = r'received_alarm got (?P<server>\S+)'

    latest = run(**login).stdout
    both = document('--last', '5', **login)
    (one,) = document('compute1', '--log', log, '--pattern', pattern, **login)[
        'faults'
    ]
    none = run('--host', 'compute3', **login)

    assert latest.startswith(f'Fault {world.fault("compute2")["id"]} of ')
    assert [f['subject'] for f in both['faults']] == ['compute1', 'compute2']
    assert both['percentiles']['alarms'][1]['count'] == 2
    assert checkpoint(one, 'received_alarm')['count'] == 2
    assert lanes(one)['alarm'][-2:] == ['network', 'receiver']
    assert none.stderr.startswith('doctor: Doctor knows no fault of compute3;')
