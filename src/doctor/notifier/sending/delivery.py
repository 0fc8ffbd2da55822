"""One webhook: its body, and when to try it again. No I/O."""

import hashlib
import json
import uuid
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any, Literal, NamedTuple

import pydantic_core

from doctor.core import clock
from doctor.notifier.events.event import Event
from doctor.notifier.sending import actions

TEST_EVENT = 'doctor.alarm.test'
_FIRST_RETRY, _SLOWEST_RETRY = timedelta(seconds=0.25), timedelta(minutes=1)

_as_aodh_writes = json.JSONEncoder(sort_keys=True).encode

Action = Literal['alarm', 'ok']
Queuing = tuple[str, datetime]  # a delivery's id, and when it was queued


@dataclass(frozen=True)
class Delivery:
    id: str
    alarm_id: str
    project_id: str
    audience: str
    resource_id: str
    fault_id: str | None
    event_type: str
    action: Action
    url: str = field(repr=False)
    body: bytes
    created_at: datetime
    queued_at: datetime
    attempts: int = 0

    @property
    def queuing(self) -> Queuing:
        """A replay is a new one, which no older attempt's result may end."""
        return self.id, self.queued_at

    @property
    def line(self) -> str:
        """Order is kept for each receiver, so a dead one blocks no other."""
        # A project's events are filed by fault, but are all about the project.
        subject = '' if self.resource_id == self.fault_id else self.resource_id
        parts = self.alarm_id, subject, actions.origin(self.url)
        return hashlib.sha256(repr(parts).encode()).hexdigest()


class Attempt(NamedTuple):
    started_at: datetime
    ended_at: datetime
    status: int | None
    error: str | None
    is_final: bool = False


def reason(alarm: Any, action: Action, event: Event) -> str:
    subject = f'Event <id={event.id},event_type={event.type}>'
    if event.type == TEST_EVENT:
        return f'{subject} is a test; nothing has happened.'
    if action == 'ok':
        return f'{subject} ends what fired the alarm.'
    query = _as_aodh_writes(alarm.rule['query'])
    return f'{subject} hits the query <query={query}>.'


def for_event(
    alarm: Any, action: Action, event: Event, previous: str, why: str
) -> Sequence[Delivery]:
    """One for each of the alarm's actions, with the body that Aodh sends."""
    urls = alarm.ok_actions if action == 'ok' else alarm.alarm_actions
    if not urls:
        return []
    body = pydantic_core.to_json(
        {
            'alarm_name': alarm.name,
            'alarm_id': alarm.alarm_id,
            'severity': alarm.severity,
            'previous': previous,
            'current': previous if event.type == TEST_EVENT else action,
            'reason': why,
            'reason_data': {'type': 'event', 'event': event.on_the_wire},
        }
    )
    now = clock.now()
    return [
        Delivery(
            id=str(uuid.uuid4()),
            alarm_id=alarm.alarm_id,
            project_id=alarm.project_id,
            audience=event.audience,
            resource_id=event.resource_id,
            fault_id=event.fault_id,
            event_type=event.type,
            action=action,
            url=url,
            body=body,
            created_at=now,
            queued_at=now,
        )
        for url in urls
    ]


def next_attempt(
    delivery: Delivery, attempt: Attempt, retry_for: timedelta
) -> datetime | None:
    """None if there is to be none. Somebody is waiting for a test's result."""
    if not attempt.error or attempt.is_final:
        return None
    now, deadline = attempt.ended_at, delivery.queued_at + retry_for
    if delivery.event_type == TEST_EVENT or now >= deadline:
        return None
    # A replay keeps its count of attempts, and one that stood in line has
    # already waited; neither should start with a long pause.
    doubled = _FIRST_RETRY * 2 ** min(delivery.attempts, 10)
    waited = max(now - delivery.queued_at, _FIRST_RETRY)
    delay = min(doubled, 2 * waited, _SLOWEST_RETRY)
    return min(now + delay, deadline)
