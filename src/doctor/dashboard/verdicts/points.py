"""An answer, and the points that more than one answer makes."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from doctor.dashboard import impact
from doctor.dashboard.reading import Json, Listing
from doctor.dashboard.situation import Situation
from doctor.dashboard.words import (
    HOUR,
    Tone,
    count,
    seconds_since,
)

WORKING = 'up', 'impaired'
UNDERSTOOD = 'accepted', 'no_fault'
LOSSES = {
    'monitor': 'no report is taken',
    'inspector': 'no fault is opened',
    'notifier': 'no alarm is sent',
    'maintenance': 'maintenance stands still',
    'provisioning': 'blocked ports and nodes are not followed',
}
SEEING = 'monitor', 'inspector'
VITAL = *SEEING, 'notifier'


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


def gaps(**listings: Listing) -> Iterator[Point]:
    for name, listing in listings.items():
        what = name.replace('_', ' ')
        if listing.error:
            text = f'Cannot read the {what}: {listing.error}.'
            yield Point(Tone.UNKNOWN, text)
        elif listing.truncated:
            text = f'There are more {what} than the page has read.'
            yield Point(Tone.UNKNOWN, text)


def blindness(now: Situation) -> Iterator[Point]:
    """Why something could be broken with no fault to show for it."""
    yield from gaps(faults=now.faults, hosts=now.hosts)
    yield from doubts_about(now.services, *SEEING)
    if not (now.hosts.items or now.hosts.error):
        yield Point(Tone.UNKNOWN, 'Doctor knows of no compute host.')
    if now.reports.error:
        yield from gaps(reports=now.reports)
    yield from lost_reports(now)


def lost_reports(now: Situation) -> Iterator[Point]:
    if lost := [
        report['detail']
        for report in now.reports.items
        if report['outcome'] not in UNDERSTOOD
        and seconds_since(report['received_at'], now.now) < HOUR
    ]:
        reports = count(len(lost), 'report')
        text = f'{reports} of the last hour came to nothing: {lost[0]}'
        yield Point(Tone.UNKNOWN, text)


def open_faults(now: Situation) -> list[Json]:
    """With those that are part of a domain's."""
    members = [host for each in now.details.items for host in each['hosts']]
    faults = {f['id']: f for f in now.faults.items + members}.values()
    return [fault for fault in faults if fault['closed_at'] is None]


def failed_recoveries(now: Situation) -> Iterator[Point]:
    if servers := impact.not_evacuated(now.details.items):
        text = f'{count(len(servers), "evacuation")} failed or overdue.'
        yield Point(Tone.BAD, text, 'faults')
    if servers := impact.not_revived(now.details.items):
        text = f'{count(len(servers), "server")} could not be revived.'
        yield Point(Tone.BAD, text, 'faults')


def doubts_about(services: Listing, *names: str) -> list[Point]:
    """Why a page that rests on these services may be behind the truth."""
    found = [*gaps(services=services), *out_of_order(services, names)]
    return [point._replace(tone=Tone.UNKNOWN) for point in found]


def out_of_order(services: Listing, names: Iterable[str]) -> Iterator[Point]:
    for name in () if services.error else names:
        own = [each for each in services.items if each['service'] == name]
        if not any(replica['state'] in WORKING for replica in own):
            states = ' or '.join(sorted({each['state'] for each in own}))
            text = f'doctor-{name} is {states or "absent"}, so {LOSSES[name]}.'
            tone = Tone.BAD if name in VITAL else Tone.WARN
            yield Point(tone, text, '#services')
        for each in own:
            if each['state'] == 'impaired':
                text = f'doctor-{name} on {each["host"]}: {each["problem"]}.'
                yield Point(Tone.WARN, text, '#services')
