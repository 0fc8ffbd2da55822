"""The routes that monitors call."""

import flask
import pydantic
from oslo_config import cfg
from oslo_policy.policy import RuleDefault

from doctor.core import clock
from doctor.core.http import errors, inputs
from doctor.core.http.auth import Caller, Keystone
from doctor.core.http.routes import Route
from doctor.monitor import opnfv, policy, tokens
from doctor.monitor.intake import Intake
from doctor.monitor.reports import Fences, Sender
from doctor.monitor.verdicts import Outcome

_PATHS = [
    ('POST', '/v1/events'),
    ('POST', '/v1/event'),
    ('POST', '/events'),
    ('PUT', '/v1/events'),
    ('PUT', '/events'),
]
# libcurl sends a password only after it has been challenged for one.
_CHALLENGE = {'WWW-Authenticate': 'Basic realm="doctor"'}


class StoredReport(pydantic.BaseModel):
    index: int
    id: str
    host: str | None
    outcome: Outcome
    detail: str


class BadItem(errors.Problem):
    index: int


class Receipt(pydantic.BaseModel):
    reports: list[StoredReport]
    errors: list[BadItem]


class MonitorDoor:
    def __init__(
        self,
        conf: cfg.ConfigOpts,
        keyring: tokens.Keyring,
        intake: Intake,
        keystone: Keystone | None,
    ) -> None:
        self._keyring = keyring
        self._intake = intake
        self._keystone = keystone

    def routes(self) -> list[Route]:
        body = opnfv.Event | list[opnfv.Event]
        return [
            Route(*path, self.report, self._identify, documented_body=body)
            for path in _PATHS
        ]

    def report(self, caller: Sender) -> Receipt:
        """Store fault reports. A bad item does not lose the others."""
        arrival = clock.now()
        good, bad = {}, []
        for index, item in enumerate(opnfv.split(inputs.read_json())):
            try:
                good[index] = opnfv.parse(item)
            except errors.BadRequestError as error:
                problem = errors.Problem.of(error)
                bad.append(BadItem(index=index, **dict(problem)))
        if bad and not good:
            raise errors.BadRequestError(_summary(bad))
        stored = self._intake.store(caller, list(good.values()), arrival)
        receipts = [
            StoredReport(
                index=index,
                id=id,
                host=verdict.host,
                outcome=verdict.outcome,
                detail=verdict.detail,
            )
            for index, (id, verdict) in zip(good, stored, strict=True)
        ]
        if {r.outcome for r in receipts} == {Outcome.FORBIDDEN_HOST}:
            raise errors.ForbiddenError(receipts[0].detail)
        return Receipt(reports=receipts, errors=bad)

    def admit(self, rule: RuleDefault) -> str:
        """Name the caller of a route that is about no compute host."""
        caller = self._authenticate()
        if isinstance(caller, Caller):
            caller.require(rule)
        elif caller.hosts:
            raise errors.ForbiddenError('this token is limited to some hosts')
        return caller.name

    def _identify(self) -> Sender:
        caller = self._authenticate()
        if isinstance(caller, Sender):
            return caller
        caller.require(policy.REPORT)
        vouches = caller.may(policy.VOUCH)
        return Sender(caller.name, Fences.STATED if vouches else Fences.NEVER)

    def _authenticate(self) -> Sender | Caller:
        in_header = flask.request.headers.get('X-Auth-Token', '').strip()
        token = in_header or _authorization_token()
        if token.startswith(tokens.PREFIX):
            if sender := self._keyring.find(token.strip()):
                return sender
        elif in_header and self._keystone:
            return self._keystone.identify()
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


def _summary(bad: list[BadItem]) -> str:
    if len(bad) == 1:
        return bad[0].detail
    return '; '.join(f'item {item.index}: {item.detail}' for item in bad[:5])
