"""Setting `data_plane_status` in Neutron, and undoing it."""

import collections
import functools
import threading
from dataclasses import replace
from http import HTTPStatus
from typing import NamedTuple

from doctor.core import clock, liveness
from doctor.core.database import Transaction
from doctor.core.loop import OutageError
from doctor.core.runtime import Runtime
from doctor.drivers.errors import CloudError, RefusedError
from doctor.drivers.neutron import Neutron
from doctor.inspector.actions.gate import DRY_RUN, Gate, HeldError
from doctor.inspector.links import mark_plan, queries, store
from doctor.inspector.links.covering import Cover
from doctor.inspector.links.cuts import Level
from doctor.inspector.links.mark_plan import Mark, State
from doctor.inventory.port_map import PortMap
from doctor.inventory.ports import DataPlaneStatus, Port

_BATCH = 100
_CHANGED_MEANWHILE = (HTTPStatus.PRECONDITION_FAILED, HTTPStatus.NOT_FOUND)


class _Job(NamedTuple):
    port_id: str
    mark: Mark | None
    covers: list[Cover]  # of the faults that have it down

    @property
    def fault_id(self) -> str:
        first = self.covers[0].fault_id if self.covers else None
        return first or (self.mark and self.mark.fault_id) or ''


class Marker:
    def __init__(
        self,
        runtime: Runtime,
        neutron: Neutron,
        ports: PortMap,
    ) -> None:
        conf = runtime.conf
        self._db = runtime.db
        self._leases = runtime.leases
        self._gate = Gate(runtime)
        self._neutron = neutron
        self._ports = ports
        self._call_lifetime = neutron.call_lifetime
        self._enabled: bool = conf.links.mark_ports
        self._turns: dict[str, int] = {}  # of the ports that are still due
        self._stopping = threading.Event()
        self._pool = liveness.Pool(conf.links.max_parallel_ports, 'port')
        interval = conf.inspector.poll_interval
        self._loop = runtime.lookout.loop(
            'marking ports',
            self._round,
            interval,
            queries.OPEN_COVERS,
            queries.OWN_MARKS,
        )

    def start(self) -> None:
        self._loop.start()

    def stop(self) -> None:
        """Calls under way are finished, so that their outcome is known."""
        self._stopping.set()
        self._loop.stop()
        self._pool.shutdown()

    def wake(self) -> None:
        self._loop.wake()

    def _round(self) -> float | None:
        due = self._due()
        if not (due and self._leases.acquire(store.LEASE)):
            return None
        # Ports that Neutron keeps refusing must not hold the others up.
        turns = {job.port_id: self._turns.get(job.port_id, 0) for job in due}
        due.sort(key=lambda job: (turns[job.port_id], not job.covers))
        jobs, rest = due[:_BATCH], due[_BATCH:]
        self._turns = turns | {j.port_id: turns[j.port_id] + 1 for j in jobs}
        results: list[Mark | OutageError | None]
        try:
            obstacle = self._obstacle()
            found = self._neutron.ports_by_id(job.port_id for job in jobs)
        except CloudError as error:
            results, rest = [error] * len(jobs), []
        else:
            self._ports.correct(found.values(), fresh=True)
            step = functools.partial(self._step, obstacle=obstacle)
            ports = [found.get(job.port_id) for job in jobs]
            results = list(self._pool.map(step, jobs, ports))
        if any(results):
            self._db.write(lambda tx: _note(tx, jobs, results))
        return 0 if rest and not turns[rest[0].port_id] else None

    def _due(self) -> list[_Job]:
        with self._db.read() as connection:
            down = queries.ports_down(connection)
            marks = queries.own_marks(connection)
            marks |= queries.marks(connection, down.keys() - marks.keys())
        return [
            _Job(id, marks.get(id), down[id])
            for id in sorted(down.keys() | marks.keys())
            if mark_plan.is_due(marks.get(id), down[id], self._ports.get(id))
        ]

    def _obstacle(self) -> str:
        if self._gate.dry_run:
            return DRY_RUN
        if not self._enabled:
            return '`[links] mark_ports` is off'
        if not self._neutron.has_data_plane_status():
            return 'Neutron lacks the extension data-plane-status'
        return ''

    def _step(
        self, job: _Job, port: Port | None, obstacle: str
    ) -> Mark | OutageError | None:
        """The new mark, if this has settled it."""
        covered, now = bool(job.covers), clock.now()
        decision = mark_plan.decide(
            job.mark, covered, port, obstacle, now, self._call_lifetime
        )
        if decision is None or self._stopping.is_set():
            return None
        if decision.write == 'DOWN' and self._has_left(job):
            return None  # its owner is about to hear so
        revision = port.revision if port else 0
        mark = Mark(job.port_id, *decision[:2], now, revision, job.fault_id)
        writes = bool(decision.write)
        try:
            if not self._db.write(
                lambda t: self._intend(t, job, mark, writes)
            ):
                return None
            return (
                self._write(job, mark, decision.write)
                if decision.write
                else mark
            )
        except (CloudError, HeldError) as error:
            return error

    def _has_left(self, job: _Job) -> bool:
        placed = self._ports.place(job.port_id)
        hosts = {cover.host for cover in job.covers}
        return not hosts & {'', placed.host if placed else ''}

    def _intend(
        self, tx: Transaction, job: _Job, mark: Mark, writes: bool
    ) -> bool:
        self._leases.check(tx, store.LEASE)
        if writes:
            self._gate.require_open(tx)
        covers = queries.open_covers(tx.connection, [job.port_id])[job.port_id]
        covered = any(cover.level is Level.DOWN for cover in covers)
        unchanged = covered == bool(job.covers)
        return unchanged and store.swap_mark(tx, job.mark, mark)

    def _write(
        self, job: _Job, intent: Mark, status: DataPlaneStatus
    ) -> Mark | None:
        write = self._neutron.set_data_plane_status
        try:
            port = write(job.port_id, status, intent.revision)
        except RefusedError as error:
            self._db.write(lambda tx: store.swap_mark(tx, intent, job.mark))
            if error.status not in _CHANGED_MEANWHILE:
                raise
            self._loop.wake(0.1)
            return None
        self._ports.correct([port])
        decision = mark_plan.MARKED if status == 'DOWN' else mark_plan.RESTORED
        done = replace(
            intent,
            state=decision.state,
            reason=decision.reason,
            changed_at=clock.now(),
            revision=port.revision,
        )
        if self._db.write(lambda tx: store.swap_mark(tx, intent, done)):
            return done
        # An operator's word came in between. If it changed nothing in Neutron
        # it raised no revision, and so this write has undone it.
        with self._db.read() as connection:
            settings = queries.settings(connection, job.port_id)
        if settings and settings[0].at >= intent.changed_at:
            down = settings[0].data_plane == 'down'
            write(job.port_id, 'DOWN' if down else 'ACTIVE', port.revision)
        return None


def _note(
    tx: Transaction, jobs: list[_Job], results: list[Mark | OutageError | None]
) -> None:
    done: collections.Counter[tuple[str, State, str]] = collections.Counter()
    problems = {}
    for job, result in zip(jobs, results, strict=True):
        if isinstance(result, OutageError):
            problems[job.fault_id] = f'the ports cannot be set: {result}'
        elif result:
            done[job.fault_id, result.state, result.reason] += 1
    for (id, state, reason), count in done.items():
        store.note(tx, id, f'ports_{state}', f'{count} port(s): {reason}')
    for id, problem in problems.items():
        store.note_trouble(tx, id, problem)
