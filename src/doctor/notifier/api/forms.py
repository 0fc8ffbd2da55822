"""An event alarm, as Aodh's API takes and shows it."""

import zoneinfo
from datetime import datetime
from typing import Annotated, Any, Literal, Self

import croniter
import pydantic

from doctor.core.http import inputs
from doctor.notifier.api.rule import NULL_IS_EMPTY, EventRule, canonical_id
from doctor.notifier.events.event import without_zone
from doctor.notifier.sending import actions

MAX_TIME_CONSTRAINTS = 20
SEVERITIES = ('low', 'moderate', 'critical')
_TYPES = ('event', 'notification')

State = Annotated[Literal['ok', 'alarm', 'insufficient data'], inputs.ANY_CASE]
TimeWithoutZone = Annotated[
    datetime, pydantic.PlainSerializer(without_zone, return_type=str)
]

_Url = Annotated[
    str, *inputs.text_up_to(2048), pydantic.AfterValidator(actions.checked)
]
_Actions = Annotated[
    list[_Url],
    pydantic.Field(max_length=actions.MAX_ACTIONS),
    pydantic.AfterValidator(lambda urls: list(dict.fromkeys(urls))),
    NULL_IS_EMPTY,
]
_Filled = Annotated[inputs.Name, pydantic.Field(pattern=r'\S')]
# Aodh's alarms lack these keys, so they are shown only when they are used.
_IF_SET = pydantic.Field(exclude_if=lambda value: value is None)


class TimeConstraint(inputs.Input):
    """Stored and shown. As in Aodh, it does not hold an event alarm back."""

    name: _Filled
    start: inputs.Name
    duration: int = pydantic.Field(ge=0, le=2**31)
    timezone: inputs.Name = ''
    description: inputs.Prose = ''

    @pydantic.model_validator(mode='after')
    def _is_valid(self) -> Self:
        if not croniter.croniter.is_valid(self.start):
            raise ValueError(f'start {self.start!r} is no cron expression')
        if self.timezone:
            try:
                zoneinfo.ZoneInfo(self.timezone)
            except (KeyError, OSError, ValueError):
                raise ValueError(
                    f'no time zone is {self.timezone!r}'
                ) from None
        self.description = self.description or (
            f'Time constraint at {self.start} lasting for {self.duration} '
            'seconds'
        )
        return self


class _Settings(inputs.Input):
    name: _Filled
    type: Annotated[Literal['event', 'notification'], inputs.ANY_CASE]
    event_rule: Annotated[EventRule | None, _IF_SET] = None
    notification_rule: Annotated[EventRule | None, _IF_SET] = None
    resource_id: Annotated[
        Annotated[_Filled, pydantic.AfterValidator(canonical_id)] | None,
        _IF_SET,
    ] = None
    description: inputs.Prose | None = None
    enabled: bool = True
    repeat_actions: bool = False
    severity: Annotated[
        Literal['low', 'moderate', 'critical'], inputs.ANY_CASE
    ] = 'low'
    state: State = 'insufficient data'
    alarm_actions: _Actions = []
    ok_actions: _Actions = []
    insufficient_data_actions: _Actions = []
    time_constraints: Annotated[
        list[TimeConstraint],
        pydantic.Field(max_length=MAX_TIME_CONSTRAINTS),
        NULL_IS_EMPTY,
    ] = []
    project_id: inputs.Name | None = None
    user_id: inputs.Name | None = None


class Alarm(_Settings, extra='ignore'):
    alarm_id: str
    timestamp: TimeWithoutZone
    state_reason: str
    state_timestamp: TimeWithoutZone
    evaluate_timestamp: TimeWithoutZone


class NewAlarm(_Settings):
    """The server's own fields are dropped, since clients send them back."""

    @property
    def rule(self) -> EventRule:
        rule: EventRule = getattr(self, f'{self.type}_rule')
        return rule

    @property
    def resources(self) -> set[str]:
        """At most one, as it was checked."""
        named = {self.resource_id} if self.resource_id else set()
        return named | self.rule.resources

    @pydantic.model_validator(mode='before')
    @classmethod
    def _event_alarms_only(cls, fields: Any) -> Any:
        kind = fields.get('type', 'event')
        if str(kind).strip().lower() not in _TYPES:
            raise ValueError(
                'Doctor has only alarms of type event or notification, not '
                f'{kind!r:.100}'
            )
        servers_own = Alarm.model_fields.keys() - cls.model_fields.keys()
        return {k: v for k, v in fields.items() if k not in servers_own}

    @pydantic.model_validator(mode='after')
    def _is_coherent(self) -> Self:
        rules = [t for t in _TYPES if getattr(self, f'{t}_rule') is not None]
        if rules != [self.type]:
            raise ValueError(
                f'an alarm of type {self.type} needs {self.type}_rule, and no '
                'other rule'
            )
        if len(self.resources) > 1:
            raise ValueError(
                'it would never match: no event is about both '
                + ' and '.join(sorted(self.resources)[:2])
            )
        names = [constraint.name for constraint in self.time_constraints]
        if len(set(names)) < len(names):
            raise ValueError('time constraints must have different names')
        return self
