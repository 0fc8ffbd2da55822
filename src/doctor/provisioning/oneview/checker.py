"""The periodic pass: survey all nodes, and take the steps that they need."""

import logging

from doctor.core import liveness
from doctor.core.leases import LEASE_SECONDS, LeaseLostError
from doctor.core.loop import Loop, OutageError
from doctor.core.runtime import Runtime
from doctor.drivers.errors import CloudError, RefusedError
from doctor.drivers.ironic import Node
from doctor.drivers.oneview.claim import UNCLEAN
from doctor.drivers.oneview.errors import OneViewError
from doctor.provisioning.oneview import checks
from doctor.provisioning.oneview.checks import Step
from doctor.provisioning.oneview.fleet import Fleet, Sighting, Stray
from doctor.provisioning.oneview.store import LEASE, Store

LOG = logging.getLogger(__name__)

_NEWS = {Step.MANAGE: 'set_aside', Step.PROVIDE: 'provided'}
_STEPS_IN_A_PASS = 2


class Checker:
    def __init__(self, runtime: Runtime) -> None:
        self._fleet = Fleet(runtime.conf)
        self._store = Store(runtime)
        self._leases = runtime.leases
        self._interval: float = runtime.conf.oneview.periodic_check_interval
        self._loop = Loop('checking OneView', self._turn, self._interval)
        self._stopping = False
        self._held_up: dict[str, str] = {}

    def start(self) -> None:
        self._loop.start()

    def stop(self) -> None:
        self._stopping = True
        self._loop.stop()

    def _turn(self) -> float | None:
        try:
            if self._leases.acquire(LEASE):
                self._pass()
                return None
        except LeaseLostError:
            LOG.info('Another replica has taken over the OneView checks')
        return min(self._interval, LEASE_SECONDS)

    def _pass(self) -> None:
        found = self._survey()
        owed = self._store.note_owners(found)
        held_up = {}
        for seen in found:
            if self._stopping:
                return
            id = seen.node.uuid
            if isinstance(seen, Stray):
                held_up[id] = seen.problem
            elif seen.claim.dynamic and (why := self._try(seen, owed.get(id))):
                held_up[id] = why
        for id, why in held_up.items() - self._held_up.items():
            LOG.warning('Node %s is left as it is: %s', id, why)
        self._held_up = held_up

    def _survey(self) -> list[Sighting | Stray]:
        try:
            nodes = self._fleet.nodes()
        except CloudError as error:
            self._store.note_reach('ironic', str(error))
            raise
        self._store.note_reach('ironic', None)
        try:
            with liveness.waiting():
                found = self._fleet.survey(nodes)
        except OneViewError as error:
            self._store.note_reach('oneview', str(error))
            raise OutageError(str(error)) from None
        self._store.note_reach('oneview', None)
        return found

    def _try(self, seen: Sighting, owed_in: str | None) -> str | None:
        """Return what holds the node up. It holds up no other."""
        try:
            return self._tend(seen, owed_in)
        except RefusedError as error:
            return str(error)
        except CloudError as error:
            if self._fleet.ironic.get_node(seen.node.uuid):
                return str(error)  # its conductor is down, but not the API
            return None

    def _tend(self, seen: Sighting, owed_in: str | None) -> str | None:
        stay, owner = checks.stay_of(seen.node), seen.holding.owner
        owed = owed_in == stay
        decision = checks.decide(seen.node, owner, owed)
        for _ in range(_STEPS_IN_A_PASS):
            if not (decision and decision.step):
                break
            # The list is old by now, and an operator may have stepped in.
            node = self._fleet.ironic.get_node(seen.node.uuid)
            if node is None or checks.stay_of(node) != stay:
                return None
            decision = checks.decide(node, owner, owed)
            if not (decision and decision.step):
                break
            self._store.intend(node.uuid, stay)
            owed = True
            self._take(decision.step, node)
            step = decision.step.name.lower().replace('_', ' ')
            LOG.info('Node %s: %s, as %s', node.uuid, step, decision.reason)
            if news := _NEWS.get(decision.step):
                self._store.tell_done(seen, news, decision.reason)
                return None
        return decision.reason if decision and not decision.step else None

    def _take(self, step: Step, node: Node) -> None:
        ironic = self._fleet.ironic
        match step:
            case Step.MARK_UNCLEAN:
                ironic.change_driver_info(node.uuid, {UNCLEAN: True})
            case Step.SET_MAINTENANCE:
                ironic.set_maintenance(node.uuid, checks.REASON)
            case Step.MANAGE:
                ironic.request(node.uuid, 'manage')
            case Step.LIFT_MAINTENANCE:
                ironic.lift_maintenance(node.uuid)
            case Step.PROVIDE:
                ironic.request(node.uuid, 'provide')
