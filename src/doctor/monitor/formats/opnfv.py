"""The OPNFV Doctor format: one event, a list of them, or either wrapped."""

import json
import re
from typing import Annotated, Any

import pydantic
from pydantic.json_schema import SkipJsonSchema

from doctor.core.http import inputs
from doctor.core.http.errors import BadRequestError
from doctor.monitor.reports import MAX_PORTS, Report

_NOT_DOWN = {'up', 'suspected', 'info', 'resolved', 'ok', 'okay', 'cleared'}
_Word = Annotated[
    inputs.Name, pydantic.AfterValidator(lambda text: text.strip().lower())
]
_Ports = Annotated[
    list[inputs.Id],
    pydantic.Field(max_length=MAX_PORTS),
    pydantic.BeforeValidator(
        lambda ids: re.split(r'[\s,;]+', ids) if isinstance(ids, str) else ids
    ),
]


class _Lenient(pydantic.BaseModel, extra='ignore'):
    @pydantic.model_validator(mode='before')
    @classmethod
    def _any_letter_case(cls, value: object) -> object:
        return _lower_keys(value) if isinstance(value, dict) else value


def _named(*names: str) -> Any:
    choices = pydantic.AliasChoices(*names)
    return pydantic.Field(default=None, validation_alias=choices)


class Details(_Lenient):
    hostname: inputs.Name | None = None
    status: _Word | None = pydantic.Field(
        default=None, description='"down" (the default), "suspected" or "up"'
    )
    fenced: bool | None = None
    domain: inputs.Name | None = None
    instance_id: inputs.Id | None = _named('instance_id', 'server_id')
    component: inputs.Name | None = _named('component', 'process')
    ports: _Ports | None = _named('ports', 'port_ids', 'port_id')
    nic: inputs.Name | None = _named('nic', 'interface')
    mac: inputs.Name | None = None
    physnet: inputs.Name | None = _named('physnet', 'physical_network')
    check_id: inputs.Name | None = None
    cause: Any = None

    @pydantic.field_validator('fenced', mode='before')
    @classmethod
    def _read_text(cls, value: object) -> object:
        if not isinstance(value, str):
            return value
        word = value.strip().lower()
        if word in ('on', 'off'):  # pydantic would take "on" for true
            raise ValueError(f'"{word}" may be the state of its power')
        return word or None


class Event(_Lenient):
    """Its `time` is stored as sent: no event is judged by its clock."""

    type: _Word
    details: Details | None = None
    status: SkipJsonSchema[Any] = None  # misplaced, and read only to say so


def split(body: object) -> list[Any]:
    """The items of a request, each still to be checked."""
    if isinstance(body, dict):
        body = _unwrapped(body)
    if not isinstance(body, list):
        raise BadRequestError(
            f'expected one event or a list, not {inputs.kind_of(body)}'
        )
    return body


def parse(item: object) -> Report:
    if isinstance(item, dict) and 'type' not in (fields := _lower_keys(item)):
        item = fields.get('event', item)
    event = inputs.parse(Event, item)
    details = event.details or Details()
    misplaced = str(event.status).strip().lower()
    if details.status is None and misplaced in _NOT_DOWN:
        problem = f'the status {misplaced!r} is read only inside details'
        raise BadRequestError(problem)
    return Report(
        type=event.type,
        hostname=_plain(details.hostname) or None,
        # Blank is not absent: it may be a template's variable that was unset.
        status='down' if details.status is None else details.status,
        says_fenced=bool(details.fenced),
        event=json.dumps(item),
        check=_plain(details.check_id).casefold(),
        remark=details.cause if isinstance(details.cause, str) else '',
        domain=_plain(details.domain),
        server_id=_plain(details.instance_id),
        component=_plain(details.component),
        ports=tuple(filter(None, map(_plain, details.ports or ()))),
        nic=_plain(details.nic),
        mac=_plain(details.mac),
        physnet=_plain(details.physnet),
    )


def _plain(name: str | None) -> str:
    return (name or '').strip()


def _unwrapped(body: dict[str, Any]) -> object:
    fields = _lower_keys(body)
    if 'type' in fields or 'events' not in fields:
        return [body]
    events = fields['events']
    if isinstance(events, dict):
        events = [events]
    if 'event' in fields and isinstance(events, list):
        return [fields['event'], *events]
    return events


def _lower_keys(fields: dict[str, Any]) -> dict[str, Any]:
    lowered: dict[str, Any] = {}
    for key, value in fields.items():
        name = key.strip().lower()
        if name in lowered and lowered[name] != value:
            raise BadRequestError(
                f'{name[:100]!a} is given twice, differently'
            )
        lowered[name] = value
    return lowered
