"""Profiles of faults that the real services have handled."""

from datetime import datetime

from doctor import profiler
from doctor.profiler import Mark, Point


def profile_of(world, host='compute1', marks=()):
    fault = world.fault(host)
    report = profiler.first_report(world.operator, fault)
    return profiler.as_json(profiler.of_fault(fault, report, marks))


def having(profile, status):
    return [c['name'] for c in profile['checkpoints'] if c['status'] == status]


def lanes(profile):
    found = {}
    for span in profile['spans']:
        found.setdefault(span['lane'], []).append(span['component'])
    return found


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
