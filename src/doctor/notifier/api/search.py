"""Aodh's filters and sort orders, as SQL."""

import operator
import re
from collections.abc import Callable, Collection, Mapping
from datetime import UTC, datetime
from typing import Any

import pydantic
import pydantic_core
import sqlalchemy as sa

from doctor.core import schema
from doctor.core.http import inputs
from doctor.core.http.errors import BadRequestError
from doctor.core.http.paging import SortKey
from doctor.notifier.api.forms import SEVERITIES
from doctor.notifier.api.rule import canonical_id

MAX_DEPTH = 10
MAX_TERMS = 100
MAX_PATTERNS = 3
MAX_VALUES = 1000  # in one `in`, or met by one pattern

Condition = sa.ColumnElement[bool]

_COMPARISONS: Mapping[str, Callable[[Any, Any], Any]] = {
    spelling: getattr(operator, name)
    for name, signs in {
        'eq': ('=', '=='),
        'ne': ('!=',),
        'lt': ('<',),
        'le': ('<=', '=<'),
        'gt': ('>',),
        'ge': ('>=', '=>'),
    }.items()
    for spelling in (name, *signs)
}
_ALIASES = {'user': 'user_id', 'project': 'project_id'}
_WORDS = ('severity', 'state', 'type')  # stored in lower case
_IDS = ('alarm_id', 'event_id', 'resource_id')  # stored in canonical form
# Aodh's client does not escape a filter, so +09:00 arrives as " 09:00".
_LOST_PLUS = re.compile(r'(?<=:\d\d)(\.\d+)? (?=\d\d(:?\d\d)?$)')
_BOOLEAN = pydantic.TypeAdapter(bool)


class _Text(pydantic.RootModel[inputs.Prose]):
    """What the database can be asked for."""


class Search:
    """One request's conditions, on the rows of `scope` and no others."""

    def __init__(
        self,
        connection: sa.Connection,
        scope: sa.Select[Any],
        fields: Collection[str],
    ) -> None:
        self.equalities: list[tuple[str, object]] = []
        self._connection = connection
        self._scope = scope
        self._fields = fields
        self._terms = 0
        self._patterns = 0

    def condition(self, node: Any, depth: int = 1) -> Condition:
        if depth > MAX_DEPTH:
            raise _bad(f'it is nested more than {MAX_DEPTH} levels deep')
        op, operand = _only_item(node, '{"=": {"name": "x"}}')
        op = op.lower()
        if op == 'not':
            return ~self.condition(operand, depth + 1)
        if op in ('and', 'or'):
            if not isinstance(operand, list) or not operand:
                raise _bad(f'"{op}" takes a list of filters')
            join = sa.and_ if op == 'and' else sa.or_
            return join(*(self.condition(n, depth + 1) for n in operand))
        return self.term(op, *_only_item(operand, '{"name": "x"}'))

    def term(self, op: str, field: str, value: Any) -> Condition:
        self._terms += 1
        if self._terms > MAX_TERMS:
            raise _bad(f'it has more than {MAX_TERMS} terms')
        column = self._column(field)
        if op == '=~':
            found = self._matching(column, _as_text(value))
            return _never_null(column).in_(found)
        if op == 'in':
            if not isinstance(value, list) or len(value) > MAX_VALUES // 10:
                raise _bad(f'"in" takes a list of up to {MAX_VALUES // 10}')
            return _comparable(column).in_([_typed(column, v) for v in value])
        if not (compare := _COMPARISONS.get(op)):
            raise _bad(f'there is no operator {op!r:.50}')
        if compare is operator.eq:
            self.equalities.append((column.name, value))
        condition: Condition = compare(
            _comparable(column), _typed(column, value)
        )
        return condition

    def sort_key(self, field: str, direction: object) -> SortKey:
        word = str(direction).strip().lower()
        if word not in ('asc', 'desc'):
            raise BadRequestError(f'sort by asc or desc, not {word!r:.50}')
        return SortKey(_comparable(self._column(field)), word == 'desc')

    def _column(self, field: str) -> sa.ColumnElement[Any]:
        name = field.strip().lower()
        if (name := _ALIASES.get(name, name)) not in self._fields:
            known = ', '.join(sorted(self._fields))
            raise BadRequestError(f'{field!r:.50} is not one of {known}')
        return self._scope.selected_columns[name]

    def _matching(
        self, column: sa.ColumnElement[Any], pattern: str
    ) -> list[str]:
        """Not left to the database, where a pattern could run for ever."""
        self._patterns += 1
        if self._patterns > MAX_PATTERNS or len(pattern) > 200:
            raise _bad(f'use up to {MAX_PATTERNS} patterns of 200 characters')
        if not isinstance(column.type, sa.String):
            raise _bad(f'{column.name} is not text, so =~ does not apply')
        try:
            # pydantic's engine takes linear time, whatever the pattern.
            text = pydantic_core.core_schema.str_schema(pattern=pattern)
            matches = pydantic_core.SchemaValidator(text).isinstance_python
        except pydantic_core.SchemaError:
            raise _bad(f'{pattern!r} is no regular expression') from None
        values = self._scope.with_only_columns(_never_null(column)).distinct()
        found = list(filter(matches, self._connection.scalars(values)))
        if len(found) > MAX_VALUES:
            raise _bad(f'{pattern!r} matches more than {MAX_VALUES} values')
        return found


