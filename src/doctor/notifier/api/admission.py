"""Whether a caller may have an alarm as they have written it."""

from collections.abc import Mapping
from typing import Any

from oslo_config import cfg

from doctor.core.http.auth import Caller
from doctor.core.http.errors import BadRequestError, UnauthorizedError
from doctor.drivers import webhook
from doctor.notifier import policy
from doctor.notifier.api import access
from doctor.notifier.events.event import OPERATORS
from doctor.notifier.sending import actions
from doctor.notifier.sending.destinations import Destinations

Columns = Mapping[str, Any]


class Admission:
    def __init__(self, conf: cfg.ConfigOpts) -> None:
        self._needs_resource: bool = conf.api.require_resource_id
        self._max_actions: int = conf.api.alarm_max_actions
        self._destinations = Destinations(
            conf.notifier.allowed_networks, conf.notifier.denied_networks
        )

    def check(self, caller: Caller, new: Columns, old: Columns) -> None:
        """What `old` already had may stay, whoever put it there."""
        owners = {
            key: new[key]
            for key in ('project_id', 'user_id')
            if new[key] != old.get(key)
        }
        access.require_own(caller, policy.FOR_OTHERS, **owners)
        if new['audience'] == OPERATORS:
            caller.require(policy.HOST_EVENTS)
        had_none = bool(old) and not old['resource_id']
        if self._needs_resource and not (new['resource_id'] or had_none):
            raise BadRequestError('resource_id: this cloud requires it')
        for kind in actions.KINDS:
            had = old.get(kind, ())
            if len(new[kind]) > max(self._max_actions, len(had)):
                limit = f'an alarm may have at most {self._max_actions}'
                raise BadRequestError(f'{kind}: {limit}')
            for url in set(new[kind]).difference(had):
                self._check_action(caller, kind, url)

    def _check_action(self, caller: Caller, kind: str, url: str) -> None:
        if actions.is_log(url):
            if not caller.may(policy.LOG_ACTION):
                raise UnauthorizedError(f'{actions.LOG} is for administrators')
            return
        # Only an early word: the notifier checks each address that it uses.
        address = webhook.literal_address(webhook.parse_url(url))
        if address and not self._destinations.may_reach(address):
            raise BadRequestError(f'{kind}: webhooks may not reach {address}')
