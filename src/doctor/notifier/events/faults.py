"""A fault's news as events: for each server, each project and operators."""

import collections
import uuid
from collections.abc import Collection, Iterator, Mapping
from typing import Any

from doctor.inventory.subjects import Scope
from doctor.messages import (
    FailedServer,
    FaultNews,
    FollowUp,
    NamedServer,
    ServersFailed,
)
from doctor.notifier.events.event import (
    HOST_EVENTS,
    OPERATORS,
    Event,
    FaultEvent,
    Sign,
    Trait,
)

News = ServersFailed | FollowUp

# The only one under `compute.`, where consumers take any POST for a failure.
SERVER_FAILED = 'compute.instance.update'
_OPENED = 'opened'
_SIGNS = {
    'suspected': Sign.SUSPECTED,
    _OPENED: Sign.FAILED,
    'confirmed': Sign.FAILED,
    'retracted': Sign.WELL,
    'cleared': Sign.WELL,
}


def of(news: News) -> list[FaultEvent]:
    if isinstance(news, ServersFailed):
        stage, each = _OPENED, [_failure(news, s) for s in news.servers]
    else:
        stage, each = news.stage, [_follow_up(news, s) for s in news.servers]
    return [*_for_projects(news, stage), *each, *_for_operators(news, stage)]


def rest_of(news: News, events: Collection[Event]) -> News | None:
    """The part of the news that makes only these of its events."""
    if not events:
        return None
    left = {(event.audience, event.resource_id) for event in events}
    for_operators = any(audience == OPERATORS for audience, _ in left)
    return news.model_copy(
        update={
            'servers': [
                s for s in news.servers if (s.project_id, s.id) in left
            ],
            'listed': [
                s for s in news.listed if (s.project_id, news.fault_id) in left
            ],
            'host_news': news.host_news if for_operators else None,
        }
    )


def _failure(news: ServersFailed, server: FailedServer) -> FaultEvent:
    flavor = server.flavor
    traits: dict[str, Trait] = {
        **_identity(server),
        'service': 'compute',
        'state': 'error',
        'old_state': server.old_state,
        'user_id': server.user_id,
        'instance_type': flavor.name,
        'vcpus': flavor.vcpus,
        'memory_mb': flavor.memory_mb,
        'root_gb': flavor.root_gb,
        'ephemeral_gb': flavor.ephemeral_gb,
        'disk_gb': flavor.root_gb + flavor.ephemeral_gb,
    }
    return _event(
        news,
        _OPENED,
        traits,
        server.notification_id,
        type=SERVER_FAILED,
        audience=server.project_id,
        resource_id=server.id,
    )


def _follow_up(news: FollowUp, server: NamedServer) -> FaultEvent:
    outcome = {'outcome': server.outcome} if server.outcome else {}
    return _event(
        news,
        news.stage,
        {**_identity(server), **outcome},
        type=f'doctor.instance.{news.stage}',
        audience=server.project_id,
        resource_id=server.id,
    )


def _for_projects(news: FaultNews, stage: str) -> Iterator[FaultEvent]:
    by_project = collections.defaultdict(list)
    for server in news.listed:
        by_project[server.project_id].append(server)
    for project_id, servers in by_project.items():
        traits = {
            'project_id': project_id,
            'tenant_id': project_id,
            **_listing([server.id for server in servers]),
        }
        yield _event(
            news,
            stage,
            traits,
            type=f'doctor.fault.{stage}',
            audience=project_id,
            resource_id=news.fault_id,
            raw={'resources': [_resource(server) for server in servers]},
        )


def _for_operators(news: FaultNews, stage: str) -> Iterator[FaultEvent]:
    if not (about := news.host_news):
        return
    kind, resource_id = '', about.subject.host
    if not about.rule.is_outage:
        # A host can have several of these at once, each with its own end.
        scope, resource_id = about.rule.scope, news.fault_id
        kind = 'degraded.' if scope is Scope.HOST else f'{scope}.'
    named = about.subject.model_dump(exclude_defaults=True, exclude={'ports'})
    traits = {
        **named,
        'resource_id': resource_id,
        'severity': about.rule.severity,
        'detail': about.detail,
        **_listing(about.server_ids),
    }
    yield _event(
        news,
        stage,
        traits,
        type=f'{HOST_EVENTS}{kind}{stage}',
        audience=OPERATORS,
        resource_id=resource_id,
    )


def _identity(server: NamedServer) -> dict[str, Trait]:
    return {
        'instance_id': server.id,
        'resource_id': server.id,
        'display_name': server.name,
        'project_id': server.project_id,
        'tenant_id': server.project_id,
    }


def _listing(server_ids: list[str]) -> dict[str, Trait]:
    return {
        'instance_ids': ','.join(sorted(server_ids)),
        'instance_count': len(server_ids),
    }


def _resource(server: NamedServer) -> dict[str, str]:
    entry = {'type': 'instance', 'id': server.id, 'name': server.name}
    return entry | ({'outcome': server.outcome} if server.outcome else {})


def _event(
    news: FaultNews,
    stage: str,
    traits: Mapping[str, Trait],
    id: str | None = None,
    **fields: Any,
) -> FaultEvent:
    common = {
        'service': 'doctor',
        'fault_id': news.fault_id,
        'fault_type': news.fault_type,
    }
    return FaultEvent(
        id=id or str(uuid.uuid4()),
        at=news.at,
        traits={**common, **traits},
        sign=_SIGNS[stage],
        is_onset=stage == _OPENED,
        fault_id=news.fault_id,
        fault_opened_at=news.opened_at,
        **fields,
    )
