"""Finding, by index, the alarms that some events concern, and how."""

import collections
from collections.abc import Mapping, Sequence
from dataclasses import fields
from typing import Any, NamedTuple

import sqlalchemy as sa

from doctor.core.database import in_chunks
from doctor.notifier import projects, tables
from doctor.notifier.evaluation import firing, history, matching, portions
from doctor.notifier.evaluation.firing import Firing, Reaction
from doctor.notifier.events.event import Event
from doctor.notifier.sending import lines
from doctor.notifier.tables import ANY_RESOURCE, alarms, firings

Alarm = sa.Row[*tuple[Any, ...]]

_FIRING = [firings.c[field.name] for field in fields(Firing)]
# It is on the hot path, so it brings all that a narrowed alarm needs.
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
        lines.any_pending(alarms.c.alarm_id).label('has_pending'),
        *_FIRING,
    )
    .select_from(alarms)
    .join(tables.projects, tables.projects.c.project_id == alarms.c.project_id)
    .outerjoin(
        firings,
        (firings.c.alarm_id == alarms.c.alarm_id)
        & (firings.c.resource_id == alarms.c.resource_key),
    )
    .where(
        alarms.c.audience.in_(sa.bindparam('audiences', expanding=True)),
        alarms.c.resource_key.in_(sa.bindparam('resources', expanding=True)),
    )
)
_FIRINGS = sa.select(
    firings.c.alarm_id,
    firings.c.resource_id,
    *_FIRING,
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
) -> tuple[list[Effect], list[Event]]:
    """The effects of a portion of the events, and the events that are left.

    No two of the events may be about one resource for one audience.
    """
    concerned = _concerned(connection, events)
    now, later = portions.split(_costs(concerned))
    return _effects(connection, now, concerned), later


def first_effects(
    connection: sa.Connection, events: Sequence[Event]
) -> tuple[list[Effect], list[Event]]:
    """The same, for a first portion that somebody is waiting for."""
    if sample := portions.sample(events):
        concerned = _concerned(connection, sample)
        now = portions.ahead(_costs(concerned))
        if found := _effects(connection, now, concerned):
            return found, [event for event in events if event not in now]
    return effects(connection, events)


def _effects(
    connection: sa.Connection,
    now: Sequence[Event],
    concerned: Mapping[Event, list[Alarm]],
) -> list[Effect]:
    pairs = [(alarm, event) for event in now for alarm in concerned[event]]
    last = _firings(connection, pairs)
    found = []
    for alarm, event in pairs:
        before = last.get((alarm.alarm_id, event.resource_id))
        matches = alarm.enabled and matching.matches(alarm.rule, event)
        reaction = firing.react(event, matches, alarm.repeat_actions, before)
        if reaction.fires or reaction.firing != before:
            found.append(Effect(alarm, event, before, reaction))
    return _without_copies(connection, found)


def _concerned(
    connection: sa.Connection, events: Sequence[Event]
) -> dict[Event, list[Alarm]]:
    wanted = {
        'audiences': list({event.audience for event in events}),
        'resources': list({ANY_RESOURCE, *(e.resource_id for e in events)}),
    }
    index = collections.defaultdict(list)
    for alarm in connection.execute(_ALARMS, wanted):
        index[alarm.audience, alarm.resource_key].append(alarm)
    return {
        event: [
            alarm
            for resource in dict.fromkeys((event.resource_id, ANY_RESOURCE))
            for alarm in index[event.audience, resource]
        ]
        for event in events
    }


def _costs(concerned: Mapping[Event, list[Alarm]]) -> dict[Event, int]:
    return {event: sum(map(_cost, its)) for event, its in concerned.items()}


def _cost(alarm: Alarm) -> int:
    return max(1, len(alarm.alarm_actions), len(alarm.ok_actions))


def _firings(
    connection: sa.Connection, pairs: Sequence[tuple[Alarm, Event]]
) -> dict[tuple[str, str], Firing]:
    last = {
        (alarm.alarm_id, alarm.resource_key): Firing(*alarm[-len(_FIRING) :])
        for alarm, _ in pairs
        if alarm.sign
    }
    wide = [pair for pair in pairs if pair[0].resource_key == ANY_RESOURCE]
    resources = list({event.resource_id for _, event in wide})
    return last | {
        (alarm_id, resource_id): Firing(*rest)
        for ids in in_chunks(list({alarm.alarm_id for alarm, _ in wide}))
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
