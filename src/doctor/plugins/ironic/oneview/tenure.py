"""A node's hold on its server, in Ironic's terms."""

import contextlib
import functools
import logging
import weakref
from collections.abc import Iterator
from http import HTTPStatus
from typing import Any

from ironic.common import exception, states
from ironic.conductor import utils
from oslo_config import cfg

from doctor.drivers.oneview import allocation, errors, options
from doctor.drivers.oneview import claim as keys
from doctor.drivers.oneview.appliance import Appliance
from doctor.drivers.oneview.claim import Claim
from doctor.drivers.oneview.ownership import Holding, Owner

LOG = logging.getLogger(__name__)

cfg.CONF.register_opts(options.OPTIONS, options.SECTION)

PROPERTIES = {
    keys.SERVER: "The server's URI in OneView. Required.",
    keys.DYNAMIC: 'True to have a profile only for deploying and cleaning. '
    'Otherwise the server needs a permanent one. Optional.',
    keys.RECORD: "The profile that is Ironic's. Set by Ironic.",
    keys.UNCLEAN: 'Somebody else has had the server, so it is not deployed '
    'before its next cleaning. Set by Ironic or Doctor.',
}

# From these a deploy begins with no cleaning in between.
_DEPLOYABLE = (states.AVAILABLE, states.DEPLOYFAIL, states.ERROR)

# The tasks in which a cleaning has been torn down.
past_cleaning: weakref.WeakSet[Any] = weakref.WeakSet()


class OneViewError(exception.InvalidParameterValue):
    """Ironic reports no other kind from `validate` as a plain reason."""

    _msg_fmt = 'Node %(node)s: %(problem)s'


class TakenError(OneViewError):
    """Somebody else holds the server."""


class OutageError(OneViewError):
    code = HTTPStatus.SERVICE_UNAVAILABLE


@functools.cache
def appliance() -> Appliance:
    """One login serves all of a conductor's nodes."""
    try:
        return Appliance(options.Settings.from_config(cfg.CONF))
    except errors.SettingError as error:
        raise exception.DriverLoadError(
            driver='doctor-oneview', reason=str(error)
        ) from None


class Tenure:
    def __init__(self, task: Any) -> None:
        self._task = task
        self._node = task.node
        with self._translating():
            self.claim = Claim.of(self._node.uuid, self._node.driver_info)

    def look(self) -> Holding:
        with self._translating():
            return allocation.look(appliance(), self.claim)

    def may_touch(self) -> bool:
        return self.claim.takes_any_profile or self.look().is_usable

    def refuse_if_taken(self) -> None:
        """When OneView does not say, the answer is no."""
        if not self.claim.takes_any_profile:
            with self._translating():
                _require_usable(self.look())

    def validate(self) -> None:
        with self._translating():
            holding = self.look()
            if self._node.target_provision_state != states.MANAGEABLE:
                _require_usable(holding)
            if self.claim.dynamic:
                self._validate_dynamic(holding)
            elif holding.owner is Owner.FREE:
                raise errors.SettingError(
                    f'server {holding.server.name} needs a permanent profile, '
                    f'or else driver_info/{keys.DYNAMIC}'
                )

    def acquire(self) -> None:
        if not self.claim.dynamic:
            self.refuse_if_taken()
            return
        with self._translating():
            template = keys.template_of(self._node.properties)
            self._record(allocation.acquire(appliance(), self.claim, template))

    def release(self) -> None:
        if not self.claim.dynamic:
            return
        if self.look().owner is Owner.IRONIC:
            # Through Ironic, so that it knows, and forgets any agent.
            utils.node_power_action(self._task, states.POWER_OFF)
        with self._translating():
            allocation.release(appliance(), self.claim)
        self._record(None)

    def admit_to_cleaning(self) -> None:
        self._mark_race(lost=False)  # the mark speaks of the latest cleaning
        self.refuse_if_taken()

    def forget_other_owners(self) -> None:
        self._set_info(keys.UNCLEAN, None)

    def _validate_dynamic(self, holding: Holding) -> None:
        state = self._node.provision_state
        why = None
        if self._node.driver_info.get(keys.UNCLEAN):
            why = 'has had it'
        elif state != states.AVAILABLE and holding.owner is Owner.FREE:
            why = 'may have had it'  # the checks do not watch these states
        if why and state in _DEPLOYABLE:
            raise errors.OneViewError(
                f'server {holding.server.name} must be cleaned first, since '
                f'a OneView user {why}'
            )
        if self._node.disable_power_off:
            raise errors.SettingError(
                'disable_power_off is set, but a profile can be applied and '
                'removed only while the server is off'
            )
        template = keys.template_of(self._node.properties)
        if holding.owner is not Owner.IRONIC:
            appliance().template(template).require_fit(holding.server)

    def _record(self, uri: str | None) -> None:
        if self._set_info(keys.RECORD, uri):
            LOG.info('Node %s now has profile %s', self._node.uuid, uri)

    def _set_info(self, key: str, value: object) -> bool:
        """None removes the key. Return whether anything has changed."""
        info = dict(self._node.driver_info)
        if info.pop(key, None) == value:
            return False
        self._node.driver_info = info | ({key: value} if value else {})
        self._node.save()
        return True

    def _mark_unclean(self) -> None:
        """By the next deploy, or the next check, the server may be free."""
        state = self._node.provision_state
        is_exposed = state in (*_DEPLOYABLE, states.DEPLOYING)
        if is_exposed and self.claim.dynamic and not self._task.shared:
            self._set_info(keys.UNCLEAN, True)

    def _mark_race(self, lost: bool) -> None:
        """By the next check the server may be free, and `last_error` gone."""
        node = self._node
        if node.provision_state != states.CLEANING or self._task.shared:
            return
        if lost:
            node.set_driver_internal_info(keys.LOST_RACE, True)
        else:
            node.del_driver_internal_info(keys.LOST_RACE)
        node.save()

    @contextlib.contextmanager
    def _translating(self) -> Iterator[None]:
        try:
            yield
        except errors.OneViewError as error:
            kind = OneViewError
            if isinstance(error, errors.TakenError):
                self._mark_race(lost=True)
                self._mark_unclean()
                kind = TakenError
            elif isinstance(error, errors.NoAnswerError):
                kind = OutageError
            raise kind(node=self._node.uuid, problem=str(error)) from None


def _require_usable(holding: Holding) -> None:
    if not holding.is_usable:
        raise errors.TakenError(str(holding))
