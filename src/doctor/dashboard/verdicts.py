"""The overview's three answers. No I/O.

An answer is good only if nothing speaks against it, and whatever could not be
read, or read to its end, speaks against it.
"""

import collections
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from doctor.dashboard import impact
from doctor.dashboard.reading import Json, Listing
from doctor.dashboard.situation import Situation
from doctor.dashboard.words import (
    DAY,
    HOUR,
    Tone,
    count,
    natural,
    relative,
    seconds_since,
    some,
    worst,
)

_WORKING = 'up', 'impaired'
_RESTING = 'absent', 'stopped'
_UNDERSTOOD = 'accepted', 'no_fault'
_DRILL = 'doctor.drill'
_LOSSES = {
    'monitor': 'no report is taken',
    'inspector': 'no fault is opened',
    'notifier': 'no alarm is sent',
    'maintenance': 'maintenance stands still',
    'provisioning': 'blocked ports and nodes are not followed',
}
SEEING = 'monitor', 'inspector'
_VITAL = *SEEING, 'notifier'


class Point(NamedTuple):
    tone: Tone
    text: str
    link: str | None = None  # below /ui/


@dataclass(frozen=True)
class Verdict:
    question: str
    tone: Tone
    answer: str
    points: list[Point]


def broken(now: Situation) -> Verdict:
    stuck = [*_left_behind(now), *_stuck_work(now)]
    found = [*_faults(now), *stuck]
    doubts = [
        *_blindness(now),
        *_gaps(
            ended_faults=now.aftermaths,
            sessions=now.sessions,
            ended_sessions=now.failed_sessions,
            blocks=now.blocks,
            nodes=now.nodes,
        ),
    ]
    tone = worst(point.tone for point in found + doubts)
    answer = 'Yes' if found else 'Not known' if doubts else 'No'
    if {f['state'] for f in now.faults.items} == {'suspected'} and not stuck:
        answer = 'Perhaps'
    hosts = count(len(now.hosts.items), 'host')
    calm = Point(Tone.OK, f'No fault is open on {hosts}.', 'hosts')
    return Verdict(
        'Is anything broken?', tone, answer, found + doubts or [calm]
    )


def affected(now: Situation, names: Mapping[str, str]) -> Verdict:
    impacts = impact.by_project(now.details.items, now.aftermaths.items)
    doubts = [
        *_uncounted(now),
        *_gaps(fault_details=now.details, ended_faults=now.aftermaths),
    ]
    if any(_blindness(now)):
        doubts += [Point(Tone.UNKNOWN, 'Doctor may have missed a fault.')]
    if impacts:
        answer = count(len(impacts), 'project')
        answer = f'At least {answer}' if doubts else answer
        points = [*_harm(now, impacts, names), *doubts]
    elif doubts:
        answer, points = 'Not known', doubts
    else:
        text = 'No fault has a server down or a port cut off.'
        answer, points = 'Nobody', [Point(Tone.OK, text)]
    tone = worst(point.tone for point in points)
    return Verdict('Who is affected?', tone, answer, points)


