"""A route, read from the annotations of its view.

A view's parameters say what it takes: `caller` (whoever `identify` finds),
`query` and `body` (pydantic models), and the variables of its path. Its
return annotation says what it answers. The same reading feeds OpenAPI.
"""

import functools
import typing
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import flask
import pydantic
import sqlalchemy as sa

from doctor.core.http import inputs
from doctor.core.http.errors import NotFoundError


@dataclass(frozen=True)
class Route:
    method: str
    path: str
    view: Callable[..., Any]
    identify: Callable[[], object] | None = None  # None: open to everybody
    status: int = 200
    # For OpenAPI, where the view reads a body of many forms by itself.
    documented_body: Any = field(default=None, kw_only=True)

    @functools.cached_property
    def hints(self) -> dict[str, Any]:
        return typing.get_type_hints(self.view)

    @functools.cached_property
    def reply(self) -> pydantic.TypeAdapter[Any]:
        return pydantic.TypeAdapter(self.hints['return'])

    def respond(self, **arguments: Any) -> flask.Response:
        caller = self.identify() if self.identify else None
        if any('\0' in value for value in arguments.values()):
            raise NotFoundError('no name or id holds a NUL character')
        if 'caller' in self.hints:
            arguments['caller'] = caller
        if model := self.hints.get('query'):
            arguments['query'] = inputs.parse(model, inputs.read_query(model))
        if model := self.hints.get('body'):
            body = inputs.read_json()
            arguments['body'] = inputs.parse(
                model, {} if body is None else body
            )
        result = self._call(arguments)
        if result is None:
            return flask.Response(status=self.status)
        return flask.Response(
            self.reply.dump_json(result),
            self.status,
            mimetype='application/json',
        )

    def _call(self, arguments: dict[str, Any]) -> Any:
        try:
            return self.view(**arguments)
        except sa.exc.DBAPIError as error:
            if self.method != 'GET' or not error.connection_invalidated:
                raise
        # An idle door learns only now that the database has restarted.
        return self.view(**arguments)
