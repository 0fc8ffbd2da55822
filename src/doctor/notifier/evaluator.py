"""From a fault's events to stored deliveries, in one transaction."""

import collections
import json
import uuid
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any

import pydantic_core
import sqlalchemy as sa

from doctor.core import clock
from doctor.core.database import Transaction
from doctor.messages import ServersCleared, ServersFailed
from doctor.notifier import events, matching
from doctor.notifier.courier import Courier, Delivery
from doctor.notifier.events import Event
from doctor.notifier.tables import ANY_RESOURCE, alarms, firings

_Alarm = sa.Row[*tuple[Any, ...]]
Hit = tuple[_Alarm, Event]  # an alarm, and the event that it reports

_ALARMS = sa.select(
    alarms.c.alarm_id,
    alarms.c.project_id,
    alarms.c.resource_key,
    alarms.c.name,
    alarms.c.severity,
    alarms.c.state,
    alarms.c.event_rule,
    alarms.c.alarm_actions,
    alarms.c.ok_actions,
).where(alarms.c.enabled)
_CANDIDATES = _ALARMS.where(
    alarms.c.project_id.in_(sa.bindparam('projects', expanding=True)),
    alarms.c.resource_key.in_(sa.bindparam('resources', expanding=True)),
)
_UPDATE = alarms.update().where(
    alarms.c.alarm_id.in_(sa.bindparam('ids', expanding=True))
)


class Evaluator:
    def __init__(self, courier: Courier) -> None:
        self._courier = courier

    def servers_failed(self, tx: Transaction, news: ServersFailed) -> None:
        """Fire, whatever `repeat_actions` says: each failure comes once."""
        failures = [events.of_failure(news, server) for server in news.servers]
        hits = list(_hits(tx, failures))
        if not hits:
            return
        self._fire(tx, hits)
        firing = {'fault_id': news.fault_id, 'fired_at': news.at}
        tx.insert(
            firings,
            [
                firing | {'resource_id': e.resource_id, 'alarm_id': a.alarm_id}
                for a, e in hits
            ],
        )

    def servers_cleared(self, tx: Transaction, news: ServersCleared) -> None:
        """Fire the alarms on this event, and calm those that had fired."""
        about_them = firings.c.resource_id.in_([s.id for s in news.servers])
        fired = tx.execute(
            sa.select(firings).where(about_them).order_by(firings.c.fired_at)
        ).all()
        # A server may have moved and failed again. That failure's end counts.
        latest = {firing.resource_id: firing.fault_id for firing in fired}
        ends = {
            server.id: events.of_clearing(news, server)
            for server in news.servers
            if latest.get(server.id, news.fault_id) == news.fault_id
        }
        if not ends:
            return
        tx.execute(firings.delete().where(firings.c.resource_id.in_(ends)))
        if hits := list(_hits(tx, ends.values())):
            self._fire(tx, hits)
        pairs = {
            (f.alarm_id, f.resource_id) for f in fired if f.resource_id in ends
        }
        self._calm(
            tx, [(alarm_id, ends[id]) for alarm_id, id in sorted(pairs)]
        )

    def _fire(self, tx: Transaction, hits: Sequence[Hit]) -> None:
        self._run_actions(tx, 'alarm', hits)
        _set_state(tx, 'alarm', {a.alarm_id for a, _ in hits}, hits[0][1])

    def _calm(
        self, tx: Transaction, ends: Sequence[tuple[str, Event]]
    ) -> None:
        ids = {alarm_id for alarm_id, _ in ends}
        found = tx.execute(_ALARMS.where(alarms.c.alarm_id.in_(ids)))
        by_id = {alarm.alarm_id: alarm for alarm in found}
        hits = [(by_id[id], event) for id, event in ends if id in by_id]
        self._run_actions(tx, 'ok', hits)
        # An alarm is ok only when none of its servers is down.
        busy = sa.select(firings.c.alarm_id).where(firings.c.alarm_id.in_(ids))
        if calm := ids.difference(tx.execute(busy).scalars()):
            _set_state(tx, 'ok', calm, ends[0][1])

    def _run_actions(
        self, tx: Transaction, state: str, hits: Sequence[Hit]
    ) -> None:
        batch = []
        for alarm, event in hits:
            urls = alarm.ok_actions if state == 'ok' else alarm.alarm_actions
            body = pydantic_core.to_json(_webhook_body(alarm, state, event))
            batch += [
                Delivery(
                    id=str(uuid.uuid4()),
                    alarm_id=alarm.alarm_id,
                    project_id=event.project_id,
                    resource_id=event.resource_id,
                    fault_id=event.fault_id,
                    event_type=event.type,
                    url=url,
                    body=body,
                    created_at=clock.now(),
                )
                for url in urls
            ]
        self._courier.send(tx, batch)


def _hits(tx: Transaction, news: Collection[Event]) -> Iterator[Hit]:
    wanted = {
        'projects': list({event.project_id for event in news}),
        'resources': [ANY_RESOURCE, *(event.resource_id for event in news)],
    }
    index = collections.defaultdict(list)
    for alarm in tx.execute(_CANDIDATES, wanted):
        index[alarm.project_id, alarm.resource_key].append(alarm)
    for event in news:
        for resource in (event.resource_id, ANY_RESOURCE):
            for alarm in index[event.project_id, resource]:
                if matching.matches(alarm.event_rule, event):
                    yield alarm, event


def _set_state(
    tx: Transaction, state: str, alarm_ids: Iterable[str], cause: Event
) -> None:
    tx.execute(
        _UPDATE,
        {
            'ids': sorted(alarm_ids),
            'state': state,
            'state_reason': f'{cause.type} in fault {cause.fault_id}',
            'state_timestamp': clock.now(),
        },
    )


def _webhook_body(alarm: _Alarm, state: str, event: Event) -> dict[str, Any]:
    subject = f'Event <id={event.id},event_type={event.type}>'
    if state == 'ok':
        reason = f'{subject} ends the failure that fired the alarm.'
    else:
        query = json.dumps(alarm.event_rule['query'])
        reason = f'{subject} hits the query <query={query}>.'
    return {
        'alarm_name': alarm.name,
        'alarm_id': alarm.alarm_id,
        'severity': alarm.severity,
        'previous': alarm.state,
        'current': state,
        'reason': reason,
        'reason_data': {'type': 'event', 'event': event.on_the_wire()},
    }
