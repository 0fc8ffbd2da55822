"""Is anything broken?"""

import collections
from collections.abc import Iterator

from doctor.dashboard import impact
from doctor.dashboard.reading import Json
from doctor.dashboard.situation import Situation
from doctor.dashboard.verdicts.points import (
    Point,
    Verdict,
    blindness,
    gaps,
    open_faults,
)
from doctor.dashboard.words import (
    Tone,
    count,
    natural,
    some,
    worst,
)

_HARMLESS = 'only a warning'  # the inspector's words for a link


def broken(now: Situation) -> Verdict:
    stuck = [*_left_behind(now), *_stuck_work(now)]
    unplanned = _unplanned(now)
    found = [*_faults(unplanned), *stuck]
    doubts = [
        *blindness(now),
        *gaps(
            ended_faults=now.aftermaths,
            sessions=now.sessions,
            ended_sessions=now.failed_sessions,
            blocks=now.blocks,
            nodes=now.nodes,
        ),
    ]
    tone = worst(point.tone for point in found + doubts)
    answer = 'Yes' if found else 'Not known' if doubts else 'No'
    if {f['state'] for f in unplanned} == {'suspected'} and not stuck:
        answer = 'Perhaps'
    hosts = count(len(now.hosts.items), 'host')
    but = ', but for planned maintenance' if now.faults.items else ''
    calm = Point(Tone.OK, f'No fault is open on {hosts}{but}.', 'hosts')
    return Verdict(
        'Is anything broken?', tone, answer, found + doubts or [calm]
    )


def _unplanned(now: Situation) -> list[Json]:
    """A host is expected to go down while it is worked on."""
    at_work = {
        window['host']
        for session in now.sessions.items
        for window in session['under_way']
        if window['state'] in ('in_maintenance', 'returning')
    }
    return [
        fault
        for fault in open_faults(now)
        if not (fault['state'] == 'silenced' and fault['host'] in at_work)
    ]


def _faults(unplanned: list[Json]) -> Iterator[Point]:
    kinds = collections.defaultdict(list)
    for fault in unplanned:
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
    if fault['reason'].startswith(_HARMLESS):
        return Tone.WARN, scope, 'down, with no port known to be cut off'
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
