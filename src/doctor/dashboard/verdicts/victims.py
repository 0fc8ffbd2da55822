"""Who is affected?"""

import collections
from collections.abc import Iterator, Mapping

from doctor.dashboard import impact
from doctor.dashboard.situation import Situation
from doctor.dashboard.verdicts.points import (
    Point,
    Verdict,
    blindness,
    failed_recoveries,
    gaps,
)
from doctor.dashboard.words import (
    Tone,
    count,
    natural,
    some,
    worst,
)


def affected(now: Situation, names: Mapping[str, str]) -> Verdict:
    impacts = impact.by_project(now.details.items, now.aftermaths.items)
    doubts = [
        *_uncounted(now),
        *gaps(fault_details=now.details, ended_faults=now.aftermaths),
    ]
    if any(blindness(now)):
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
    yield from failed_recoveries(now)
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
