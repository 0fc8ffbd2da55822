"""Who is at the monitors' door."""

import logging

import flask
from oslo_policy.policy import RuleDefault

from doctor.core.http import errors
from doctor.core.http.auth import Caller, Keystone
from doctor.monitor import policy, tokens
from doctor.monitor.reports import Fences, Sender

LOG = logging.getLogger(__name__)

# libcurl sends a password only after it has been challenged for one.
_CHALLENGE = {'WWW-Authenticate': 'Basic realm="doctor"'}


class Callers:
    def __init__(
        self, keyring: tokens.Keyring, keystone: Keystone | None
    ) -> None:
        self._keyring = keyring
        self._keystone = keystone

    def sender(self) -> Sender:
        caller = self._authenticate()
        if isinstance(caller, Sender):
            return caller
        caller.require(policy.REPORT)
        vouches = caller.may(policy.VOUCH)
        return Sender(caller.name, Fences.STATED if vouches else Fences.NEVER)

    def bmc(self) -> Sender:
        """Some can send no header. Unlike a path, a query is never logged."""
        token = flask.request.args.get('token', '').strip()
        return (token and self._keyring.find(token)) or self.sender()

    def admit(self, rule: RuleDefault) -> str:
        caller = self._authenticate()
        if isinstance(caller, Caller):
            caller.require(rule)
        elif caller.hosts:
            raise errors.ForbiddenError('this token is limited to some hosts')
        return caller.name

    def _authenticate(self) -> Sender | Caller:
        in_header = flask.request.headers.get('X-Auth-Token', '').strip()
        token = in_header or _authorization_token()
        if token.startswith(tokens.PREFIX):
            if sender := self._keyring.find(token.strip()):
                return sender
        elif in_header and self._keystone:
            return self._keystone.identify()
        request = flask.request
        # Most senders never look at the answer, and do not try again.
        if token or 'token' in request.args:
            LOG.warning(
                'Refused a wrong token from %s at %s',
                request.remote_addr,
                request.url_rule,
            )
        raise errors.UnauthorizedError(
            'this needs a valid token from `doctor-manage monitor add`, as '
            'Bearer, as the Basic password or in X-Auth-Token',
            _CHALLENGE,
        )


def _authorization_token() -> str:
    try:
        login = flask.request.authorization
    except ValueError:  # Basic, but not Base64
        return ''
    return (login and (login.token or login.password)) or ''
