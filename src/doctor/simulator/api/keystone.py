"""Keystone v3: discovery, tokens, projects and roles."""

from http import HTTPStatus
from typing import NoReturn

from flask import Flask, abort, request
from pydantic import BaseModel
from werkzeug import Response

from doctor.simulator.api.common import (
    Json,
    authenticate,
    json_response,
    new_app,
    require_admin,
    self_link,
)
from doctor.simulator.identity import (
    ACCOUNTS,
    PASSWORD,
    Account,
    Identity,
    Token,
)
from doctor.simulator.records import stable_id
from doctor.simulator.times import naive

DOMAIN = {'id': 'default', 'name': 'Default'}
REGION = 'RegionOne'

_SERVICE_NAMES = {
    'identity': 'keystone',
    'compute': 'nova',
    'network': 'neutron',
}


class _Reference(BaseModel):
    """A user or project, given by id or by name and domain."""

    id: str | None = None
    name: str | None = None
    domain: dict[str, str] = {}

    def means(self, own_id: str, own_name: str) -> bool:
        if self.id is not None:
            return self.id == own_id
        in_domain = self.domain and self.domain.items() <= DOMAIN.items()
        return bool(in_domain) and self.name == own_name


class _User(_Reference):
    password: str


class _Password(BaseModel):
    user: _User


class _Proof(BaseModel):
    password: _Password | None = None
    token: _Reference | None = None


class _Scope(BaseModel):
    project: _Reference | None = None


class _Auth(BaseModel):
    identity: _Proof
    scope: _Scope | str | None = None


class _Login(BaseModel):
    auth: _Auth


def create_app(identity: Identity) -> Flask:
    app = new_app(_error_response)

    @app.get('/')
    def list_versions() -> Response:
        versions = {'versions': {'values': [_version()]}}
        return json_response(HTTPStatus.MULTIPLE_CHOICES, versions)

    @app.get('/v3/')
    def show_version() -> Json:
        return {'version': _version()}

    @app.post('/v3/auth/tokens')
    def log_in() -> Response:
        auth = _Login.model_validate_json(request.get_data()).auth
        account = _identify(identity, auth.identity)
        method = 'password' if auth.identity.password else 'token'
        token = identity.issue(account, method, _is_scoped(auth, account))
        return _token_response(HTTPStatus.CREATED, identity, token)

    @app.get('/v3/auth/tokens')
    def validate() -> Response:
        return _token_response(HTTPStatus.OK, identity, _subject(identity))

    @app.delete('/v3/auth/tokens')
    def revoke() -> Response:
        identity.revoke(_subject(identity).id)
        return Response(status=HTTPStatus.NO_CONTENT)

    @app.get('/v3/projects/<id>')
    def show_project(id: str) -> Json:
        if not authenticate(identity).may_see(id):
            abort(403, 'You are not authorized to see this project.')
        for account in ACCOUNTS.values():
            if account.project_id == id:
                return {'project': {'id': id, 'name': account.project_name}}
        abort(404, f'Could not find project: {id}.')

    @app.get('/v3/roles')
    def list_roles() -> Json:
        require_admin(identity, 'identity:list_roles')
        names = {role for role, _ in identity.assignments()}
        return {
            'roles': [
                {'id': stable_id('role', name).hex, 'name': name}
                for name in sorted(names)
                if request.args.get('name', name).lower() == name.lower()
            ]
        }

    @app.get('/v3/role_assignments')
    def list_assignments() -> Json:
        require_admin(identity, 'identity:list_role_assignments')
        held = [
            (stable_id('role', r).hex, p) for r, p in identity.assignments()
        ]
        return {
            'role_assignments': [
                {'role': {'id': role}, 'scope': {'project': {'id': project}}}
                for role, project in sorted(held)
                if request.args.get('role.id', role) == role
                and request.args.get('scope.project.id', project) == project
            ]
        }

    return app


def _subject(identity: Identity) -> Token:
    caller = authenticate(identity)
    token = identity.validate(request.headers.get('X-Subject-Token', ''))
    if token is None:
        abort(404, 'Could not recognize the token.')
    if not caller.is_admin and caller.account != token.account:
        abort(403, 'You are not authorized to act on this token.')
    return token


def _error_response(status: int, message: str) -> Response:
    title = HTTPStatus(status).phrase
    error = {'code': status, 'title': title, 'message': message}
    return json_response(status, {'error': error})


def _version() -> Json:
    return {'id': 'v3.14', 'status': 'stable', 'links': self_link('/v3/')}


def _refuse_login() -> NoReturn:
    abort(401, 'The request you have made requires authentication.')


def _identify(identity: Identity, proof: _Proof) -> Account:
    if proof.password and proof.password.user.password == PASSWORD:
        for account in ACCOUNTS.values():
            if proof.password.user.means(account.user_id, account.user_name):
                return account
    elif proof.token and (token := identity.validate(proof.token.id or '')):
        return token.account
    _refuse_login()


def _is_scoped(auth: _Auth, account: Account) -> bool:
    if not isinstance(auth.scope, _Scope):
        return False
    project = auth.scope.project
    if project and project.means(account.project_id, account.project_name):
        return True
    _refuse_login()


def _token_response(status: int, identity: Identity, token: Token) -> Response:
    account = token.account
    body: Json = {
        'methods': [token.method],
        'user': {
            'id': account.user_id,
            'name': account.user_name,
            'domain': DOMAIN,
            'password_expires_at': None,
        },
        'audit_ids': [stable_id('audit', token.id).hex[:22]],
        'issued_at': f'{naive(token.issued_at)}Z',
        'expires_at': f'{naive(token.expires_at)}Z',
    }
    if token.scoped:
        body['is_domain'] = False
        body['project'] = {
            'id': account.project_id,
            'name': account.project_name,
            'domain': DOMAIN,
        }
        body['roles'] = [
            {'id': stable_id('role', role).hex, 'name': role}
            for role in account.roles
        ]
        if 'nocatalog' not in request.args:
            body['catalog'] = [
                _catalog_entry(service_type, url)
                for service_type, url in identity.endpoints().items()
            ]
    response = json_response(status, {'token': body})
    response.headers['X-Subject-Token'] = token.id
    return response


def _catalog_entry(service_type: str, url: str) -> Json:
    return {
        'id': stable_id('catalog', service_type).hex,
        'type': service_type,
        'name': _SERVICE_NAMES.get(service_type, service_type),
        'endpoints': [
            {
                'id': stable_id(interface, service_type).hex,
                'interface': interface,
                'region': REGION,
                'region_id': REGION,
                'url': url,
            }
            for interface in ('public', 'internal')
        ],
    }
