"""The OPNFV Doctor format: one event, a list of them, or either wrapped."""

import json
from typing import Annotated, Any

import pydantic

from doctor.core.http import inputs
from doctor.core.http.errors import BadRequestError, TooLargeError
from doctor.monitor.reports import Report

MAX_EVENTS = 1000

_Word = Annotated[
    inputs.Name, pydantic.AfterValidator(lambda text: text.strip().lower())
]


class _Lenient(pydantic.BaseModel, extra='ignore'):
    @pydantic.model_validator(mode='before')
    @classmethod
    def _any_letter_case(cls, value: object) -> object:
        return _lower_keys(value) if isinstance(value, dict) else value


class Details(_Lenient):
    hostname: inputs.Name | None = None
    status: _Word | None = pydantic.Field(
        default=None, description='"down" (the default) or "up"'
    )
    fenced: bool | None = None

    @pydantic.field_validator('fenced', mode='before')
    @classmethod
    def _blank_is_unsaid(cls, value: object) -> object:
        return (value.strip() or None) if isinstance(value, str) else value


class Event(_Lenient):
    """Its `time` is stored as sent: no event is judged by its clock."""

    type: _Word
    details: Details | None = None


def split(body: object) -> list[Any]:
    """The items of a request, each still to be checked."""
    if isinstance(body, dict):
        body = _lower_keys(body).get('events', [body])
    if not isinstance(body, list):
        raise BadRequestError(
            f'expected one event or a list, not {inputs.kind_of(body)}'
        )
    if len(body) > MAX_EVENTS:
        raise TooLargeError(f'more than {MAX_EVENTS} events in one request')
    return body


def parse(item: object) -> Report:
    if isinstance(item, dict):
        fields = _lower_keys(item)
        if 'type' not in fields:
            item = fields.get('event', item)
    event = inputs.parse(Event, item)
    details = event.details or Details()
    return Report(
        type=event.type,
        hostname=(details.hostname or '').strip() or None,
        status=details.status or 'down',
        says_fenced=bool(details.fenced),
        event=json.dumps(item),
    )


def _lower_keys(fields: dict[str, Any]) -> dict[str, Any]:
    lowered: dict[str, Any] = {}
    for key, value in fields.items():
        if lowered.setdefault(name := key.strip().lower(), value) != value:
            raise BadRequestError(
                f'{name[:100]!r} is given twice, differently'
            )
    return lowered
