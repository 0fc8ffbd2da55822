"""From a body to reports that are fit to be stored. No I/O."""

from typing import Annotated, Any, NamedTuple

import pydantic

from doctor.core.http import errors, inputs
from doctor.monitor.formats.format import Format
from doctor.monitor.reports import MAX_PORTS, Report

MAX_ITEMS = 1000
_PROSE_LENGTH = 1000

_Prose = Annotated[
    str,
    pydantic.AfterValidator(lambda t: t.replace('\0', '')[:_PROSE_LENGTH]),
]


class BadItem(errors.Problem):
    index: int


class Batch(NamedTuple):
    reports: dict[int, Report]  # by their index in the body
    bad: list[BadItem]

    def complaint(self) -> str:
        if len(self.bad) == 1:
            return self.bad[0].detail
        return '; '.join(f'item {b.index}: {b.detail}' for b in self.bad[:5])


class _Object(pydantic.BaseModel):
    """Any JSON object."""


class _Storable(pydantic.BaseModel):
    type: inputs.Name
    event: str
    status: inputs.Name
    says_fenced: pydantic.StrictBool
    check: str
    remark: _Prose
    unclear: _Prose
    hostname: inputs.Name | None
    domain: inputs.Name
    server_id: inputs.Id
    component: inputs.Name
    ports: tuple[inputs.Id, ...] = pydantic.Field(max_length=MAX_PORTS)
    nic: inputs.Name
    mac: inputs.Name
    physnet: inputs.Name


def read(format: Format, body: object) -> Batch:
    items = format.split(body)
    if len(items) > MAX_ITEMS:
        problem = f'more than {MAX_ITEMS} events in one request'
        raise errors.TooLargeError(problem)
    batch = Batch({}, [])
    for index, item in enumerate(items):
        try:
            batch.reports[index] = storable(format.parse(json_object(item)))
        except errors.BadRequestError as error:
            refusal = errors.Problem.of(error)
            batch.bad.append(BadItem(index=index, **dict(refusal)))
    return batch


def json_object(value: Any) -> dict[str, Any]:
    """The same value, if it can be stored and shown again."""
    inputs.parse(_Object, value)
    fields: dict[str, Any] = value
    return fields


def storable(report: Report) -> Report:
    return Report(**dict(inputs.parse(_Storable, vars(report))))
