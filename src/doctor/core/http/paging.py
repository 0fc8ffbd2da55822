"""One page of a list, by `limit` and `marker`."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import sqlalchemy as sa

from doctor.core.http.errors import BadRequestError
from doctor.core.http.inputs import Page


class SortKey(NamedTuple):
    value: sa.ColumnElement[Any]  # never NULL
    descending: bool


def newest_first(
    connection: sa.Connection,
    query: sa.Select[Any],
    page: Page,
    id: sa.Column[str],
    time: sa.Column[Any],
) -> list[sa.Row[Any]]:
    query = in_order(connection, query, [SortKey(time, True)], id, page.marker)
    return list(connection.execute(query.limit(page.limit)))


def in_order(
    connection: sa.Connection,
    query: sa.Select[Any],
    keys: Sequence[SortKey],
    id: sa.Column[str],
    marker: str | None,
) -> sa.Select[Any]:
    """Sort a query, and leave out all up to the row whose id is `marker`."""
    keys = [*keys, SortKey(id, keys[-1].descending)]
    if marker is not None:
        # Within `query`, so that a marker reveals nobody else's ids.
        marked = connection.execute(
            query.with_only_columns(*(key.value for key in keys)).where(
                id == marker
            )
        ).first()
        if marked is None:
            raise BadRequestError(f'marker: nothing has the id {marker}')
        later: sa.ColumnElement[bool] = sa.false()
        for (value, descending), mark in zip(
            reversed(keys), reversed(marked), strict=True
        ):
            beyond = value < mark if descending else value > mark
            later = beyond | ((value == mark) & later)
        query = query.where(later)
    return query.order_by(*(v.desc() if down else v for v, down in keys))
