"""Lists of alarms and of their history, on Aodh's routes."""

from collections.abc import Iterable, Sequence
from typing import Annotated, Any

import pydantic
import sqlalchemy as sa

from doctor.core.database import Database
from doctor.core.http import inputs, paging
from doctor.core.http.auth import Caller
from doctor.core.http.errors import BadRequestError
from doctor.notifier import policy, tables
from doctor.notifier.api import access
from doctor.notifier.api.alarms import view
from doctor.notifier.api.forms import Alarm, TimeWithoutZone
from doctor.notifier.api.rule import canonical_id
from doctor.notifier.api.search import MAX_TERMS, Search, as_boolean

# Aodh's client does not page, so a longer list is refused rather than cut.
MAX_ROWS = 10_000

_ALARM_FIELDS = (
    'alarm_id',
    'description',
    'enabled',
    'name',
    'project_id',
    'repeat_actions',
    'resource_id',
    'severity',
    'state',
    'state_reason',
    'state_timestamp',
    'timestamp',
    'type',
    'user_id',
)
_HISTORY_FIELDS = tuple(
    column.name for column in tables.history.c if column.name != 'audience'
)
_ALL_PROJECTS = 'all_projects'

_Limit = Annotated[int, pydantic.Field(ge=0)] | None
_Texts = Annotated[list[inputs.Prose], pydantic.Field(max_length=MAX_TERMS)]


class SimpleQuery(inputs.Input):
    """The `q.` parameters belong together by their position."""

    fields: _Texts = pydantic.Field([], alias='q.field')
    ops: _Texts = pydantic.Field([], alias='q.op')
    values: _Texts = pydantic.Field([], alias='q.value')
    # Taken and ignored: each field has its own type.
    types: _Texts = pydantic.Field([], alias='q.type')
    sort: _Texts = []
    limit: _Limit = None
    marker: inputs.Name | None = None

    def terms(self) -> list[tuple[str, str, str]]:
        ops = self.ops or ['eq'] * len(self.fields)
        if not len(self.fields) == len(ops) == len(self.values):
            raise BadRequestError(
                'each q.field needs one q.op and one q.value'
            )
        return [
            (op.lower() or 'eq', field.strip().lower(), value)
            for op, field, value in zip(ops, self.fields, self.values)  # noqa: B905
        ]

    def order(self) -> list[tuple[str, object]]:
        keys = (key.partition(':') for s in self.sort for key in s.split(','))
        return [(field, direction or 'asc') for field, _, direction in keys]


class ComplexQuery(inputs.Input):
    """Aodh takes `filter` and `orderby` as JSON within a string."""

    filter: str | dict[str, Any] | None = None
    orderby: str | list[Any] | None = None
    limit: _Limit = None

    def decoded(self, name: str) -> Any:
        value = getattr(self, name)
        return (
            inputs.load_json(value, name) if isinstance(value, str) else value
        )

    def order(self) -> list[tuple[str, object]]:
        keys = self.decoded('orderby') or []
        if not isinstance(keys, list) or not all(
            isinstance(key, dict) for key in keys
        ):
            raise BadRequestError('orderby: expected [{"timestamp": "desc"}]')
        return [item for key in keys for item in key.items()]


class HistoryEntry(pydantic.BaseModel, from_attributes=True):
    event_id: str
    alarm_id: str
    type: str
    detail: str
    user_id: str | None
    project_id: str | None
    on_behalf_of: str
    timestamp: TimeWithoutZone


