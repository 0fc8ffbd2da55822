"""The ledger's news as events: for the object's project, and for operators."""

import uuid
from collections.abc import Collection, Iterator

from doctor.messages import ProvisioningEvent, ProvisioningNews
from doctor.notifier.events.event import (
    OPERATORS,
    Event,
    NoticeEvent,
    Sign,
    as_traits,
)

_SIGNS = {
    'failed': Sign.BLOCKED,
    'overdue': Sign.BLOCKED,
    'complete': Sign.WELL,
    'cancelled': Sign.GONE,
}


def of(news: ProvisioningNews) -> list[NoticeEvent]:
    return [
        event
        for item in news.events
        for event in _events(item)
        if (event.audience, event.resource_id) not in news.told
    ]


def rest_of(
    news: ProvisioningNews, events: Collection[Event]
) -> ProvisioningNews | None:
    if not events:
        return None
    left = {(event.audience, event.resource_id) for event in events}
    told = {(event.audience, event.resource_id) for event in of(news)} - left
    return news.model_copy(update={'told': news.told | told})


def _events(item: ProvisioningEvent) -> Iterator[NoticeEvent]:
    common = {
        'service': 'doctor',
        'resource_id': item.object_id,
        'object_type': item.object_type,
        'entity': item.entity,
        'generation': item.generation,
        'since': item.since,
        'project_id': item.project_id,
        'tenant_id': item.project_id,
    }
    # A reporter's own words may name a host, too.
    private = {'host': item.host, 'detail': item.detail or None}
    versions = [(OPERATORS, f'doctor.{item.type}', common | private)]
    if item.project_id:
        versions.append((item.project_id, item.type, common))
    for audience, type, traits in versions:
        yield NoticeEvent(
            id=str(uuid.uuid5(uuid.UUID(item.id), type)),
            type=type,
            at=item.at,
            audience=audience,
            resource_id=item.object_id,
            traits=as_traits(traits),
            sign=_SIGNS[item.what],
        )
