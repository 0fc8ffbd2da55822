"""The routes that monitors call."""

import logging
from collections.abc import Callable
from typing import Any

import pydantic
from oslo_config import cfg
from oslo_policy.policy import RuleDefault

from doctor.core import clock
from doctor.core.http import errors, inputs
from doctor.core.http.auth import Keystone
from doctor.core.http.routes import Route
from doctor.monitor import tokens
from doctor.monitor.callers import Callers
from doctor.monitor.formats import (
    Format,
    alertmanager,
    batch,
    collectd,
    masakari,
    masakari_api,
    opnfv,
    plugins,
    redfish,
    redfish_messages,
)
from doctor.monitor.formats.addresses import AddressBook
from doctor.monitor.intake import Intake
from doctor.monitor.reports import Sender
from doctor.monitor.verdicts import Outcome

LOG = logging.getLogger(__name__)

_OPNFV_PATHS = [
    ('POST', '/v1/events'),
    ('POST', '/v1/event'),
    ('POST', '/events'),
    ('PUT', '/v1/events'),
    ('PUT', '/events'),
]
_JSON = dict[str, Any] | list[dict[str, Any]]


class StoredReport(pydantic.BaseModel):
    index: int
    id: str
    host: str | None
    outcome: Outcome
    detail: str


class Receipt(pydantic.BaseModel):
    reports: list[StoredReport]
    errors: list[batch.BadItem]


class MonitorDoor:
    def __init__(
        self,
        conf: cfg.ConfigOpts,
        keyring: tokens.Keyring,
        intake: Intake,
        keystone: Keystone | None,
    ) -> None:
        self._callers = Callers(keyring, keystone)
        self._intake = intake
        self._addresses = AddressBook(conf.monitor.host_address)
        self._masakari = Format(masakari.Parser(conf.masakari), masakari.split)
        self._redfish = redfish_messages.meanings(conf.redfish)
        self._by_name = {
            'alertmanager': Format(
                alertmanager.Parser(conf.alertmanager), alertmanager.split
            ),
            'collectd': Format(collectd.Parser(conf.collectd)),
        }
        taken = [*self._by_name, 'drills', 'event', 'events', 'redfish']
        self._by_name |= plugins.load(taken)

    def routes(self) -> list[Route]:
        sender, bmc = self._callers.sender, self._callers.bmc
        events = self._view(Format(opnfv.parse, opnfv.split))
        body = opnfv.Event | list[opnfv.Event]
        ha = masakari_api.ROOT

        def post(path: str, *rest: Any) -> Route:
            return Route('POST', path, *rest, documented_body=_JSON)

        return [
            *(
                Route(*path, events, sender, documented_body=body)
                for path in _OPNFV_PATHS
            ),
            *(
                post(f'/v1/{name}', self._view(format), sender)
                for name, format in self._by_name.items()
            ),
            post('/v1/redfish', self.redfish, bmc),
            post('/v1/redfish/<host>', self.redfish, bmc),
            Route('GET', ha, masakari_api.versions),
            Route('GET', f'{ha}/v1', masakari_api.version),
            *(
                post(f'{ha}/{version}/notifications', self.notify, sender, 202)
                for version in ('v1', 'v1/<project_id>')
            ),
        ]

    def admit(self, rule: RuleDefault) -> str:
        """Name the caller of a route that is about no compute host."""
        return self._callers.admit(rule)

    def redfish(self, caller: Sender, host: str = '') -> Receipt:
        """Store a BMC's events. The token may be in the query, as `token`."""
        only_host = caller.hosts[0] if len(caller.hosts) == 1 else ''
        bmc = redfish.Subscription(self._redfish, host.strip(), only_host)
        return self._receive(caller, Format(bmc.parse, bmc.split))

    def notify(
        self, caller: Sender, project_id: str = ''
    ) -> masakari_api.Accepted:
        """Store a notification from masakari-monitors."""
        (stored,) = self._receive(caller, self._masakari).reports
        return masakari_api.Accepted(
            notification=masakari_api.Notification(
                notification_uuid=stored.id,
                host=stored.host,
                outcome=stored.outcome,
                detail=stored.detail,
            )
        )

    def _view(self, format: Format) -> Callable[[Sender], Receipt]:
        def view(caller: Sender) -> Receipt:
            """Store fault reports. A bad item does not lose the others."""
            return self._receive(caller, format)

        return view

    def _receive(self, sender: Sender, format: Format) -> Receipt:
        arrival = clock.now()
        good, bad = _read(sender, format)
        reports = [self._addresses.named(report) for report in good.values()]
        stored = self._intake.store(sender, reports, arrival)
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


def _read(sender: Sender, format: Format) -> batch.Batch:
    """Refusals are logged, since most senders never look at the answer."""
    try:
        read = batch.read(format, inputs.read_json())
        if read.bad and not read.reports:
            raise errors.BadRequestError(read.complaint())
    except errors.ApiError as error:
        LOG.warning('Refused a request from %s: %s', sender.name, error)
        raise
    if read.bad:
        problem = read.complaint()
        LOG.warning('Refused some items from %s: %s', sender.name, problem)
    return read
