"""All that the overview reads, each list with how far it can be trusted."""

import threading
import time
from dataclasses import dataclass, replace
from datetime import datetime

from doctor.core import clock
from doctor.core.http import inputs
from doctor.dashboard.aftermath import Aftermaths
from doctor.dashboard.reading import Api, Listing
from doctor.dashboard.words import DAY, HOUR, seconds_since

_MOST_HOSTS = 50_000
_MOST_DETAILS = 50
_MOST_RECENT = 200
_HOSTS_KEPT_FOR = 30
# The outcomes of reports that came to nothing.
LOST = (
    'not_understood',
    'no_host',
    'unknown_host',
    'ambiguous_host',
    'forbidden_host',
    'unknown_server',
    'unknown_domain',
)


@dataclass(frozen=True)
class Situation:
    now: datetime
    services: Listing
    actions: Listing  # of one
    silences: Listing
    hosts: Listing
    faults: Listing  # the open ones
    details: Listing  # of those
    aftermaths: Listing  # of the faults that ended in the last day
    reports: Listing  # the latest, and the last hour's that came to nothing
    probes: Listing
    failed: Listing  # deliveries, the latest
    pending: Listing
    sessions: Listing  # the open ones, in detail
    failed_sessions: Listing  # of the last day
    blocks: Listing
    nodes: Listing  # that wait


class HostLists:
    """A large cloud's hosts are read anew only now and then, or on news.

    A list is kept for the token that could read it, and for no other.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._kept: dict[str, tuple[float, object, Listing]] = {}

    def read(self, api: Api, faults: Listing, details: Listing) -> Listing:
        members = [host for d in details.items for host in d['hosts']]
        news = [(f['id'], f['state']) for f in faults.items + members]
        now = time.monotonic()
        with self._lock:
            self._kept = {t: k for t, k in self._kept.items() if k[0] > now}
            kept = self._kept.get(api.token)
        if kept and kept[1] == news and not faults.error:
            return kept[2]
        hosts = api.listing('/v1/hosts', 'hosts', _MOST_HOSTS, 'name')
        if len(hosts.items) > inputs.MAX_PAGE:
            with self._lock:
                self._kept[api.token] = now + _HOSTS_KEPT_FOR, news, hosts
        return hosts


def read(api: Api, host_lists: HostLists, aftermaths: Aftermaths) -> Situation:
    def deliveries(state: str) -> Listing:
        return api.listing(
            '/v1/deliveries',
            'deliveries',
            _MOST_RECENT,
            state=state,
            all_projects=True,
        )

    now = clock.now()
    # The open ones first: one that ends in between is then seen twice.
    faults, details = open_faults(api)
    return Situation(
        now=now,
        services=api.single('/v1/services', 'services'),
        actions=api.single('/v1/actions'),
        silences=api.listing('/v1/silences', 'silences'),
        hosts=host_lists.read(api, faults, details),
        faults=faults,
        details=details,
        aftermaths=aftermaths.read(api, now),
        reports=_reports(api, now),
        probes=api.single('/v1/probes', 'probes'),
        failed=deliveries('failed'),
        pending=deliveries('pending'),
        sessions=open_sessions(api),
        failed_sessions=_failed_sessions(api, now),
        blocks=blocks(api, _MOST_RECENT),
        nodes=nodes(api, _MOST_RECENT),
    )


def _reports(api: Api, now: datetime) -> Listing:
    """A talkative monitor must not crowd out one that is not understood."""
    path = '/v1/reports'
    latest = api.listing(path, 'reports', _MOST_RECENT)
    if not latest.ends_within(HOUR, 'received_at', now):
        return latest
    found = {report['id']: report for report in latest.items}
    for outcome in LOST:
        lost = api.listing(path, 'reports', _MOST_RECENT, outcome=outcome)
        if lost.error:
            return lost
        found |= {report['id']: report for report in lost.items}
    return replace(latest, items=list(found.values()))


def _failed_sessions(api: Api, now: datetime) -> Listing:
    latest = api.listing(
        '/v1/maintenance', 'sessions', _MOST_DETAILS, 'session_id'
    )
    failed = [
        session
        for session in latest.items
        if session['state'] == 'MAINTENANCE_FAILED'
        and seconds_since(session['ended_at'], now) < DAY
    ]
    return Listing(failed, error=latest.error)


def open_faults(api: Api, scope: str | None = None) -> tuple[Listing, Listing]:
    """With the details of those that can touch a project, or of a scope."""
    faults = api.listing('/v1/faults', 'faults', open=True)
    failing = [f for f in faults.items if f['response'] == 'fail']
    # The oldest first, so that a new one does not move the others' commands.
    failing.sort(key=lambda f: (f['scope'] != 'domain', f['opened_at']))
    ids = [f['id'] for f in failing if scope in (None, f['scope'])]
    return faults, api.details('/v1/faults', ids, _MOST_DETAILS)


def open_sessions(api: Api) -> Listing:
    path = '/v1/maintenance'
    listed = api.listing(path, 'sessions', marked_by='session_id', open=True)
    ids = [session['session_id'] for session in listed.items]
    found = api.details(path, ids, _MOST_DETAILS)
    return replace(found, error=listed.error or found.error)


def blocks(api: Api, most: int, **query: object) -> Listing:
    return api.listing(
        '/v1/provisioning/blocks', 'blocks', most, 'id', **query
    )


def nodes(api: Api, most: int) -> Listing:
    return api.listing('/v1/provisioning/nodes', 'nodes', most, waiting=True)
