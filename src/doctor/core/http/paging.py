"""One page of a list, by `limit` and `marker`."""

from typing import Any

import sqlalchemy as sa

from doctor.core.http.errors import BadRequestError
from doctor.core.http.inputs import Page


def newest_first(
    connection: sa.Connection,
    query: sa.Select[Any],
    page: Page,
    id: sa.Column[str],
    time: sa.Column[Any],
) -> list[sa.Row[Any]]:
    if page.marker is not None:
        # Within `query`, so that a marker reveals nobody else's ids.
        marked = connection.scalar(
            query.with_only_columns(time).where(id == page.marker)
        )
        if marked is None:
            raise BadRequestError(f'marker: nothing has the id {page.marker}')
        query = query.where(
            (time < marked) | ((time == marked) & (id < page.marker))
        )
    ordered = query.order_by(time.desc(), id.desc()).limit(page.limit)
    return list(connection.execute(ordered))
