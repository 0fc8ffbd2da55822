"""Gives the evacuations of all hosts their turns, each by itself."""

import threading
import time
from collections.abc import Callable, Collection, Mapping
from datetime import timedelta

import sqlalchemy as sa

from doctor.core import clock, liveness
from doctor.core.leases import LeaseLostError
from doctor.core.loop import log_failure
from doctor.core.runtime import Runtime
from doctor.inspector import queries
from doctor.inspector.actions.gate import Gate, HeldError
from doctor.inspector.evacuation import plan, store
from doctor.inspector.evacuation.journal import LEASE
from doctor.inspector.evacuation.record import Evacuation, Stage
from doctor.inspector.evacuation.work import DoubtError, EvacuationWork
from doctor.inspector.faults import store as fault_store
from doctor.inspector.faults.fault import Fault, State
from doctor.inspector.recovery.server_plan import TASKS_TO_RESPECT
from doctor.inventory.server_map import ServerMap

_SPARE_THREADS = 4
_OVERDUE_FACTOR = 10
_MAX_BACKOFF = 60
_IDLE_SECONDS = 2

Job = Callable[[Fault, Evacuation], bool]


class Evacuator:
    def __init__(
        self,
        runtime: Runtime,
        work: EvacuationWork,
        servers: ServerMap,
        wake: Callable[[str], None],
    ) -> None:
        self._db = runtime.db
        self._leases = runtime.leases
        self._gate = Gate(runtime)
        self._work = work
        self._servers = servers
        self._wake_host = wake
        self._limit: int = runtime.conf.evacuation.max_parallel
        self._timeout = timedelta(seconds=runtime.conf.evacuation.timeout)
        self._interval: float = min(runtime.conf.inspector.poll_interval, 1)
        self._leading = False
        self._lock = threading.Lock()
        self._busy: dict[str, Job] = {}  # by server
        self._resting: dict[str, float] = {}  # servers and faults, until when
        threads = self._limit + _SPARE_THREADS
        self._pool = liveness.Pool(threads, 'evacuation')
        self._loop = runtime.lookout.loop(
            'evacuating', self._dispatch, self._interval, store.ALL_UNSETTLED
        )

    def start(self) -> None:
        self._loop.start()

    def stop(self) -> None:
        """Calls under way are finished, so that their outcome is known."""
        self._loop.stop()
        self._pool.shutdown(cancel_futures=True)

    def wake(self, delay: float = 0) -> None:
        self._loop.wake(delay)

    def _dispatch(self) -> float | None:
        # Taken first: what is not busy now has stored all that it has done.
        with self._lock:
            now, busy = time.monotonic(), dict(self._busy)
            self._resting = {k: t for k, t in self._resting.items() if t > now}
            unready = busy.keys() | self._resting.keys()
        with self._db.read() as connection:
            unsettled = store.unsettled(connection)
            faults = {
                id: fault
                for id in {each.fault_id for each in unsettled}
                if (fault := queries.fault(connection, id))
            }
            going = {
                f.id for f in faults.values() if self._goes(connection, f)
            }
        if not self._lead(bool(unsettled or busy)):
            return None if unsettled else _IDLE_SECONDS
        under_way = [
            each
            for each in unsettled
            if plan.takes_a_place(each, self._timeout, clock.now())
            or busy.get(each.server_id) == self._work.start
        ]
        ready = [e for e in unsettled if e.server_id not in unready]
        queued = self._tend(ready, faults, going - unready)
        for each in plan.choose(queued, under_way, self._limit):
            self._submit(self._work.start, faults[each.fault_id], each)
        return None

    def _goes(self, connection: sa.Connection, fault: Fault) -> bool:
        return (
            fault.state is State.FENCED
            and fault.surveyed
            and not self._gate.dry_run
            and not self._gate.why_held(connection, fault)
        )

    def _lead(self, wanted: bool) -> bool:
        """Between faults the lease is free, for whoever has the next one."""
        if self._leading and not wanted:
            self._leases.release(LEASE)
        self._leading = wanted and self._leases.acquire(LEASE)
        return self._leading

    def _tend(
        self,
        ready: Collection[Evacuation],
        faults: Mapping[str, Fault],
        going: Collection[str],
    ) -> list[Evacuation]:
        """See to those that need no turn, and return those that do."""
        queued = []
        for each in ready:
            fault = faults[each.fault_id]
            if each.stage is not Stage.QUEUED:
                self._submit(self._work.follow, fault, each)
            elif fault.state in (State.RESTORING, State.CLEARED):
                self._submit(self._work.drop, fault, each)
            elif self._seems_taken_care_of(fault, each):
                self._submit(self._work.review, fault, each)
            elif fault.id in going:
                queued.append(each)
        return queued

    def _seems_taken_care_of(self, fault: Fault, own: Evacuation) -> bool:
        """By its owner, who then need not wait for its turn to be heeded."""
        server = self._servers.get(own.server_id)
        if server is None:
            return self._servers.was_deleted(own.server_id)
        has_task = (server.task or '').startswith(TASKS_TO_RESPECT)
        return has_task or server.host != fault.host

    def _submit(self, job: Job, fault: Fault, own: Evacuation) -> None:
        with self._lock:
            self._busy[own.server_id] = job
        self._pool.submit(self._run, job, fault, own)

    def _run(self, job: Job, fault: Fault, own: Evacuation) -> None:
        rests, changed = own.server_id, False
        factor = _OVERDUE_FACTOR if own.stage is Stage.OVERDUE else 1
        try:
            changed = job(fault, own)
        except DoubtError:
            rests = fault.id
            self._wake_host(fault.host)
        except (fault_store.FaultMovedOnError, HeldError, LeaseLostError):
            pass  # the next round sees how things stand
        except Exception as error:
            what = f'Fault {fault.id}: the evacuation of {own.server_id}'
            log_failure(what, error)
            if job == self._work.start:
                factor = min(2**own.tries, _MAX_BACKOFF)
        with self._lock:
            del self._busy[own.server_id]
            if not changed:
                until = time.monotonic() + self._interval * factor
                self._resting[rests] = until
        if changed:
            self._wake_host(fault.host)
        # One that could not start leaves its place to the next.
        is_news = changed or job == self._work.start
        self._loop.wake(0 if is_news else self._interval)
