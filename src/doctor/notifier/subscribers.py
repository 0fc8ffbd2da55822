"""Finding, by index, the alarms that some events concern, and how."""

import collections
from collections.abc import Sequence
from dataclasses import fields
from typing import Any, NamedTuple

import sqlalchemy as sa

from doctor.core.database import in_chunks
from doctor.notifier import firing, history, matching, projects, tables
from doctor.notifier.events import Event
from doctor.notifier.firing import Firing, Reaction
from doctor.notifier.tables import ANY_RESOURCE, alarms, firings

Alarm = sa.Row[*tuple[Any, ...]]

_ALARMS = (
    sa.select(
        alarms.c.alarm_id,
        alarms.c.revision,
        alarms.c.project_id,
        alarms.c.audience,
        alarms.c.resource_key,
        alarms.c.name,
        alarms.c.enabled,
        alarms.c.repeat_actions,
        alarms.c.severity,
        alarms.c.state,
        alarms.c.rule,
        alarms.c.alarm_actions,
        alarms.c.ok_actions,
        *projects.KEYS,
    )
    .join(tables.projects, tables.projects.c.project_id == alarms.c.project_id)
    .where(
        alarms.c.audience.in_(sa.bindparam('audiences', expanding=True)),
        alarms.c.resource_key.in_(sa.bindparam('resources', expanding=True)),
    )
)
_FIRINGS = sa.select(
    firings.c.alarm_id,
    firings.c.resource_id,
    *(firings.c[field.name] for field in fields(Firing)),
).where(
    firings.c.alarm_id.in_(sa.bindparam('alarms', expanding=True)),
    firings.c.resource_id.in_(sa.bindparam('resources', expanding=True)),
)


class Effect(NamedTuple):
    alarm: Alarm
    event: Event
    before: Firing | None
    reaction: Reaction


def effects(
    connection: sa.Connection, events: Sequence[Event]
) -> list[Effect]:
    """No two of the events may be about one resource for one audience."""
    pairs = _pairs(connection, events)
    last = _firings(connection, pairs)
    found = []
    for alarm, event in pairs:
        before = last.get((alarm.alarm_id, event.resource_id))
        matches = alarm.enabled and matching.matches(alarm.rule, event)
        reaction = firing.react(event, matches, alarm.repeat_actions, before)
        if reaction.fires or reaction.firing != before:
            found.append(Effect(alarm, event, before, reaction))
    return _without_copies(connection, found)


def _pairs(
    connection: sa.Connection, events: Sequence[Event]
) -> list[tuple[Alarm, Event]]:
    wanted = {
        'audiences': list({event.audience for event in events}),
        'resources': list({ANY_RESOURCE, *(e.resource_id for e in events)}),
    }
    index = collections.defaultdict(list)
    for alarm in connection.execute(_ALARMS, wanted):
        index[alarm.audience, alarm.resource_key].append(alarm)
    return [
        (alarm, event)
        for event in events
        for resource in dict.fromkeys((event.resource_id, ANY_RESOURCE))
        for alarm in index[event.audience, resource]
    ]


def _firings(
    connection: sa.Connection, pairs: Sequence[tuple[Alarm, Event]]
) -> dict[tuple[str, str], Firing]:
    resources = list({event.resource_id for _, event in pairs})
    return {
        (alarm_id, resource_id): Firing(*rest)
        for ids in in_chunks(list({alarm.alarm_id for alarm, _ in pairs}))
        for alarm_id, resource_id, *rest in connection.execute(
            _FIRINGS, {'alarms': ids, 'resources': resources}
        )
    }


def _without_copies(
    connection: sa.Connection, found: list[Effect]
) -> list[Effect]:
    """A notification that has fired an alarm is in that alarm's history."""
    ids = [history.id_of_firing(e.alarm.alarm_id, e.event) for e in found]
    event_id = tables.history.c.event_id
    seen = {
        id
        for some in in_chunks(list(filter(None, ids)))
        for id in connection.scalars(
            sa.select(event_id).where(event_id.in_(some))
        )
    }
    return [e for e, id in zip(found, ids, strict=True) if id not in seen]
