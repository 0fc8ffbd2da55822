"""The entries of an alarm's history, as Aodh words them. No I/O."""

import json
import uuid
from collections.abc import Mapping
from typing import Any

from doctor.core import clock
from doctor.notifier.events.event import CloudEvent, Event

CREATION, RULE_CHANGE = 'creation', 'rule change'
TRANSITION = 'state transition'


def entry(
    alarm: Mapping[Any, Any],
    type: str,
    detail: Mapping[str, Any],
    *,
    id: str | None = None,
    user_id: str | None = None,
    project_id: str | None = None,
) -> dict[str, Any]:
    return {
        'event_id': id or str(uuid.uuid4()),
        'alarm_id': alarm['alarm_id'],
        'on_behalf_of': alarm['project_id'],
        'audience': alarm['audience'],
        'severity': alarm['severity'],
        'type': type,
        'detail': json.dumps(detail),
        'user_id': user_id,
        'project_id': project_id,
        'timestamp': clock.now(),
    }


def id_of_firing(alarm_id: str, event: Event) -> str | None:
    """Every copy of a notification gets the same, so only one is stored."""
    if isinstance(event, CloudEvent):
        return str(uuid.uuid5(uuid.UUID(alarm_id), event.fingerprint))
    return None