class ListsApi:
    def __init__(self, db: Database) -> None:
        self._db = db

    def alarms(self, caller: Caller, query: SimpleQuery) -> list[Alarm]:
        """List alarms: those of the caller's project, unless a filter says."""
        caller.require(policy.LIST)
        owner = tables.alarms.c.project_id
        terms = query.terms()
        for op, field, _ in terms:
            if op != 'eq' or field == 'alarm_id':
                raise BadRequestError(
                    f'{field} {op}: this needs /v2/query/alarms, or --query'
                )
        scope = access.visible(caller, owner)
        if not _reaches_beyond_own(caller, terms):
            scope = scope.where(owner == caller.project_id)
        terms = [term for term in terms if term[1] != _ALL_PROJECTS]
        with self._db.read() as connection:
            rows = _Listing(connection, caller, scope, owner).simple(
                terms, query
            )
        return [view(row._asdict()) for row in rows]

    def search_alarms(self, caller: Caller, body: ComplexQuery) -> list[Alarm]:
        """Search all the alarms that the caller may see."""
        caller.require(policy.QUERY)
        rows = self._search(caller, tables.alarms.c.project_id, body)
        return [view(row._asdict()) for row in rows]

    def history(
        self, caller: Caller, alarm_id: str, query: SimpleQuery
    ) -> list[HistoryEntry]:
        """List an alarm's history, newest first."""
        owner = tables.history.c.on_behalf_of
        with self._db.read() as connection:
            rule = policy.HISTORY
            alarm = access.find_alarm(connection, caller, alarm_id, rule)
            scope = access.visible(caller, owner).filter_by(
                alarm_id=alarm.alarm_id
            )
            rows = _Listing(connection, caller, scope, owner).simple(
                query.terms(), query
            )
        return [HistoryEntry.model_validate(row) for row in rows]

    def search_history(
        self, caller: Caller, body: ComplexQuery
    ) -> list[HistoryEntry]:
        """Search the history of all the alarms that the caller may see."""
        caller.require(policy.QUERY_HISTORY)
        rows = self._search(caller, tables.history.c.on_behalf_of, body)
        return [HistoryEntry.model_validate(row) for row in rows]

    def _search(
        self, caller: Caller, owner: sa.Column[str], query: ComplexQuery
    ) -> Sequence[sa.Row[Any]]:
        scope = access.visible(caller, owner)
        with self._db.read() as connection:
            return _Listing(connection, caller, scope, owner).complex(query)


class _Listing:
    def __init__(
        self,
        connection: sa.Connection,
        caller: Caller,
        scope: sa.Select[Any],
        owner: sa.Column[str],
    ) -> None:
        of_alarms = owner.table is tables.alarms
        fields = _ALARM_FIELDS if of_alarms else _HISTORY_FIELDS
        self._search = Search(connection, scope, fields)
        self._connection = connection
        self._caller = caller
        self._scope = scope
        self._owner = owner

    def simple(
        self, terms: Iterable[tuple[str, str, str]], query: SimpleQuery
    ) -> Sequence[sa.Row[Any]]:
        conditions = [self._search.term(*term) for term in terms]
        marker = canonical_id(query.marker) if query.marker else None
        return self._rows(conditions, query, marker)

    def complex(self, query: ComplexQuery) -> Sequence[sa.Row[Any]]:
        tree = query.decoded('filter')
        conditions = (
            [] if tree in (None, {}) else [self._search.condition(tree)]
        )
        return self._rows(conditions, query)

    def _rows(
        self,
        conditions: Sequence[sa.ColumnElement[bool]],
        query: SimpleQuery | ComplexQuery,
        marker: str | None = None,
    ) -> Sequence[sa.Row[Any]]:
        for field, value in self._search.equalities:
            if field == self._owner.name:
                rule = policy.ALL_PROJECTS
                access.require_own(self._caller, rule, project_id=value)
        # Of a key that is given twice, only the first can decide anything.
        keys: dict[str, paging.SortKey] = {}
        for field, direction in query.order() or [('timestamp', 'desc')]:
            key = self._search.sort_key(field, direction)
            keys.setdefault(field.strip().lower(), key)
        (id,) = self._owner.table.primary_key
        ordered = paging.in_order(
            self._connection, self._scope, [*keys.values()], id, marker
        )
        wanted = MAX_ROWS + 1 if query.limit is None else query.limit
        rows = self._connection.execute(
            ordered.where(*conditions).limit(min(wanted, MAX_ROWS + 1))
        ).all()
        if len(rows) > MAX_ROWS:
            raise BadRequestError(
                f'there are more than {MAX_ROWS}; give a limit or a filter'
            )
        return rows


def _reaches_beyond_own(
    caller: Caller, terms: Iterable[tuple[str, str, str]]
) -> bool:
    for _, field, value in terms:
        if field == _ALL_PROJECTS and _is_true(value):
            caller.require(policy.ALL_PROJECTS)
            return True
    return any(field in ('project', 'project_id') for _, field, _ in terms)


def _is_true(text: str) -> bool:
    try:
        return as_boolean(text)
    except ValueError:
        raise BadRequestError(f'{_ALL_PROJECTS} takes true or false') from None
