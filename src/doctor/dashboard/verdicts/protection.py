"""Is the cloud protected?"""

from collections.abc import Iterator

from doctor.dashboard.reading import Json
from doctor.dashboard.situation import Situation
from doctor.dashboard.verdicts import watching
from doctor.dashboard.verdicts.points import (
    LOSSES,
    VITAL,
    WORKING,
    Point,
    Verdict,
    failed_recoveries,
    gaps,
    open_faults,
    out_of_order,
)
from doctor.dashboard.words import (
    DAY,
    Tone,
    count,
    natural,
    seconds_since,
    some,
    worst,
)

_RESTING = 'absent', 'stopped'


def protected(now: Situation) -> Verdict:
    points = [
        *_services(now),
        *watching.doubts(now),
        *_holds(now),
        *_fencing(now),
        *_deliveries(now),
        *gaps(
            services=now.services,
            actions=now.actions,
            silences=now.silences,
            hosts=now.hosts,
            faults=now.faults,
            fault_details=now.details,
        ),
    ]
    points.sort(key=lambda point: -list(Tone).index(point.tone))
    tone = worst(point.tone for point in points)
    answers = {Tone.OK: 'Yes', Tone.UNKNOWN: 'Not known', Tone.BAD: 'No'}
    answer = answers.get(tone, 'Partly')
    points = points or _assurances(now)
    return Verdict('Is the cloud protected?', tone, answer, points)


def _assurances(now: Situation) -> list[Point]:
    points = [
        Point(Tone.OK, "Doctor's services work, and no delivery is behind."),
        Point(Tone.OK, 'Every host can be fenced, and nothing is held.'),
        *watching.assurances(now),
    ]
    # A choice of the operator's, and no trouble; but "Yes" must not hide it.
    if not now.actions.items[0]['evacuation_enabled']:
        text = 'Evacuation is off: servers wait for their host to return.'
        points.append(Point(Tone.IDLE, text))
    return points


def _services(now: Situation) -> Iterator[Point]:
    replicas = now.services.items
    # A cloud need not run the others, until it gives them work.
    wanted = {r['service'] for r in replicas if r['state'] not in _RESTING}
    if now.sessions.items:
        wanted.add('maintenance')
    if now.blocks.items or now.nodes.items:
        wanted.add('provisioning')
    names = [name for name in LOSSES if name in VITAL or name in wanted]
    yield from out_of_order(now.services, names)
    working = {r['service'] for r in replicas if r['state'] in WORKING}
    for each in replicas:
        if each['state'] in ('down', 'stalled') and each['service'] in working:
            who = f'doctor-{each["service"]} on {each["host"]}'
            text = f'{who} is {each["state"]}; another replica works.'
            yield Point(Tone.WARN, text, '#services')


def _holds(now: Situation) -> Iterator[Point]:
    for actions in now.actions.items:
        if actions['paused_at']:
            yield Point(Tone.BAD, 'Actions are paused; only alarms go on.')
        if is_braked(actions):
            text = 'The brake is on, as too many hosts failed at once.'
            yield Point(Tone.BAD, text)
        if actions['dry_run']:
            yield Point(Tone.WARN, 'This is a dry run; only alarms are real.')
    if silences := len(now.silences.items):
        text = f'{count(silences, "silence")} in force.'
        yield Point(Tone.WARN, text, '#silences')


def is_braked(actions: Json) -> bool:
    """It holds hosts even before the inspector has recorded it."""
    unexplained = actions['hosts_held'] and not actions['paused_at']
    return bool(actions['braked_at'] or unexplained)


def _fencing(now: Situation) -> Iterator[Point]:
    hosts = now.hosts.items
    if not (hosts or now.hosts.error):
        yield Point(Tone.BAD, 'Doctor knows of no compute host.')
    if exposed := sum(not host['protected'] for host in hosts):
        text = f'{exposed:,} of {count(len(hosts), "host")} cannot be fenced.'
        yield Point(Tone.WARN, text, 'hosts?show=unprotected')
    faults = open_faults(now)
    if loose := [f['host'] for f in faults if f['state'] == 'awaiting_fence']:
        text = f'Down, and not yet fenced: {some(sorted(loose, key=natural))}.'
        yield Point(Tone.WARN, text, 'faults')
    if blind := [f['subject'] for f in faults if f['scope'] == 'monitor']:
        text = f'A monitor is in trouble: {some(blind)}.'
        yield Point(Tone.WARN, text, 'faults')
    if hindered := [f['subject'] for f in faults if f['problem']]:
        text = f'A problem hinders the work on {some(hindered)}.'
        yield Point(Tone.WARN, text, 'faults')
    for point in failed_recoveries(now):
        yield point._replace(tone=Tone.WARN)


def lately_failed(now: Situation) -> list[Json]:
    return [
        delivery
        for delivery in now.failed.items
        if seconds_since(delivery['finished_at'], now.now) < DAY
    ]


def _deliveries(now: Situation) -> Iterator[Point]:
    for listing, found, how in (
        (now.failed, lately_failed(now), 'failed in the last day'),
        (now.pending, now.pending.items, 'pending'),
    ):
        if listing.error:
            yield from gaps(deliveries=listing)
            return
        if found:
            is_cut = listing.truncated and found == listing.items
            number = count(len(found), 'delivery', 'deliveries')
            text = f'{"Over " * is_cut}{number} {how}.'
            yield Point(Tone.WARN, text, '#deliveries')
