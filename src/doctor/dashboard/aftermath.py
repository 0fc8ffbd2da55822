"""What a fault that has ended may have left behind."""

import threading
import time
import urllib.parse
from datetime import datetime

from doctor.dashboard import impact
from doctor.dashboard.reading import Api, Json, Listing, ReadError
from doctor.dashboard.words import DAY, seconds_since

_USUALLY_LISTED, _MOST_LISTED = 200, 2000
_MOST_AT_ONCE = 50
_KEPT_FOR = 600  # after its last use


class Aftermaths:
    """An ended fault does not change, so each token reads it only once."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._kept: dict[str, tuple[float, dict[str, Json]]] = {}

    def read(self, api: Api, now: datetime) -> Listing:
        """Of the last day, each with the servers that are still in error."""
        for most in _USUALLY_LISTED, _MOST_LISTED:
            ended = api.listing('/v1/faults', 'faults', most, open=False)
            if not (is_cut := ended.ends_within(DAY, 'opened_at', now)):
                break
        if ended.error:
            return ended
        ids = [f['id'] for f in ended.items if _may_have_left_work(f, now)]
        kept = self._recall(api.token)
        known = {id: kept[id] for id in ids if id in kept}
        unread = [id for id in ids if id not in known]
        new = api.details('/v1/faults', unread, _MOST_AT_ONCE)
        if new.error:
            return new
        known |= {fault['id']: _remains(fault) for fault in new.items}
        with self._lock:
            self._kept[api.token] = time.monotonic() + _KEPT_FOR, known
        try:
            items = [_unmended(api, each) for each in known.values()]
        except ReadError as error:
            return Listing(error=error)
        return Listing(items, truncated=is_cut or new.truncated)

    def _recall(self, token: str) -> dict[str, Json]:
        now = time.monotonic()
        with self._lock:
            self._kept = {t: k for t, k in self._kept.items() if k[0] > now}
            return self._kept.get(token, (now, {}))[1]


def _may_have_left_work(fault: Json, now: datetime) -> bool:
    was_fenced = fault['fenced_at'] or fault['scope'] == 'domain'
    return bool(was_fenced) and seconds_since(fault['closed_at'], now) < DAY


def _remains(fault: Json) -> Json:
    lines = [
        e | {'host': e['host'] or fault['host']} for e in fault['timeline']
    ]
    homes = {line['server_id']: line['host'] for line in lines}
    servers = [
        {
            'server_id': server['server_id'],
            'project_id': server['project_id'],
            'name': server['name'],
            'hosts': {
                homes.get(server['server_id']),
                (server['evacuation'] or {}).get('destination'),
            },
        }
        for server in impact.not_revived([fault])
        + impact.not_evacuated([fault])
    ]
    return {
        'id': fault['id'],
        'subject': fault['subject'],
        'servers': list({s['server_id']: s for s in servers}.values()),
        'quarantined': [
            e['host'] for e in lines if e['step'] == 'quarantined'
        ],
    }


def _unmended(api: Api, remains: Json) -> Json:
    hosts = {host for s in remains['servers'] for host in s['hosts'] if host}
    in_error = {
        server['id']
        for host in hosts
        for server in _servers_on(api, host)
        if server['state'] == 'error'
    }
    servers = [s for s in remains['servers'] if s['server_id'] in in_error]
    return remains | {'servers': servers}


def _servers_on(api: Api, host: str) -> list[Json]:
    path = f'/v1/hosts/{urllib.parse.quote(host, safe="")}'
    found = api.single(path, 'servers')
    is_gone = found.error and found.error.status == 404
    return [] if is_gone else found.required().items
