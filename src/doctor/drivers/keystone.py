"""Keystone: what an account is granted, and who holds a role on a project."""

from http import HTTPStatus
from typing import Any, NamedTuple

from keystoneauth1.adapter import Adapter
from keystoneauth1.session import Session
from oslo_config import cfg

from doctor.drivers.errors import RefusedError
from doctor.drivers.session import calling, endpoint_arguments, http_failure


class Account(NamedTuple):
    user: str
    project: str | None  # None if the token has another scope, or none
    roles: frozenset[str]


def log_in(session: Session) -> Account:
    auth: Any = session.auth
    with calling('Keystone'):
        access = auth.get_access(session)
        roles = frozenset(map(str.lower, access.role_names))
        return Account(access.username, access.project_name, roles)


class Keystone:
    """Safe to share between threads. It only reads."""

    def __init__(self, session: Session, conf: cfg.ConfigOpts) -> None:
        self._session = session
        self._endpoint = endpoint_arguments(conf, 'keystone')
        self._adapter = Adapter(
            session,
            service_type='identity',
            version='3',
            raise_exc=False,
            **self._endpoint,
        )

    def role_id(self, name: str) -> str:
        with calling('Keystone'):
            for role in self._get('/roles', {'name': name})['roles']:
                return str(role['id'])
        problem = f'Keystone has no role called {name!r}'
        raise RefusedError(problem, HTTPStatus.NOT_FOUND.value)

    def is_held(self, role_id: str, project_id: str) -> bool:
        """By any user: directly, through a group, or by inheritance."""
        query = {
            'role.id': role_id,
            'scope.project.id': project_id,
            'effective': 'true',
        }
        with calling('Keystone'):
            found = self._get('/role_assignments', query)
            return bool(found['role_assignments'])

    def public_url(self, service_type: str) -> str | None:
        auth: Any = self._session.auth
        with calling('Keystone'):
            urls = auth.get_access(self._session).service_catalog.get_urls(
                service_type=service_type,
                interface='public',
                region_name=self._endpoint['region_name'],
            )
        return next(iter(urls), None)

    def _get(self, path: str, query: dict[str, str]) -> Any:
        response = self._adapter.get(path, params=query)
        if not response.ok:
            raise http_failure('Keystone', response.status_code, response.text)
        return response.json()
