"""An event alarm, as Aodh's API takes and shows it."""

from datetime import datetime
from typing import Annotated, Any, Literal, Self

import pydantic

from doctor.core.http import inputs
from doctor.drivers import webhook
from doctor.notifier import matching

MAX_ACTIONS = 10
MAX_TERMS = 20

State = Literal['ok', 'alarm', 'insufficient data']


def _checked_url(text: str) -> str:
    webhook.parse_url(text.strip())
    return text.strip()


_NullIsEmpty = pydantic.BeforeValidator(lambda v: [] if v is None else v)
_Url = Annotated[
    str, *inputs.text_up_to(2048), pydantic.AfterValidator(_checked_url)
]
_Actions = Annotated[
    list[_Url],
    pydantic.Field(max_length=MAX_ACTIONS),
    pydantic.AfterValidator(lambda urls: list(dict.fromkeys(urls))),
    _NullIsEmpty,
]
_TimeWithoutZone = Annotated[
    datetime,
    pydantic.PlainSerializer(
        lambda at: at.replace(tzinfo=None).isoformat(), return_type=str
    ),
]


class Term(inputs.Input, coerce_numbers_to_str=True):
    field: inputs.Name
    op: Literal['eq', 'ne', 'lt', 'le', 'gt', 'ge'] = 'eq'
    type: Literal['', 'string', 'integer', 'float'] = ''
    value: inputs.Name

    @pydantic.model_validator(mode='after')
    def _can_match(self) -> Self:
        if not self.field.startswith(matching.TRAIT_PREFIX):
            raise ValueError(
                f'field {self.field!r} would never match; '
                f'write {matching.TRAIT_PREFIX}{self.field}'
            )
        try:
            matching.CONVERSIONS[self.type](self.value)
        except ValueError:
            raise ValueError(f'{self.value!r} is no {self.type}') from None
        return self


class EventRule(inputs.Input):
    event_type: inputs.Name = '*'
    query: Annotated[
        list[Term], pydantic.Field(max_length=MAX_TERMS), _NullIsEmpty
    ] = []


class TimeConstraint(inputs.Input):
    """Stored and shown. As in Aodh, it does not hold an event alarm back."""

    name: inputs.Name
    start: inputs.Name
    duration: int = pydantic.Field(ge=0, le=2**31)
    timezone: inputs.Name = ''
    description: inputs.Prose = ''


class NewAlarm(inputs.Input):
    name: Annotated[inputs.Name, pydantic.Field(min_length=1)]
    type: Literal['event']
    event_rule: EventRule
    description: inputs.Prose | None = None
    enabled: bool = True
    repeat_actions: bool = False
    severity: Literal['low', 'moderate', 'critical'] = 'low'
    state: State = 'insufficient data'
    alarm_actions: _Actions = []
    ok_actions: _Actions = []
    insufficient_data_actions: _Actions = []
    time_constraints: Annotated[
        list[TimeConstraint],
        pydantic.Field(max_length=MAX_TERMS),
        _NullIsEmpty,
    ] = []
    project_id: inputs.Name | None = None
    user_id: inputs.Name | None = None

    @pydantic.model_validator(mode='before')
    @classmethod
    def _event_alarms_only(cls, fields: Any) -> Any:
        if (kind := fields.get('type', 'event')) != 'event':
            raise ValueError(
                f'Doctor has only alarms of type event, not {kind!r:.100}'
            )
        return fields


class Alarm(NewAlarm, extra='ignore'):
    alarm_id: str
    type: Literal['event'] = 'event'
    timestamp: _TimeWithoutZone
    state_reason: str
    state_timestamp: _TimeWithoutZone
    evaluate_timestamp: _TimeWithoutZone
