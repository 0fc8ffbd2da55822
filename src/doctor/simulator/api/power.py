"""The simulator's own route: the power switch of each host."""

from typing import Literal

from flask import Flask, abort, request
from werkzeug import Response

from doctor.simulator.api.common import Body, Json, json_response, new_app
from doctor.simulator.cloud import Cloud


class _Switch(Body):
    power: Literal['on', 'off']


def _error_response(status: int, message: str) -> Response:
    code = 'not_found' if status == 404 else 'bad_request'
    error = {'status': status, 'code': code, 'detail': message}
    return json_response(status, {'errors': [error]})


def create_app(cloud: Cloud) -> Flask:
    app = new_app(_error_response)

    @app.put('/hosts/<host>')
    def switch(host: str) -> Json:
        power = _Switch.model_validate_json(request.get_data()).power
        try:
            cloud.set_power(host, on=power == 'on')
        except KeyError:
            abort(404, f'There is no host {host}')
        return {'host': host, 'power': power}

    return app
