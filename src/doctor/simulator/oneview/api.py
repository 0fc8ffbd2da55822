"""OneView's REST API."""

import re
import secrets
from urllib.parse import quote, urlencode

from flask import Flask, request
from werkzeug import Response

from doctor.simulator.api.common import json_response, new_app
from doctor.simulator.oneview.appliance import (
    Appliance,
    Json,
    RefusalError,
    find,
)

USERNAME = 'ironic'
PASSWORD = 'simulated-appliance-7Q'  # noqa: S105

_OLDEST, _NEWEST = 120, 8800
_LOGIN = '/rest/login-sessions'
_PROFILE_TYPE = 'ServerProfileV12'


def create_app(
    appliance: Appliance, sessions: set[str], page_size: int
) -> Flask:
    app = new_app(_error)
    collections = {
        'server-hardware': appliance.servers,
        'server-profiles': appliance.profiles,
        'server-profile-templates': appliance.templates,
        'tasks': appliance.tasks,
    }
    kinds = f'<any({", ".join(map(repr, collections))}):kind>'

    @app.errorhandler(RefusalError)
    def refuse(error: RefusalError) -> Response:
        return json_response(error.status, error.body)

    @app.before_request
    def admit() -> None:
        if request.path == '/rest/version':
            return
        version = request.headers.get('X-API-Version', 0, int)
        if not _OLDEST <= version <= _NEWEST:
            problem = 'The API version is not supported.'
            raise RefusalError(412, 'UNSUPPORTED_API_VERSION', problem)
        logs_in = (request.method, request.path) == ('POST', _LOGIN)
        if not logs_in and request.headers.get('auth') not in sessions:
            raise RefusalError(401, 'AUTHORIZATION', 'Log in again.')

    @app.get('/rest/version')
    def version() -> Json:
        return {'currentVersion': _NEWEST, 'minimumVersion': _OLDEST}

    @app.post(_LOGIN)
    def log_in() -> Json:
        given = _body()
        account = given.get('userName'), given.get('password')
        if account != (USERNAME, PASSWORD):
            problem = 'Invalid user name or password or directory.'
            raise RefusalError(400, 'AUTHN_AUTH_FAIL', problem)
        sessions.add(session := secrets.token_urlsafe())
        return {'sessionID': session}

    @app.delete(_LOGIN)
    def log_out() -> Response:
        sessions.discard(request.headers['auth'])
        return Response(status=204)

    @app.get(f'/rest/{kinds}')
    def list_all(kind: str) -> Json:
        members = _filtered(list(collections[kind].values()))
        return _page(members, page_size, appliance)

    @app.get(f'/rest/{kinds}/<id>')
    def show(kind: str, id: str) -> Json:
        return find(collections[kind], request.path)

    @app.get('/rest/server-profile-templates/<id>/new-profile')
    def new_profile(id: str) -> Json:
        template = find(appliance.templates, request.path.rpartition('/')[0])
        return template | {
            'type': _PROFILE_TYPE,
            'category': 'server-profiles',
            'uri': None,
            'name': None,
            'serverHardwareUri': None,
            'serverProfileTemplateUri': template['uri'],
        }

    @app.post('/rest/server-profiles')
    def apply() -> Response:
        draft = _body()
        if draft.get('type') != _PROFILE_TYPE or not draft.get('name'):
            problem = f'A profile needs a name and the type {_PROFILE_TYPE}.'
            raise RefusalError(400, 'INVALID_JSON_DATA_TYPE', problem)
        return _accepted(appliance.apply(draft), appliance)

    @app.delete('/rest/server-profiles/<id>')
    def remove(id: str) -> Response:
        return _accepted(appliance.remove(request.path), appliance)

    @app.put('/rest/server-hardware/<id>/powerState')
    def set_power(id: str) -> Response:
        if (power := _body().get('powerState')) not in ('On', 'Off'):
            raise RefusalError(400, 'INVALID_JSON_VALUE', 'Say On or Off.')
        uri = request.path.rpartition('/')[0]
        return _accepted(appliance.set_power(uri, power), appliance)

    return app


def _error(status: int, message: str) -> Response:
    refusal = RefusalError(status, f'GENERIC_HTTP_{status}', message)
    return json_response(status, refusal.body)


def _body() -> Json:
    if not isinstance(body := request.get_json(), dict):
        raise RefusalError(400, 'INVALID_JSON', 'Send an object.')
    return body


def _accepted(task: Json, appliance: Appliance) -> Response:
    if appliance.habits.task_in_location:
        location = request.host_url.rstrip('/') + task['uri']
        return Response(status=202, headers={'Location': location})
    return json_response(202, task)


def _filtered(members: list[Json]) -> list[Json]:
    for text in request.args.getlist('filter'):
        if not (term := re.fullmatch(r"(\w+) ?= ?'(.*)'", text.strip('"'))):
            raise RefusalError(400, 'INVALID_FILTER', 'Cannot read a filter.')
        members = [m for m in members if m.get(term[1]) == term[2]]
    return members


def _page(members: list[Json], page_size: int, appliance: Appliance) -> Json:
    start = max(request.args.get('start', 0, int), 0)
    asked = request.args.get('count', -1, int)
    size = min(asked, page_size) if asked > 0 else page_size

    def link(first: int) -> str:
        query = {'filter': request.args.getlist('filter')}
        bounds = {'start': first, 'count': size}
        encoded = urlencode(query | bounds, doseq=True, quote_via=quote)
        return f'{request.path}?{encoded}'

    end = link(start) if appliance.habits.last_page_names_itself else None
    shown = members[start : start + size]
    is_last = start + size >= len(members)
    return {
        'members': shown,
        'start': start,
        'count': len(shown),
        'total': len(members),
        'uri': link(start),
        'nextPageUri': end if is_last else link(start + size),
        'prevPageUri': link(max(start - size, 0)) if start else None,
    }
