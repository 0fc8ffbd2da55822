"""From a permanent profile to one that is applied only while it is needed."""

import enum
import functools
from dataclasses import dataclass, replace

from doctor.drivers.errors import CloudError
from doctor.drivers.ironic import Node
from doctor.drivers.oneview import allocation
from doctor.drivers.oneview.claim import DYNAMIC, RECORD, Claim, template_of
from doctor.drivers.oneview.errors import OneViewError
from doctor.drivers.oneview.model import Profile, same
from doctor.drivers.oneview.ownership import Owner
from doctor.provisioning.oneview.fleet import Fleet, Sighting, Stray

# It keeps tenants off a node while its profile goes.
REASON = 'Doctor: removing the permanent server profile'

_HOSTING = ('active', 'rescue')
_AT_REST = (*_HOSTING, 'available', 'manageable', 'enroll', 'error')


class Action(enum.StrEnum):
    NONE = 'none'
    FLAG = 'set flag'
    RECORD = 'record profile'
    REMOVE = 'remove profile'
    SKIP = 'skip'
    FAIL = 'failed'


@dataclass(frozen=True)
class Plan:
    action: Action
    reason: str


def plan(seen: Sighting, profile: Profile | None) -> Plan:
    """`profile` is the one on the server. No I/O."""
    node, holding = seen.node, seen.holding
    state, is_ours = node.provision_state, holding.owner is Owner.IRONIC
    is_unused = _is_unused(node)
    is_begun = node.is_held_for(REASON)
    if seen.claim.dynamic and not (is_begun or (is_unused and is_ours)):
        return Plan(Action.NONE, 'it already allocates dynamically')
    if node.reservation or not (state in _AT_REST or 'failed' in state):
        return Plan(Action.SKIP, f'Ironic is busy with it ({state})')
    doubt = _doubt(seen, profile) if profile else None
    if is_begun and is_unused and not doubt:
        return Plan(Action.REMOVE, 'an earlier run has begun this')
    if holding.owner is Owner.FREE:
        return Plan(Action.FLAG, 'its server has no profile')
    if not is_ours or profile is None:
        return Plan(Action.SKIP, str(holding))
    if state in _HOSTING or node.instance_uuid:
        return Plan(Action.RECORD, 'it hosts an instance')
    if doubt:
        return Plan(
            Action.SKIP, f'profile {profile.name} may be in use: {doubt}'
        )
    if not is_unused:
        return Plan(Action.RECORD, 'its next cleaning will free the server')
    if node.maintenance:
        return Plan(Action.SKIP, "it is in a maintenance that is not Doctor's")
    return Plan(Action.REMOVE, f'it is available, with profile {profile.name}')


def _is_unused(node: Node) -> bool:
    return node.provision_state == 'available' and not node.instance_uuid


def _doubt(seen: Sighting, profile: Profile) -> str | None:
    """Nothing says whose a permanent profile is, so look for signs."""
    if not seen.claim.takes_any_profile:
        return None
    if seen.holding.server.power != 'Off':
        return 'the server is on'
    template = template_of(seen.node.properties)
    if profile.template_uri and not same(profile.template_uri, template):
        return "it was not made from the node's template"
    return None


class Migration:
    def __init__(self, fleet: Fleet, dry_run: bool) -> None:
        self._ironic, self._oneview = fleet.ironic, fleet.oneview
        self._dry_run = dry_run
        self._template = functools.cache(self._oneview.template)

    def move(self, seen: Sighting | Stray) -> Plan:
        """Safe to repeat, also after it was cut short."""
        if isinstance(seen, Stray):
            return Plan(Action.SKIP, seen.problem)
        try:
            if plan(seen, None).action is Action.NONE:
                return plan(seen, None)
            # The nodes before this one may have taken hours.
            seen = self._look(seen.node)
            chosen = self._plan(seen)
            if not self._dry_run:
                self._carry_out(chosen.action, seen)
        except (CloudError, OneViewError) as error:
            return Plan(Action.FAIL, str(error))
        return chosen

    def _look(self, node: Node) -> Sighting:
        node = self._reread(node)
        claim = Claim.of(node.uuid, node.driver_info)
        return Sighting(node, claim, allocation.look(self._oneview, claim))

    def _reread(self, node: Node) -> Node:
        if fresh := self._ironic.get_node(node.uuid):
            return fresh
        raise CloudError('the node has been deleted')

    def _plan(self, seen: Sighting) -> Plan:
        uri = seen.holding.profile_uri
        chosen = plan(seen, self._oneview.profile(uri) if uri else None)
        if chosen.action not in (Action.NONE, Action.SKIP):
            # Without its template the node could never be deployed again.
            template = self._template(template_of(seen.node.properties))
            template.require_fit(seen.holding.server)
        return chosen

    def _carry_out(self, action: Action, seen: Sighting) -> None:
        if action is Action.REMOVE:
            self._remove(seen)
        elif action in (Action.FLAG, Action.RECORD):
            self._flag(seen)
            if self._reread(seen.node).is_held_for(REASON):
                self._ironic.lift_maintenance(seen.node.uuid)

    def _flag(self, seen: Sighting) -> Claim:
        """In one call, so that the profile never looks like another's."""
        is_ours = seen.holding.owner is Owner.IRONIC
        record = seen.holding.profile_uri if is_ours else None
        values = {DYNAMIC: True} | ({RECORD: record} if record else {})
        self._ironic.change_driver_info(seen.node.uuid, values)
        return replace(seen.claim, dynamic=True, record=record)

    def _remove(self, seen: Sighting) -> None:
        node = self._reread(seen.node)
        if not node.maintenance:
            self._ironic.set_maintenance(node.uuid, REASON)
        claim = self._flag(seen)
        node = self._reread(node)
        if is_done := _is_unused(node) and node.is_held_for(REASON):
            allocation.release(self._oneview, claim)
            node = self._reread(node)
            if RECORD in node.driver_info:
                self._ironic.change_driver_info(node.uuid, {RECORD: None})
        if node.is_held_for(REASON):
            self._ironic.lift_maintenance(node.uuid)
        if not is_done:
            raise CloudError('it came into use, and keeps its profile for now')
