"""Who is calling, by Keystone, and what they may do, by policy."""

import threading
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import flask
import werkzeug.test
from keystoneauth1 import exceptions as keystone_errors
from keystonemiddleware import auth_token
from oslo_config import cfg
from oslo_context.context import RequestContext
from oslo_policy import opts, policy

from doctor.core import liveness
from doctor.core.config import ConfigError
from doctor.core.http.errors import (
    ForbiddenError,
    UnauthorizedError,
    UnavailableError,
)

SECTION = 'keystone_authtoken'
ADMIN = 'role:admin'
ADMIN_OR_SERVICE = f'{ADMIN} or role:service'
PROJECT_MEMBER = f'{ADMIN} or (role:member and project_id:%(project_id)s)'
PROJECT_READER = f'{ADMIN} or (role:reader and project_id:%(project_id)s)'

# Fewer than a door has threads: a hung Keystone must not shut monitors out.
_CONCURRENT_VALIDATIONS = 24


def register_options(conf: cfg.ConfigOpts) -> None:
    for section, options in auth_token.list_opts():
        conf.register_opts(options, section)
    conf.set_default('http_connect_timeout', 5, SECTION)
    conf.set_default('http_request_max_retries', 1, SECTION)
    conf.set_default('include_service_catalog', False, SECTION)
    opts.set_defaults(conf)


def rule(
    name: str, check: str, description: str, *operations: str
) -> policy.DocumentedRuleDefault:
    """A policy rule; each operation is written "METHOD /path"."""
    return policy.DocumentedRuleDefault(
        name,
        check,
        description,
        [{'method': m, 'path': p} for m, p in map(str.split, operations)],
        scope_types=['project'],
    )


@dataclass(frozen=True)
class Caller:
    context: RequestContext
    enforcer: policy.Enforcer

    @property
    def user_id(self) -> str:
        return str(self.context.user_id)

    @property
    def name(self) -> str:
        """The caller as a timeline names them."""
        return f'user:{self.context.user_name or self.user_id}'[:255]

    @property
    def project_id(self) -> str:
        if not self.context.project_id:
            raise ForbiddenError('this needs a token scoped to a project')
        return str(self.context.project_id)

    def may(
        self, rule: policy.RuleDefault, project_id: str | None = None
    ) -> bool:
        own_project = self.project_id
        target = {'project_id': project_id or own_project}
        return bool(self.enforcer.authorize(rule.name, target, self.context))

    def require(
        self, rule: policy.RuleDefault, project_id: str | None = None
    ) -> None:
        if not self.may(rule, project_id):
            raise ForbiddenError(f'policy does not allow {rule.name}')


class Keystone:
    """Validates tokens through keystonemiddleware, for chosen routes only."""

    def __init__(
        self, conf: cfg.ConfigOpts, rules: Iterable[policy.RuleDefault]
    ) -> None:
        if not is_configured(conf):
            raise ConfigError(SECTION, 'auth_type', 'is required')
        try:
            self._middleware = auth_token.AuthProtocol(
                _note_identity,
                {'oslo_config_config': conf, 'delay_auth_decision': 'false'},
            )
        except keystone_errors.MissingRequiredOptions as error:
            option = error.options[0].dest
            raise ConfigError(SECTION, option, 'is required') from None
        except keystone_errors.AuthPluginException as error:
            raise ConfigError(SECTION, 'auth_type', error) from None
        self._slots = threading.Semaphore(_CONCURRENT_VALIDATIONS)
        self._enforcer = policy.Enforcer(conf)
        self._enforcer.register_defaults(list(rules))
        try:
            self._enforcer.load_rules()
        except (ValueError, OSError) as error:
            problem = ' '.join(str(error).split())
            raise ConfigError('oslo_policy', 'policy_file', problem) from None

    @property
    def session(self) -> Any:
        """The account and the TLS settings with which it validates."""
        session = self._middleware._session
        session.auth = self._middleware._auth
        return session

    def identify(self) -> Caller:
        return self._validate(flask.request.environ)

    def identify_by(self, token: str) -> Caller:
        """For a token that came some other way than in its header."""
        return self._validate(
            werkzeug.test.create_environ(headers={'X-Auth-Token': token})
        )

    @liveness.waiting()
    def _validate(self, environ: dict[str, Any]) -> Caller:
        if not self._slots.acquire(blocking=False):
            raise UnavailableError('too many tokens are waiting for Keystone')
        found: list[RequestContext] = []
        try:
            _, status, headers = werkzeug.test.run_wsgi_app(
                self._middleware,
                environ | {'doctor.identity': found},
                buffered=True,
            )
        except keystone_errors.ClientException:
            status = '503'
        finally:
            self._slots.release()
        if found:
            return Caller(found[0], self._enforcer)
        if status.startswith('401'):
            raise UnauthorizedError(
                'this needs a valid token in X-Auth-Token',
                {'WWW-Authenticate': headers['WWW-Authenticate']},
            )
        raise UnavailableError('Keystone cannot validate the token now')


def is_configured(conf: cfg.ConfigOpts) -> bool:
    return bool(conf[SECTION].auth_type or conf[SECTION].auth_section)


def _note_identity(
    environ: dict[str, Any], start_response: Any
) -> list[bytes]:
    """The application behind the middleware, reached by valid tokens only."""
    environ['doctor.identity'].append(RequestContext.from_environ(environ))
    start_response('204 No Content', [])
    return []
