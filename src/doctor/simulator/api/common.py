"""What the simulated APIs share: errors, tokens, bodies and paging."""

import itertools
import json
from collections.abc import Callable, Iterable, Sequence
from http import HTTPStatus
from typing import Any, TypeVar
from urllib.parse import urlencode

from flask import Flask, abort, request
from pydantic import BaseModel, ConfigDict, ValidationError
from werkzeug import Response
from werkzeug.exceptions import HTTPException

from doctor.simulator.actions import BadRequestError, ConflictError
from doctor.simulator.identity import Identity, Token

Json = dict[str, Any]
Item = TypeVar('Item')


class Body(BaseModel):
    """A request body in which, as in OpenStack, a stray key is an error."""

    model_config = ConfigDict(extra='forbid', strict=True, defer_build=True)


def new_app(render_error: Callable[[int, str], Response]) -> Flask:
    """Make an application that words its errors as its service does."""
    app = Flask(__name__, static_folder=None)
    app.url_map.strict_slashes = False

    @app.errorhandler(HTTPException)
    def refuse(error: HTTPException) -> Response:
        status = error.code or HTTPStatus.INTERNAL_SERVER_ERROR
        return render_error(status, error.description or error.name)

    @app.errorhandler(ValidationError)
    def refuse_body(error: ValidationError) -> Response:
        problem = error.errors()[0]
        where = '.'.join(map(str, problem['loc'])) or 'body'
        return render_error(
            HTTPStatus.BAD_REQUEST, f'Invalid {where}: {problem["msg"]}'
        )

    @app.errorhandler(ConflictError)
    def refuse_conflict(error: ConflictError) -> Response:
        return render_error(HTTPStatus.CONFLICT, str(error))

    @app.errorhandler(BadRequestError)
    def refuse_request(error: BadRequestError) -> Response:
        return render_error(HTTPStatus.BAD_REQUEST, str(error))

    return app


def json_response(status: int, body: Json) -> Response:
    return Response(json.dumps(body), status, mimetype='application/json')


def authenticate(identity: Identity) -> Token:
    token = identity.validate(request.headers.get('X-Auth-Token', ''))
    if token is None:
        abort(401, 'The request you have made requires authentication.')
    return token


def require_admin(identity: Identity, rule: str) -> None:
    if not authenticate(identity).is_admin:
        abort(403, f"Policy doesn't allow {rule} to be performed.")


def self_link(path: str) -> list[Json]:
    return [{'rel': 'self', 'href': request.root_url + path.lstrip('/')}]


def whole_number(parameter: str) -> int:
    asked = request.args.get(parameter, '0')
    if not asked.isdecimal():
        abort(400, f'{parameter} must be an integer of 0 or more')
    return int(asked)


def paginate(
    name: str,
    items: Iterable[Item],
    view: Callable[[Item], Json],
    page_size: int,
    key: str = 'id',
) -> Json:
    """Show the first page of `items`, which start after the marker."""
    limit = min(whole_number('limit') or page_size, page_size)
    page = [view(item) for item in itertools.islice(items, limit)]
    body: Json = {name: page}
    # A full page links onwards even if it happens to be the last.
    if len(page) == limit:
        query = request.args.copy()
        query['marker'] = page[-1][key]
        href = f'{request.base_url}?{urlencode(list(query.items(True)))}'
        body[f'{name}_links'] = [{'rel': 'next', 'href': href}]
    return body


def after_marker(
    items: Sequence[Item], id_of: Callable[[Item], str]
) -> Sequence[Item]:
    marker = request.args.get('marker')
    if marker is None:
        return items
    for position, item in enumerate(items, start=1):
        if id_of(item) == marker:
            return items[position:]
    abort(400, f'marker [{marker}] not found')
