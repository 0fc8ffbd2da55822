"""The rule of an event alarm: a pattern of types, and terms on traits."""

import contextlib
import re
import uuid
from typing import Annotated, Any, Literal, Self

import pydantic

from doctor.core.http import inputs
from doctor.notifier.evaluation import matching
from doctor.notifier.events.event import OPERATORS_EVENTS

MAX_TERMS = 20

NULL_IS_EMPTY = pydantic.BeforeValidator(lambda v: [] if v is None else v)

_OPERATORS = {
    '!=': 'ne',
    '<=': 'le',
    '>=': 'ge',
    '<': 'lt',
    '>': 'gt',
    '=': 'eq',
}
_WRITTEN_TERM = re.compile(
    r'([^!<>=]+)([!<>]?=|[<>])\s*(?:(\w+)::)?(.+)', re.S
)

_Word = Annotated[
    inputs.Name,
    pydantic.AfterValidator(str.strip),
    pydantic.Field(min_length=1),
]


def canonical_id(text: str) -> str:
    """A UUID as Nova and Neutron write it; any other name as it is."""
    with contextlib.suppress(ValueError):
        return str(uuid.UUID(text.strip()))
    return text.strip()


class Term(inputs.Input, coerce_numbers_to_str=True):
    field: Annotated[inputs.Name, inputs.ANY_CASE]
    op: Annotated[
        Literal['eq', 'ne', 'lt', 'le', 'gt', 'ge'], inputs.ANY_CASE
    ] = 'eq'
    type: Annotated[
        Literal['', 'string', 'integer', 'float', 'boolean'], inputs.ANY_CASE
    ] = ''
    # The client leaves in the spaces of "traits.state = error".
    value: Annotated[inputs.Name, pydantic.AfterValidator(str.strip)]

    @pydantic.model_validator(mode='before')
    @classmethod
    def _as_text(cls, fields: Any) -> Any:
        if not isinstance(fields, dict):
            return fields
        return {
            key: str(value).lower() if isinstance(value, bool) else value
            for key, value in fields.items()
            if value is not None
        }

    @pydantic.model_validator(mode='after')
    def _can_match(self) -> Self:
        if self.field in ('', matching.TRAIT_PREFIX):
            raise ValueError(f'field {self.field!r} names no trait')
        if not self.field.startswith(matching.TRAIT_PREFIX):
            raise ValueError(
                f'field {self.field!r} would never match; '
                f'write {matching.TRAIT_PREFIX}{self.field}'
            )
        try:
            matching.CONVERSIONS[self.type](self.value)
        except ValueError:
            raise ValueError(f'{self.value!r} is no {self.type}') from None
        if self.field in matching.RESOURCE_FIELDS:
            self.value = canonical_id(self.value)
        return self


def _terms_of_text(query: Any) -> Any:
    """`alarm update` sends --query as typed, unless it is given --type."""
    if not isinstance(query, str):
        return query
    terms = []
    for text in filter(None, map(str.strip, query.split(';'))):
        if not (term := _WRITTEN_TERM.fullmatch(text)):
            raise ValueError(f'{text!r:.100} is not like traits.state=error')
        field, sign, type, value = term.groups('')
        op = _OPERATORS[sign]
        terms.append({'field': field, 'op': op, 'type': type, 'value': value})
    return terms


class EventRule(inputs.Input):
    event_type: _Word = '*'
    query: Annotated[
        list[Term],
        pydantic.Field(max_length=MAX_TERMS),
        pydantic.BeforeValidator(_terms_of_text),
        NULL_IS_EMPTY,
    ] = []

    @property
    def is_about_hosts(self) -> bool:
        """No wildcard can stand for such a prefix: it must be spelt out."""
        return self.event_type.lower().startswith(OPERATORS_EVENTS)

    @property
    def resources(self) -> set[str]:
        """Those to which its terms narrow it."""
        return {
            term.value
            for term in self.query
            if term.field in matching.RESOURCE_FIELDS and term.op == 'eq'
        }

    @pydantic.model_validator(mode='after')
    def _asks_for_no_hidden_host(self) -> Self:
        if not self.is_about_hosts and any(
            term.field == 'traits.host' and term.op != 'ne'
            for term in self.query
        ):
            raise ValueError(
                'traits.host would never match: only the events under '
                f'{"*, ".join(OPERATORS_EVENTS)}* name a host'
            )
        return self
