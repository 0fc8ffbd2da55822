"""Keystone, in a person's own name: logging in and out, and project names."""

import contextlib
import threading
import urllib.parse
from collections.abc import Iterator
from typing import Any, NamedTuple

from keystoneauth1 import discover, exceptions
from keystoneauth1.identity import v3

from doctor.core import liveness

# Fewer than a door has threads: a hung Keystone must not shut the API.
_CONCURRENT_CALLS = 8


class LoginRefusedError(Exception):
    pass


class KeystoneDownError(Exception):
    pass


class Credentials(NamedTuple):
    username: str
    password: str
    project_name: str
    user_domain_name: str
    project_domain_name: str


class Logins:
    def __init__(self, session: Any) -> None:
        """Of `session` it uses Keystone's address and the TLS settings."""
        self._session = session
        self._slots = threading.Semaphore(_CONCURRENT_CALLS)

    def log_in(self, credentials: Credentials) -> str:
        """Return a token that is scoped to the project."""
        with self._calling() as url:
            plugin = v3.Password(
                url, include_catalog=False, **credentials._asdict()
            )
            try:
                return str(plugin.get_token(self._session))
            except exceptions.MissingAuthMethods:
                raise LoginRefusedError(
                    'Keystone wants more than a password from this user.'
                ) from None
            except exceptions.HTTPClientError:
                raise LoginRefusedError(
                    'Keystone refused. Check the user and the password, and '
                    'that the user has a role on the project.'
                ) from None

    def log_out(self, token: str) -> None:
        with (
            self._calling() as url,
            # It has ended already.
            contextlib.suppress(exceptions.Unauthorized, exceptions.NotFound),
        ):
            self._session.delete(
                f'{url}/auth/tokens',
                headers={'X-Auth-Token': token, 'X-Subject-Token': token},
                authenticated=False,
            )

    def project_name(self, token: str, project_id: str) -> str | None:
        """None if it is gone, or not for this token to see."""
        with self._calling() as url:
            response = self._session.get(
                f'{url}/projects/{urllib.parse.quote(project_id, safe="")}',
                headers={'X-Auth-Token': token},
                authenticated=False,
                raise_exc=False,
            )
        return response.json()['project']['name'] if response.ok else None

    @contextlib.contextmanager
    def _calling(self) -> Iterator[str]:
        """Gives the address of version 3."""
        if not self._slots.acquire(blocking=False):
            raise KeystoneDownError('too many calls are waiting for it')
        try:
            with liveness.waiting():
                versions = discover.get_discovery(
                    self._session,
                    self._session.auth.auth_url,
                    authenticated=False,
                )
                yield str(versions.url_for('3.0')).rstrip('/')
        except exceptions.ClientException as error:
            raise KeystoneDownError(error) from None
        finally:
            self._slots.release()
