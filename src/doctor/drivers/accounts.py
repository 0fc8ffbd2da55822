"""What Keystone grants to an account of the configuration."""

from typing import Any, NamedTuple

from keystoneauth1.session import Session

from doctor.drivers.session import calling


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
