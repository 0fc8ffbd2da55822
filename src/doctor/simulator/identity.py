"""Accounts, tokens and the service catalog."""

import secrets
import threading
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from doctor.simulator.records import stable_id

PASSWORD = 'simulator'  # noqa: S105 - it guards nothing real
TOKEN_LIFETIME = timedelta(hours=1)

_MEMBER = ('member', 'reader')
_ADMIN = ('admin', 'manager', *_MEMBER)


@dataclass(frozen=True)
class Account:
    """A user, and its roles on its one project."""

    user_name: str
    project_name: str
    roles: tuple[str, ...]

    @property
    def user_id(self) -> str:
        return stable_id('user', self.user_name).hex

    @property
    def project_id(self) -> str:
        return stable_id('project', self.project_name).hex


ACCOUNTS = {
    'admin': Account('admin', 'admin', _ADMIN),
    'tenant-a': Account('user-a', 'tenant-a', _MEMBER),
    'tenant-b': Account('user-b', 'tenant-b', _MEMBER),
    'reader-a': Account('reader-a', 'tenant-a', ('reader',)),
    'doctor': Account('doctor', 'service', (*_ADMIN, 'service')),
}


@dataclass(frozen=True)
class Token:
    id: str
    account: Account
    method: str
    scoped: bool
    issued_at: datetime

    @property
    def expires_at(self) -> datetime:
        return self.issued_at + TOKEN_LIFETIME

    @property
    def is_admin(self) -> bool:
        return self.scoped and 'admin' in self.account.roles

    def may_see(self, project_id: str) -> bool:
        owns = self.scoped and project_id == self.account.project_id
        return owns or self.is_admin


class Identity:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._tokens: dict[str, Token] = {}  # oldest first
        self._endpoints: dict[str, str] = {}
        self._granted: set[tuple[str, str]] = set()

    def grant(self, role: str, project_id: str) -> None:
        """To a user who never logs in, so that no token shows it."""
        with self._lock:
            self._granted.add((role, project_id))

    def assignments(self) -> set[tuple[str, str]]:
        """Each is a role, and a project on which somebody holds it."""
        own = {(r, a.project_id) for a in ACCOUNTS.values() for r in a.roles}
        with self._lock:
            return own | self._granted

    def issue(self, account: Account, method: str, scoped: bool) -> Token:
        now = datetime.now(UTC).replace(microsecond=0)
        token = Token(secrets.token_hex(16), account, method, scoped, now)
        with self._lock:
            self._tokens[token.id] = token
            while (old := next(iter(self._tokens.values()))).expires_at < now:
                del self._tokens[old.id]
        return token

    def validate(self, token_id: str) -> Token | None:
        with self._lock:
            token = self._tokens.get(token_id)
        if token is None or token.expires_at < datetime.now(UTC):
            return None
        return token

    def revoke(self, token_id: str) -> None:
        with self._lock:
            self._tokens.pop(token_id, None)

    def register_endpoint(self, service_type: str, url: str) -> None:
        with self._lock:
            self._endpoints[service_type] = url

    def endpoints(self) -> dict[str, str]:
        with self._lock:
            return dict(self._endpoints)
