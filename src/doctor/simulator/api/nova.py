"""Nova's API: versions and errors. The resources have their own modules.

Whichever microversion is asked for, replies look as they do from 2.53 on.
"""

import uuid

from flask import Flask
from werkzeug import Response

from doctor.simulator.aggregates import Aggregates
from doctor.simulator.api import (
    nova_aggregates,
    nova_hosts,
    nova_moves,
    nova_servers,
)
from doctor.simulator.api.common import (
    Json,
    json_response,
    new_app,
    self_link,
)
from doctor.simulator.cloud import Cloud
from doctor.simulator.identity import Identity

PREFIX = '/v2.1'
MAX_MICROVERSION = '2.94'

_ERROR_NAMES = {
    400: 'badRequest',
    401: 'error',
    403: 'forbidden',
    404: 'itemNotFound',
    409: 'conflictingRequest',
    503: 'serviceUnavailable',
}


def error_response(status: int, message: str) -> Response:
    name = _ERROR_NAMES.get(status, 'computeFault')
    return json_response(status, {name: {'code': status, 'message': message}})


def create_app(
    cloud: Cloud, aggregates: Aggregates, identity: Identity, page_size: int
) -> Flask:
    app = new_app(error_response)
    for resource in (nova_hosts, nova_moves, nova_servers):
        routes = resource.create_routes(cloud, identity, page_size)
        app.register_blueprint(routes, url_prefix=PREFIX)
    routes = nova_aggregates.create_routes(aggregates, identity)
    app.register_blueprint(routes, url_prefix=PREFIX)

    @app.get('/')
    def list_versions() -> Json:
        return {'versions': [_version()]}

    @app.get(f'{PREFIX}/')
    def show_version() -> Json:
        return {'version': _version()}

    @app.after_request
    def add_request_id(response: Response) -> Response:
        response.headers['X-OpenStack-Request-Id'] = f'req-{uuid.uuid4()}'
        return response

    return app


def _version() -> Json:
    return {
        'id': 'v2.1',
        'status': 'CURRENT',
        'min_version': '2.1',
        'version': MAX_MICROVERSION,
        'links': self_link(f'{PREFIX}/'),
    }
