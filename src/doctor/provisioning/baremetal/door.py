"""Ironic's events API, as much of it as Neutron's notifier uses."""

import functools
import logging
import re
from collections.abc import Callable, Sequence
from typing import Any

import flask
import pydantic
from oslo_policy.policy import RuleDefault

from doctor.core.http import errors, inputs
from doctor.core.http.routes import Route
from doctor.core.runtime import Runtime
from doctor.provisioning.baremetal import policy, registry
from doctor.provisioning.baremetal.forms import EventBatch, EventForm
from doctor.provisioning.baremetal.intake import Fate, Heard, Intake, as_json

LOG = logging.getLogger(__name__)

MAX_EVENTS = 1000
MAX_EVENT_BYTES = 4096

_EVENTS_VERSION = (1, 54)
_VERSION = re.compile(r'v?([0-9]{1,9})\.([0-9]{1,9})')
_OWN_HEADER = 'X-OpenStack-Ironic-API-Version'
_COMMON_HEADER = 'OpenStack-API-Version'
_NOT_UNDERSTOOD = {Fate.UNKNOWN_EVENT, Fate.MALFORMED}


class EventReceipt(pydantic.BaseModel):
    index: int
    outcome: Fate
    node_id: str | None
    detail: str


class EventReceipts(pydantic.BaseModel):
    events: list[EventReceipt]


class EventsDoor:
    def __init__(self, runtime: Runtime) -> None:
        self._intake = Intake(runtime.db, registry.load())

    def routes(self, admit: Callable[[RuleDefault], str]) -> list[Route]:
        """`admit` names a caller who has a monitor's token or the rule."""
        return [
            # Neutron reads these without credentials, while it starts.
            Route('GET', '/baremetal', list_versions),
            Route('GET', '/baremetal/v1', show_version),
            Route(
                'POST',
                '/baremetal/v1/events',
                self.take,
                functools.partial(admit, policy.SEND_EVENTS),
                documented_body=EventBatch,
            ),
        ]

    def take(self, caller: str) -> EventReceipts:
        """Take events about nodes. An odd one does not lose the others."""
        _require_version()
        good, heard = {}, {}
        for index, item in enumerate(_split(inputs.read_json())):
            try:
                good[index] = _parse(item)
            except errors.BadRequestError as error:
                heard[index] = Heard(Fate.MALFORMED, str(error))
        heard |= self._intake.take(caller, good)
        receipts = [
            EventReceipt(
                index=index, outcome=h.fate, node_id=h.node_id, detail=h.detail
            )
            for index, h in sorted(heard.items())
        ]
        if odd := [r for r in receipts if r.outcome is not Fate.HANDLED]:
            LOG.info(
                'Ignored %d of %d events from %s: %r',
                len(odd),
                len(receipts),
                caller,
                _summary(odd),
            )
        fates = {receipt.outcome for receipt in receipts} - _NOT_UNDERSTOOD
        if not fates:
            raise errors.BadRequestError(_summary(receipts))
        if fates == {Fate.UNKNOWN_NODE}:
            raise errors.NotFoundError(_summary(receipts))
        return EventReceipts(events=receipts)


def list_versions() -> dict[str, Any]:
    """List the versions of the events API."""
    return {'versions': [_version()], 'default_version': _version()}


def show_version() -> dict[str, Any]:
    """Show the one version of the events API."""
    return {'id': 'v1', 'version': _version()}


def _version() -> dict[str, Any]:
    link = {'rel': 'self', 'href': f'{flask.request.root_url}baremetal/v1/'}
    return {
        'id': 'v1',
        'status': 'CURRENT',
        'min_version': '1.1',
        'version': '1.54',
        'links': [link],
    }


def _require_version() -> None:
    """As in Ironic, to name none is to ask for the oldest."""
    headers = flask.request.headers
    asked = headers.get(_OWN_HEADER, '').strip().lower()
    for entry in headers.get(_COMMON_HEADER, '').lower().split(','):
        service, _, version = entry.strip().partition(' ')
        if service == 'baremetal':
            asked = version.strip()
    if asked == 'latest':
        return
    if not (number := _VERSION.fullmatch(asked or '1.1')):
        raise errors.BadRequestError(f'{asked[:40]!r} is not a microversion')
    if tuple(map(int, number.groups())) < _EVENTS_VERSION:
        raise errors.NotFoundError(
            f'events need microversion 1.54; send "{_OWN_HEADER}: 1.54"'
        )


def _split(body: object) -> list[object]:
    items = body.get('events') if isinstance(body, dict) else None
    if not isinstance(items, list) or not items:
        raise errors.BadRequestError(
            'expected {"events": [...]} with at least one event'
        )
    if len(items) > MAX_EVENTS:
        raise errors.TooLargeError(f'a batch takes up to {MAX_EVENTS} events')
    return items


def _parse(item: object) -> EventForm:
    event = inputs.parse(EventForm, item)
    if len(as_json(event).encode()) > MAX_EVENT_BYTES:
        raise errors.BadRequestError(
            f'the event is larger than {MAX_EVENT_BYTES} bytes'
        )
    return event


def _summary(receipts: Sequence[EventReceipt]) -> str:
    return '; '.join(f'event {r.index}: {r.detail}' for r in receipts[:5])
