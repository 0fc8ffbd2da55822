"""What faults and maintenance mean for each project. No I/O."""

import collections
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from doctor.dashboard.reading import Json

UNSETTLED = 'silenced', 'suspected'


@dataclass
class Impact:
    project_id: str
    servers: set[str] = field(default_factory=set)  # that are down
    ports: set[str] = field(default_factory=set)  # that are cut off
    deliveries: collections.Counter[str] = field(
        default_factory=collections.Counter
    )


class Awaited(NamedTuple):
    project_id: str
    window: Json
    party: Json


def by_project(faults: Iterable[Json], ended: Iterable[Json]) -> list[Impact]:
    """From open faults, and what ended ones left; the hardest hit first."""
    found: dict[str, Impact] = {}
    deliveries: dict[str, Json] = {}

    def owner(each: Json) -> Impact:
        id = each['project_id']
        return found.setdefault(id, Impact(id))

    for fault in faults:
        if fault['state'] in UNSETTLED:
            continue
        for server in fault['servers']:
            # No owner is told of a server that was off already.
            if server['told_at'] and not _is_over(server):
                owner(server).servers.add(server['server_id'])
        for port in fault['ports']:
            if port['outcome'] is None:
                owner(port).ports.add(port['port_id'])
        deliveries |= {d['id']: d for d in fault['deliveries']}
    for fault in ended:
        for server in fault['servers']:
            owner(server).servers.add(server['server_id'])
    for delivery in deliveries.values():
        if delivery['project_id'] in found:
            owner(delivery).deliveries[delivery['state']] += 1
    return sorted(
        found.values(),
        key=lambda i: (-len(i.servers), -len(i.ports), i.project_id),
    )


def _is_over(server: Json) -> bool:
    """By Doctor's doing, or by anybody's."""
    return (
        (server['evacuation'] or {}).get('stage') == 'done'
        or server['step'] in ('evacuated', 'rebooted')
        or server['outcome'] in ('moved', 'rebooted', 'deleted')
    )


def not_evacuated(faults: Iterable[Json]) -> list[Json]:
    """The servers whose evacuation has failed, or is overdue."""
    return [
        server
        for fault in faults
        for server in fault['servers']
        if (server['evacuation'] or {}).get('stage') in ('failed', 'overdue')
        and not _is_over(server)
    ]


def not_revived(faults: Iterable[Json]) -> list[Json]:
    return [
        server
        for fault in faults
        for server in fault['servers']
        if server['step'] == 'failed' and not _is_over(server)
    ]


def awaited(session: Json) -> list[Awaited]:
    """The projects that are being asked, and have not agreed."""
    return [
        Awaited(id, window, party)
        for window in session['under_way']
        if window['state'] == 'asking'
        for id, party in window['projects'].items()
        if party['answer'] != 'agreed'
        and any(
            s['project_id'] == id and s['step'] not in ('moved', 'gone')
            for s in window['servers']
        )
    ]