def as_boolean(text: str) -> bool:
    return _BOOLEAN.validate_python(text.strip())


def _only_item(node: Any, example: str) -> tuple[str, Any]:
    if not isinstance(node, dict) or len(node) != 1:
        raise _bad(f'expected an object with one key, such as {example}')
    return next(iter(node.items()))


def _comparable(column: sa.ColumnElement[Any]) -> sa.ColumnElement[Any]:
    """The column as a value that has an order and is never NULL."""
    if column.name == 'severity':
        ranks = {name: rank for rank, name in enumerate(SEVERITIES)}
        return sa.case(ranks, value=column)
    if isinstance(column.type, sa.Boolean):
        return sa.case((column, 1), else_=0)
    return _never_null(column)


def _never_null(column: sa.ColumnElement[Any]) -> sa.ColumnElement[Any]:
    if getattr(column, 'nullable', False):
        return sa.func.coalesce(column, '')
    return column


def _typed(column: sa.ColumnElement[Any], value: Any) -> object:
    """A client's value, to be compared with `_comparable(column)`."""
    text = _as_text(value)
    try:
        if isinstance(column.type, sa.Boolean):
            return int(as_boolean(text))
        if isinstance(column.type, schema.Time):
            at = datetime.fromisoformat(
                _LOST_PLUS.sub(r'\1+', text.strip().upper())
            )
            return at.astimezone(UTC) if at.tzinfo else at.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        is_time = isinstance(column.type, schema.Time)
        form = 'a time as 2027-01-31T10:00' if is_time else 'true or false'
        raise _bad(f'{column.name} takes {form}, not {value!r:.50}') from None
    if column.name in _IDS:
        return canonical_id(text)
    if column.name in _WORDS:
        text = text.strip().lower()
    if column.name != 'severity':
        return text
    if text not in SEVERITIES:
        raise _bad(f'severity is one of {", ".join(SEVERITIES)}')
    return SEVERITIES.index(text)


def _as_text(value: Any) -> str:
    """Aodh's client turns an unquoted 7 into 7.0, and true into a boolean."""
    if isinstance(value, dict | list):
        raise _bad(f'cannot compare with {inputs.kind_of(value)}')
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return inputs.parse(_Text, '' if value is None else str(value)).root


def _bad(problem: str) -> BadRequestError:
    return BadRequestError(f'filter: {problem}')
