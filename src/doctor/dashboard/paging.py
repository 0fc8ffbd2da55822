"""Long lists, a page at a time, and links that keep the rest of the query."""

import math
import urllib.parse
from collections.abc import Sequence
from typing import Any, NamedTuple

import flask


class Page(NamedTuple):
    items: Sequence[Any]
    first: int
    last: int
    total: int
    earlier: str | None
    later: str | None


def page_of(items: Sequence[Any], name: str, size: int = 50) -> Page:
    """The query's `name` has the number. Out of range, the nearest."""
    pages = max(math.ceil(len(items) / size), 1)
    number = min(max(flask.request.args.get(name, 1, int), 1), pages)
    start = (number - 1) * size
    shown = items[start : start + size]

    def link(other: int) -> str | None:
        exists = 1 <= other <= pages
        return f'{here_with(**{name: other})}#{name}' if exists else None

    ends = start + 1, start + len(shown)
    return Page(shown, *ends, len(items), link(number - 1), link(number + 1))


def here_with(**changes: object) -> str:
    query = flask.request.args.to_dict() | changes
    kept = {name: value for name, value in query.items() if value is not None}
    return f'?{urllib.parse.urlencode(kept)}'
