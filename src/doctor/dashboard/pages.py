"""What each page reads."""

import itertools
import urllib.parse
import uuid
from collections.abc import Iterable
from http import HTTPStatus

import flask

from doctor.core import clock
from doctor.dashboard import advice, chart, fleet, impact, situation, verdicts
from doctor.dashboard.aftermath import Aftermaths
from doctor.dashboard.paging import page_of
from doctor.dashboard.projects import ProjectNames
from doctor.dashboard.reading import Api, Json, Listing
from doctor.profiler import traces

_PAGE = 50
_REPORTS_SEARCHED = 100
_MOST = 10_000


class Pages:
    def __init__(self, names: ProjectNames) -> None:
        self._names = names
        self._hosts = situation.HostLists()
        self._aftermaths = Aftermaths()

    def overview(self, api: Api) -> str:
        now = situation.read(api, self._hosts, self._aftermaths)
        refusals = now.faults.error, now.hosts.error
        if all(e and e.status == HTTPStatus.FORBIDDEN for e in refusals):
            now.faults.required()
        hit = impact.by_project(now.details.items, now.aftermaths.items)
        impacts = page_of(hit, 'projects', 10)
        awaited = [a for s in now.sessions.items for a in impact.awaited(s)]
        owners = [
            each.project_id for each in (*hit[:10], *impacts.items, *awaited)
        ]
        troubled = now.pending.items + verdicts.lately_failed(now)
        deliveries = page_of(troubled, 'deliveries', 5)
        names = self._named(api, deliveries.items, more=owners)
        domains = _domains(api)
        tiles = fleet.tiles(now.hosts.items, now.sessions.items)
        # A host can be in two domains' faults.
        needs = list(dict.fromkeys(advice.for_overview(now)))
        return flask.render_template(
            'overview.html',
            cloud=now,
            faults=_gravest_first(now.faults.items),
            domains=domains,
            groups=fleet.groups(tiles, domains.items),
            verdicts=[
                verdicts.broken(now),
                verdicts.affected(now, names),
                verdicts.protected(now),
            ],
            needs=page_of(needs, 'needs', 3),
            impacts=impacts,
            deliveries=deliveries,
            names=names,
        )

    def hosts(self, api: Api) -> str:
        asked = flask.request.args
        news = situation.open_faults(api, 'domain')
        hosts = self._hosts.read(api, *news).required()
        domains = _domains(api)
        sessions = situation.open_sessions(api)
        everyone = fleet.tiles(hosts.items, sessions.items)
        search, show = asked.get('q', ''), asked.get('show', '')
        tiles = fleet.chosen(everyone, domains.items, search, show)
        groups = fleet.groups(tiles, domains.items)
        if (only := asked.get('domain')) is not None:
            groups = [
                g for g in groups if (g.domain or {}).get('name', '') == only
            ]
        if kind := asked.get('kind'):
            groups = [
                g for g in groups if g.domain and g.domain['kind'] == kind
            ]
        return flask.render_template(
            'hosts.html',
            doubts=_doubts(api, *verdicts.SEEING),
            hosts=hosts,
            domains=domains,
            sessions=sessions,
            everyone=fleet.Group(None, everyone),
            kinds=sorted({domain['kind'] for domain in domains.items}),
            groups=groups,
            shown=sum(len(group.tiles) for group in groups),
        )

    def host(self, api: Api, name: str) -> str:
        host = api.get(f'/v1/hosts/{urllib.parse.quote(name, safe="")}')
        servers = page_of(host['servers'], 'servers')
        (tile,) = fleet.tiles([host], situation.open_sessions(api).items)
        return flask.render_template(
            'host.html',
            doubts=_doubts(api, *verdicts.SEEING),
            host=host,
            state=tile.state,
            servers=servers,
            faults=api.listing(
                '/v1/faults', 'faults', _PAGE, host=host['name']
            ),
            names=self._named(api, servers.items),
        )

    def faults(self, api: Api) -> str:
        marker = flask.request.args.get('marker')
        path = '/v1/faults'
        return flask.render_template(
            'faults.html',
            doubts=_doubts(api, *verdicts.SEEING),
            faults=api.listing(path, 'faults', _MOST, open=True).required(),
            ended=api.listing(
                path, 'faults', _PAGE, open=False, marker=marker
            ),
        )

    def fault(self, api: Api, id: uuid.UUID) -> str:
        fault = api.get(f'/v1/faults/{id}')
        profile = traces.of_fault(fault, _first_report(api, fault))
        lists = {
            name: page_of(fault[name], name)
            for name in ('servers', 'ports', 'deliveries')
        }
        shown = [page.items for page in lists.values()]
        holds = [] if fault['closed_at'] else api.single('/v1/actions').items
        is_blind = bool(_doubts(api, 'inspector'))
        needs = itertools.chain(
            *map(advice.for_actions, holds),
            advice.for_fault(fault, clock.now(), is_blind),
        )
        return flask.render_template(
            'fault.html',
            doubts=_doubts(api, *verdicts.SEEING, 'notifier'),
            fault=fault,
            profile=profile,
            tracks=chart.tracks(profile),
            needs=page_of(list(needs), 'needs', 5),
            options=list(
                advice.options_for_fault(fault, _has_bmc(api, fault))
            ),
            resources={s['server_id']: s['name'] for s in fault['servers']}
            | {p['port_id']: p['name'] for p in fault['ports']},
            names=self._named(api, *shown),
            **lists,
        )

    def maintenance(self, api: Api) -> str:
        sessions = situation.open_sessions(api).required()
        latest = api.listing(
            '/v1/maintenance', 'sessions', _PAGE, 'session_id'
        )
        awaited = [a for s in sessions.items for a in impact.awaited(s)]
        return flask.render_template(
            'maintenance.html',
            doubts=_doubts(api, 'maintenance'),
            sessions=sessions,
            latest=latest,
            names=self._named(api, more=[a.project_id for a in awaited]),
        )

    def session(self, api: Api, id: uuid.UUID) -> str:
        path = f'/v1/maintenance/{id}'
        session = api.get(path)
        awaited = [each.project_id for each in impact.awaited(session)]
        return flask.render_template(
            'session.html',
            doubts=_doubts(api, 'maintenance'),
            maintenance=session,
            needs=page_of(list(advice.for_session(session)), 'needs', 5),
            windows=api.listing(f'{path}/hosts', 'hosts', _MOST, 'host'),
            timeline=api.listing(f'{path}/timeline', 'timeline', _MOST),
            names=self._named(api, more=awaited),
        )

    def provisioning(self, api: Api) -> str:
        asked = flask.request.args
        blocks = situation.blocks(
            api,
            _PAGE,
            state=asked.get('state') or None,
            marker=asked.get('marker'),
        ).required()
        return flask.render_template(
            'provisioning.html',
            doubts=_doubts(api, 'provisioning'),
            blocks=blocks,
            nodes=situation.nodes(api, _MOST),
            names=self._named(api, blocks.items),
        )

    def _named(
        self, api: Api, *lists: Iterable[Json], more: Iterable[str] = ()
    ) -> dict[str, str]:
        ids = [
            *more,
            *(each['project_id'] for each in itertools.chain(*lists)),
        ]
        return self._names.of(api.token, filter(None, ids))


def _domains(api: Api) -> Listing:
    return api.listing('/v1/domains', 'domains', _MOST, 'name')


def _gravest_first(faults: list[Json]) -> list[Json]:
    """So that no flood of warnings pushes a dead host off the page."""
    return sorted(faults, key=lambda fault: fault['response'] != 'fail')


def _doubts(api: Api, *services: str) -> list[verdicts.Point]:
    return verdicts.doubts_about(
        api.single('/v1/services', 'services'), *services
    )


def _first_report(api: Api, fault: Json) -> Json | None:
    """It has the monitor's own time, if it is still among the latest."""
    host = None if fault['part_of'] else fault['host']
    latest = api.listing(
        '/v1/reports', 'reports', _REPORTS_SEARCHED, host=host
    )
    opening = (
        r for r in latest.items if r['received_at'] == fault['opened_at']
    )
    return next(opening, None)


def _has_bmc(api: Api, fault: Json) -> bool:
    if fault['state'] != 'fenced' or not fault['host']:
        return False
    name = urllib.parse.quote(fault['host'], safe='')
    return any(host['bmc'] for host in api.single(f'/v1/hosts/{name}').items)