def protected(now: Situation) -> Verdict:
    points = [
        *_services(now),
        *_unwatched(now),
        *_holds(now),
        *_fencing(now),
        *_deliveries(now),
        *_gaps(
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
    last = _heard(now)[0]
    when = relative(last['received_at'], now.now)
    texts = (
        "Doctor's services work, and no delivery is behind.",
        'Every host can be fenced, and nothing is held.',
        f'The last report came {when}, from {last["sender"]}.',
    )
    return [Point(Tone.OK, text) for text in texts]


def _heard(now: Situation) -> list[Json]:
    return [
        report
        for report in now.reports.items
        if report['outcome'] in _UNDERSTOOD and report['type'] != _DRILL
    ]


def _unwatched(now: Situation) -> Iterator[Point]:
    """Doctor finds no failure by itself; a monitor has to say so."""
    if now.reports.error:
        yield from _gaps(reports=now.reports)
    elif not _heard(now):
        text = 'No monitor has been heard, so perhaps none watches the hosts.'
        yield Point(Tone.UNKNOWN, text)
    for point in _lost_reports(now):
        yield point._replace(tone=Tone.WARN)


def _gaps(**listings: Listing) -> Iterator[Point]:
    for name, listing in listings.items():
        what = name.replace('_', ' ')
        if listing.error:
            text = f'Cannot read the {what}: {listing.error}.'
            yield Point(Tone.UNKNOWN, text)
        elif listing.truncated:
            text = f'There are more {what} than the page has read.'
            yield Point(Tone.UNKNOWN, text)


def _blindness(now: Situation) -> Iterator[Point]:
    """Why something could be broken with no fault to show for it."""
    yield from _gaps(faults=now.faults, hosts=now.hosts)
    yield from doubts_about(now.services, *SEEING)
    if not (now.hosts.items or now.hosts.error):
        yield Point(Tone.UNKNOWN, 'Doctor knows of no compute host.')
    if now.reports.error:
        yield from _gaps(reports=now.reports)
    yield from _lost_reports(now)


def _lost_reports(now: Situation) -> Iterator[Point]:
    if lost := [
        report['detail']
        for report in now.reports.items
        if report['outcome'] not in _UNDERSTOOD
        and seconds_since(report['received_at'], now.now) < HOUR
    ]:
        reports = count(len(lost), 'report')
        text = f'{reports} of the last hour came to nothing: {lost[0]}'
        yield Point(Tone.UNKNOWN, text)


def _open_faults(now: Situation) -> list[Json]:
    """With those that are part of a domain's."""
    members = [host for each in now.details.items for host in each['hosts']]
    faults = {f['id']: f for f in now.faults.items + members}.values()
    return [fault for fault in faults if fault['closed_at'] is None]


def _faults(now: Situation) -> Iterator[Point]:
    kinds = collections.defaultdict(list)
    for fault in _open_faults(now):
        kinds[_kind(fault)].append(fault['domain'] or fault['subject'])
    for kind in sorted(kinds, key=lambda kind: -list(Tone).index(kind[0])):
        tone, noun, how = kind
        names = sorted(kinds[kind], key=natural)
        text = f'{count(len(names), noun)} {how}: {some(names)}.'
        yield Point(tone, text, 'faults')


def _kind(fault: Json) -> tuple[Tone, str, str]:
    state, scope = fault['state'], fault['scope']
    if state in impact.UNSETTLED:
        return Tone.WARN, 'fault', state
    if state in ('recovering', 'restoring'):
        return Tone.WARN, scope, 'coming back'
    if fault['response'] == 'fail':
        return Tone.BAD, scope, 'down'
    return Tone.WARN, 'warning', 'open'


def _left_behind(now: Situation) -> Iterator[Point]:
    ended = now.aftermaths.items
    if names := {
        s['server_id']: s['name'] for f in ended for s in f['servers']
    }:
        servers = count(len(names), 'server')
        text = f'{servers} left in error: {some(sorted(names.values()))}.'
        yield Point(Tone.BAD, text, '#needs')
    if hosts := {host for fault in ended for host in fault['quarantined']}:
        which = some(sorted(hosts, key=natural))
        yield Point(Tone.WARN, f'Quarantined in the last day: {which}.')


def _stuck_work(now: Situation) -> Iterator[Point]:
    if stuck := sum(block['state'] != 'waiting' for block in now.blocks.items):
        text = f'{count(stuck, "block")} overdue or failed.'
        yield Point(Tone.WARN, text, 'provisioning')
    if late := [
        window['host']
        for session in now.sessions.items
        for window in session['under_way']
        if window['overdue']
        or window['problem']
        or window['work'] == 'command_failed'
    ]:
        text = f'Maintenance is late or hindered on {some(late)}.'
        yield Point(Tone.WARN, text, 'maintenance')
    if failed := sum(session['failed'] for session in now.sessions.items):
        text = f'Maintenance has failed on {count(failed, "host")}.'
        yield Point(Tone.WARN, text, 'maintenance')
    if failed := len(now.failed_sessions.items):
        text = (
            f'{count(failed, "maintenance session")} failed in the last day.'
        )
        yield Point(Tone.WARN, text, 'maintenance')


def _uncounted(now: Situation) -> Iterator[Point]:
    servers = {host['name']: host['server_count'] for host in now.hosts.items}
    unsure = []
    for fault in now.details.items:
        hosts = [each['host'] for each in fault['hosts'] or [fault]]
        is_empty = all(servers.get(host) == 0 for host in hosts)
        is_listed = fault['servers'] or fault['ports']
        if fault['state'] in impact.UNSETTLED:
            is_listed = False
        if not (is_listed or (is_empty and fault['scope'] != 'link')):
            unsure.append(fault['subject'])
    if unsure:
        subjects = some(sorted(unsure, key=natural))
        text = f'Who is hit by {subjects} is not established.'
        yield Point(Tone.UNKNOWN, text, 'faults')


def _harm(
    now: Situation, impacts: list[impact.Impact], names: Mapping[str, str]
) -> Iterator[Point]:
    servers = sum(len(each.servers) for each in impacts)
    ports = sum(len(each.ports) for each in impacts)
    harm = [f'{count(servers, "server")} down'] * bool(servers)
    harm += [f'{count(ports, "port")} cut off'] * bool(ports)
    who = [names.get(each.project_id, each.project_id) for each in impacts]
    yield Point(Tone.BAD, some(who), '#projects')
    yield Point(Tone.BAD, f'{" and ".join(harm)}.')
    yield from _failed_recoveries(now)
    states = sum(
        (each.deliveries for each in impacts), collections.Counter[str]()
    )
    for state, tone in ('failed', Tone.BAD), ('pending', Tone.WARN):
        if states[state]:
            deliveries = count(states[state], 'delivery', 'deliveries')
            yield Point(tone, f'{deliveries} {state}.')
    # The deliveries of a fault that has ended are not counted.
    still_hit = impact.by_project(now.details.items, [])
    if untold := sum(not each.deliveries for each in still_hit):
        text = f'No alarm has fired for {count(untold, "project")}.'
        yield Point(Tone.WARN, text)
    elif states.keys() == {'delivered'} and still_hit == impacts:
        yield Point(Tone.OK, 'Alarms have reached each of them.')


def _failed_recoveries(now: Situation) -> Iterator[Point]:
    if servers := impact.not_evacuated(now.details.items):
        text = f'{count(len(servers), "evacuation")} failed or overdue.'
        yield Point(Tone.BAD, text, 'faults')
    if servers := impact.not_revived(now.details.items):
        text = f'{count(len(servers), "server")} could not be revived.'
        yield Point(Tone.BAD, text, 'faults')


def doubts_about(services: Listing, *names: str) -> list[Point]:
    """Why a page that rests on these services may be behind the truth."""
    found = [*_gaps(services=services), *_out_of_order(services, names)]
    return [point._replace(tone=Tone.UNKNOWN) for point in found]


def _out_of_order(services: Listing, names: Iterable[str]) -> Iterator[Point]:
    for name in () if services.error else names:
        own = [each for each in services.items if each['service'] == name]
        if not any(replica['state'] in _WORKING for replica in own):
            states = ' or '.join(sorted({each['state'] for each in own}))
            text = (
                f'doctor-{name} is {states or "absent"}, so {_LOSSES[name]}.'
            )
            tone = Tone.BAD if name in _VITAL else Tone.WARN
            yield Point(tone, text, '#services')
        for each in own:
            if each['state'] == 'impaired':
                text = f'doctor-{name} on {each["host"]}: {each["problem"]}.'
                yield Point(Tone.WARN, text, '#services')


def _services(now: Situation) -> Iterator[Point]:
    replicas = now.services.items
    # A cloud need not run the others, until it gives them work.
    wanted = {r['service'] for r in replicas if r['state'] not in _RESTING}
    if now.sessions.items:
        wanted.add('maintenance')
    if now.blocks.items or now.nodes.items:
        wanted.add('provisioning')
    names = [name for name in _LOSSES if name in _VITAL or name in wanted]
    yield from _out_of_order(now.services, names)
    working = {r['service'] for r in replicas if r['state'] in _WORKING}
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
    faults = _open_faults(now)
    if loose := [f['host'] for f in faults if f['state'] == 'awaiting_fence']:
        text = f'Down, and not yet fenced: {some(sorted(loose, key=natural))}.'
        yield Point(Tone.WARN, text, 'faults')
    if blind := [f['subject'] for f in faults if f['scope'] == 'monitor']:
        text = f'A monitor is in trouble: {some(blind)}.'
        yield Point(Tone.WARN, text, 'faults')
    if hindered := [f['subject'] for f in faults if f['problem']]:
        text = f'A problem hinders the work on {some(hindered)}.'
        yield Point(Tone.WARN, text, 'faults')
    for point in _failed_recoveries(now):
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
            yield from _gaps(deliveries=listing)
            return
        if found:
            is_cut = listing.truncated and found == listing.items
            number = count(len(found), 'delivery', 'deliveries')
            text = f'{"Over " * is_cut}{number} {how}.'
            yield Point(Tone.WARN, text, '#deliveries')
