"""One step of one evacuation: look at Nova, decide, act."""

from datetime import timedelta
from http import HTTPStatus

from doctor.core import clock
from doctor.core.runtime import Runtime
from doctor.drivers.bmc import Power
from doctor.drivers.errors import CloudError, RefusedError
from doctor.drivers.nova import Nova
from doctor.drivers.nova.moves import Moves
from doctor.inspector import queries
from doctor.inspector.bmcs.registry import Bmcs
from doctor.inspector.evacuation import plan
from doctor.inspector.evacuation.journal import Journal
from doctor.inspector.evacuation.plan import Call, Decision, Situation
from doctor.inspector.evacuation.record import Evacuation, Stage
from doctor.inspector.evacuation.rules import Rules
from doctor.inspector.faults import proof
from doctor.inspector.faults.fault import Fault, State
from doctor.inspector.fencing.work import look
from doctor.inspector.recovery import service_record
from doctor.inspector.recovery.server_plan import Affected
from doctor.inventory.server_map import ServerMap

# Other refusals are about Doctor's account or rate, and may be mended.
_ABOUT_THE_SERVER = (
    HTTPStatus.BAD_REQUEST,
    HTTPStatus.NOT_FOUND,
    HTTPStatus.CONFLICT,
)


class DoubtError(Exception):
    """The last look at the proof speaks against it."""


class EvacuationWork:
    """Each step tells whether it has changed the stage."""

    def __init__(
        self,
        runtime: Runtime,
        nova: Nova,
        moves: Moves,
        bmcs: Bmcs,
        servers: ServerMap,
    ) -> None:
        conf = runtime.conf
        self._runtime = runtime
        self._journal = Journal(runtime)
        self._nova = nova
        self._moves = moves
        self._bmcs = bmcs
        self._servers = servers
        self._rules = Rules.of(conf)
        self._timeout = timedelta(seconds=conf.evacuation.timeout)
        self._heartbeat = timedelta(seconds=conf.nova.report_interval)

    def start(self, fault: Fault, own: Evacuation) -> bool:
        if doubt := self._last_look(fault):
            self._record(fault, own, Decision(Stage.QUEUED, 'waits'), doubt)
            raise DoubtError
        return self.review(fault, own, may_start=True)

    def review(
        self, fault: Fault, own: Evacuation, may_start: bool = False
    ) -> bool:
        affected = self._affected(own)
        migrations = self._moves.migrations(own.server_id)
        if guest := self._moves.guest(own.server_id):
            self._servers.update(guest.server)
        else:
            self._servers.delete(own.server_id)
        decision = plan.start(
            own,
            affected.step,
            guest,
            migrations,
            self._rules,
            self._situation(fault),
        )
        if decision.call is None:
            return self._record(fault, own, decision, affected=affected)
        if may_start and guest:
            state = guest.server.state
            asked = self._journal.record(
                fault,
                own,
                affected,
                decision,
                was=own.was if state == 'error' else state,
                earlier_migrations=[each.id for each in migrations],
            )
            self._evacuate(fault, asked, affected)
        return may_start

    def drop(self, fault: Fault, own: Evacuation) -> bool:
        affected = self._affected(own)
        decision = plan.too_late(own, affected.step)
        return self._record(fault, own, decision, affected=affected)

    def follow(self, fault: Fault, own: Evacuation) -> bool:
        try:
            migrations = self._moves.migrations(own.server_id)
            server = self._nova.get_server(own.server_id)
        except CloudError as error:
            late = plan.overdue(own, self._situation(fault))
            if late and own.stage is Stage.ACCEPTED:
                return self._record(fault, own, late, str(error))
            raise
        affected = self._affected(own)
        decision = plan.follow(
            own, affected.step, migrations, server, self._situation(fault)
        )
        if decision is None:
            return False
        detail, host = None, server.host if server else None
        if server:
            self._servers.update(server)
        if decision.stage is Stage.FAILED:
            detail = self._moves.why_failed(own.server_id)
        elif decision.stage is Stage.DONE:
            detail = host
        destination = None if host == fault.host else host
        own = self._journal.record(
            fault, own, affected, decision, detail, destination=destination
        )
        if decision.call is Call.STOP:
            self._stop(fault, own)
        return True

    def _last_look(self, fault: Fault) -> str | None:
        """Those who watch the host draw the consequences of what it finds."""
        with self._runtime.db.read() as connection:
            bmc = self._bmcs.of(connection, fault.host)
        if bmc and not fault.fence.silent:
            seen = look(self._runtime, bmc, fault.host)
            has_changed = fault.fence.read_off and not seen.silence
            power = Power.UNKNOWN if seen.mismatch else seen.power
            if power is Power.ON:
                return 'the BMC reads on'
            if power is Power.UNKNOWN and has_changed:
                return (
                    'the BMC no longer shows this machine off; `doctor fault '
                    'confirm` vouches that it still is'
                )
        service, now = self._nova.get_service(fault.host), clock.now()
        if not (service and service.forced_down):
            return 'the host is not forced down'
        fault = service_record.observed(fault, service, now)
        if fault.state is not State.FENCED:
            return 'the host has shown life'
        return proof.doubt(fault, self._heartbeat, now)

    def _evacuate(
        self, fault: Fault, own: Evacuation, affected: Affected
    ) -> None:
        """If no clear answer comes, the intent stays for a later look."""
        try:
            self._moves.evacuate(own.server_id)
        except RefusedError as error:
            if error.status in _ABOUT_THE_SERVER:
                refused = plan.left(affected.step, 'Nova refuses to')
                self._record(fault, own, refused, str(error))
                return
            self._record(
                fault, own, Decision(Stage.QUEUED, 'waits'), str(error)
            )
            raise
        self._record(fault, own, plan.ACCEPTED)

    def _stop(self, fault: Fault, own: Evacuation) -> None:
        try:
            self._nova.stop(own.server_id)
        except RefusedError as error:
            if error.status not in _ABOUT_THE_SERVER:
                raise
        else:
            self._record(fault, own, plan.done(own), own.destination)

    def _record(
        self,
        fault: Fault,
        own: Evacuation,
        decision: Decision,
        detail: str | None = None,
        affected: Affected | None = None,
    ) -> bool:
        reason = f'{decision.reason}: {detail}' if detail else decision.reason
        if decision.step or (decision.stage, reason) != (
            own.stage,
            own.reason,
        ):
            affected = affected or self._affected(own)
            self._journal.record(fault, own, affected, decision, detail)
        return decision.stage is not own.stage

    def _affected(self, own: Evacuation) -> Affected:
        with self._runtime.db.read() as connection:
            found = queries.affected(connection, own.fault_id, own.server_id)
        return found[own.server_id]

    def _situation(self, fault: Fault) -> Situation:
        lifetime = self._moves.call_lifetime
        return Situation(fault.host, clock.now(), self._timeout, lifetime)
