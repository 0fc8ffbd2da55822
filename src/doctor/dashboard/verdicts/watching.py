"""Would a failure be noticed?"""

from collections.abc import Iterator

from doctor.dashboard.reading import Json
from doctor.dashboard.situation import Situation
from doctor.dashboard.verdicts.points import (
    UNDERSTOOD,
    Point,
    gaps,
    lost_reports,
)
from doctor.dashboard.words import Tone, count, natural, relative, some

_DRILL = 'doctor.drill'
_PROBE = 'probe:'


def doubts(now: Situation) -> Iterator[Point]:
    unread = list(gaps(probes=now.probes))
    if now.reports.error:
        unread += gaps(reports=now.reports)
    yield from unread or _blind_spots(now)
    for point in lost_reports(now):
        yield point._replace(tone=Tone.WARN)


def assurances(now: Situation) -> Iterator[Point]:
    if probes := _running(now):
        hosts = len(now.hosts.items)
        answering = max(0, hosts - len(_unanswered(probes)))
        text = f'{answering:,} of {count(hosts, "host")} answered the probes.'
        yield Point(Tone.OK, text)
    for last in _heard_from_outside(now)[:1]:
        when = relative(last['received_at'], now.now)
        text = f'The last report came {when}, from {last["sender"]}.'
        yield Point(Tone.OK, text)


def _blind_spots(now: Situation) -> Iterator[Point]:
    probes = _running(now)
    if now.probes.items and not probes:
        yield Point(Tone.WARN, "Doctor's probes have stopped.", '#services')
    if _heard_from_outside(now):
        return
    if not probes:
        text = 'No monitor has been heard, so perhaps none watches the hosts.'
        yield Point(Tone.UNKNOWN, text)
        return
    # That a failed host is silent shows that it is watched.
    well = {host['name'] for host in now.hosts.items if host['state'] == 'ok'}
    if missed := sorted(_unanswered(probes) & well, key=natural):
        text = f'No probe hears {some(missed)}, and no monitor has been heard.'
        yield Point(Tone.WARN, text)


def _running(now: Situation) -> list[Json]:
    return [probe for probe in now.probes.items if probe['running']]


def _unanswered(probes: list[Json]) -> set[str]:
    return set.intersection(*(set(each['not_answering']) for each in probes))


def _heard_from_outside(now: Situation) -> list[Json]:
    return [
        report
        for report in now.reports.items
        if report['outcome'] in UNDERSTOOD
        and report['type'] != _DRILL
        and not report['sender'].startswith(_PROBE)
    ]
