"""A door: routes as a WSGI application, with errors answered in one place."""

import functools
import logging
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import flask
import prometheus_client
import sqlalchemy as sa
import werkzeug.exceptions

from doctor.core import metrics
from doctor.core.http import errors, inputs, openapi, tracing
from doctor.core.http.routes import Route
from doctor.core.loop import log_failure
from doctor.core.runtime import Runtime

LOG = logging.getLogger(__name__)

ErrorFormat = Callable[[errors.ApiError], dict[str, Any]]

_ANSWERS = prometheus_client.Counter(
    'doctor_http_responses',
    'HTTP responses, by the pattern of their route.',
    ['door', 'route', 'status'],
)


def create(
    door: str,
    runtime: Runtime,
    routes: Sequence[Route],
    error_formats: Mapping[str, ErrorFormat] | None = None,
    readers: Sequence[metrics.Reader] = (),
) -> flask.Flask:
    """`error_formats` maps path prefixes to the format of a borrowed API."""
    app = flask.Flask(door, static_folder=None)
    app.config['MAX_CONTENT_LENGTH'] = inputs.MAX_BODY_BYTES
    app.url_map.strict_slashes = False
    for route in routes:
        name = f'{route.method} {route.path}'
        app.add_url_rule(
            route.path, name, route.respond, methods=[route.method]
        )
    health = runtime.health
    snapshot = metrics.Snapshot(runtime.db, health, readers)
    sources = [prometheus_client.REGISTRY, snapshot]
    app.before_request(tracing.begin)
    app.after_request(tracing.end)

    @app.get('/openapi.json')
    @functools.cache  # drawn when first asked for, since that is slow
    def describe() -> dict[str, Any]:
        return openapi.document(door, routes)

    @app.get('/healthcheck')
    def check_health() -> dict[str, str]:
        if stall := health.stall():
            raise errors.UnavailableError(stall)
        health.try_database()
        return {'status': 'ok'}

    @app.get('/metrics')
    def show_metrics() -> flask.Response:
        return flask.Response(
            b''.join(map(prometheus_client.generate_latest, sources)),
            content_type=prometheus_client.CONTENT_TYPE_LATEST,
        )

    @app.after_request
    def count(response: flask.Response) -> flask.Response:
        pattern = flask.request.url_rule or 'none'
        _ANSWERS.labels(door, pattern, response.status_code).inc()
        return response

    @app.errorhandler(Exception)
    def refuse(cause: Exception) -> tuple[Any, int, dict[str, str]]:
        error = as_api_error(cause)
        body = errors.Problems(errors=[errors.Problem.of(error)]).model_dump()
        for prefix, error_format in (error_formats or {}).items():
            if flask.request.path.startswith(prefix):
                body = error_format(error)
        return body, error.status, error.headers

    return app


def as_api_error(cause: Exception) -> errors.ApiError:
    match cause:
        case errors.ApiError():
            return cause
        case werkzeug.exceptions.NotFound():
            return errors.NotFoundError('no such route; see /openapi.json')
        case werkzeug.exceptions.MethodNotAllowed(valid_methods=methods):
            allowed = ', '.join(sorted(methods or ()))
            return errors.MethodNotAllowedError(
                f'this route takes {allowed}', {'Allow': allowed}
            )
        case werkzeug.exceptions.HTTPException():
            return errors.BadRequestError(str(cause.description))
    log_failure(f'{flask.request.method} {flask.request.url_rule}', cause)
    if isinstance(cause, sa.exc.DBAPIError | sa.exc.TimeoutError):
        return errors.UnavailableError(
            'the database is unavailable; try again', {'Retry-After': '1'}
        )
    return errors.ApiError('an unexpected error; the log has the cause')
