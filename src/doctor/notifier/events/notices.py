"""Notices as events."""

from collections.abc import Collection

from doctor.messages import Notice, Notices
from doctor.notifier.events.event import (
    OPERATORS,
    Event,
    NoticeEvent,
    Sign,
    as_traits,
)

_SIGNS = {'begins': Sign.BLOCKED, 'ends': Sign.WELL, None: Sign.NOTHING}


def of(news: Notices) -> list[NoticeEvent]:
    """Of several about one resource, all but the first wait their turn."""
    first: dict[object, Notice] = {}
    for notice in news.notices:
        first.setdefault((notice.project_id, notice.resource_id), notice)
    return [_event(notice) for notice in first.values()]


def rest_of(news: Notices, events: Collection[Event]) -> Notices | None:
    told = {event.id for event in of(news)} - {event.id for event in events}
    left = [notice for notice in news.notices if notice.id not in told]
    return Notices(notices=left) if left else None


def _event(notice: Notice) -> NoticeEvent:
    common = {
        'service': 'doctor',
        'resource_id': notice.resource_id,
        'fault_id': notice.fault_id,
        'project_id': notice.project_id,
        'tenant_id': notice.project_id,
    }
    return NoticeEvent(
        id=notice.id,
        type=notice.type,
        at=notice.at,
        audience=notice.project_id or OPERATORS,
        resource_id=notice.resource_id,
        traits=as_traits(common | notice.traits),
        raw=notice.raw,
        sign=_SIGNS[notice.trouble],
        fault_id=notice.fault_id,
    )
