"""Gives every open session its turns."""

import threading
import time
from collections.abc import Callable
from datetime import timedelta

from doctor.core import clock, liveness
from doctor.core.leases import LEASE_SECONDS
from doctor.core.loop import Loop, log_failure
from doctor.core.runtime import Runtime
from doctor.maintenance import queries
from doctor.maintenance.reconciling.steering import Steering
from doctor.maintenance.reconciling.turn import lease_name
from doctor.maintenance.reconciling.uptime import Uptime

Wake = Callable[[str], None]

_PARALLEL_SESSIONS = 8


class Dispatcher:
    def __init__(
        self, runtime: Runtime, steering: Callable[[Wake, Uptime], Steering]
    ) -> None:
        self._db = runtime.db
        self._leases = runtime.leases
        self._interval: float = runtime.conf.maintenance.poll_interval
        self._lock = threading.Lock()
        self._due: dict[str, float] = {}
        self._busy: set[str] = set()
        self._pool = liveness.Pool(_PARALLEL_SESSIONS, 'maintenance')
        # A new session wakes it, so an idle service need not look often.
        idle = max(self._interval, 1)
        self._loop = Loop('conducting maintenance', self._dispatch, idle)
        # Kept by this loop, since a slow Nova can hold a turn up but not it.
        self._uptime = Uptime(timedelta(seconds=idle + LEASE_SECONDS))
        self._steering = steering(self.wake, self._uptime)

    def start(self) -> None:
        self._loop.start()

    def stop(self) -> None:
        self._loop.stop()
        self._pool.shutdown(cancel_futures=True)
        self._steering.close()

    def wake(self, session_id: str) -> None:
        with self._lock:
            self._due[session_id] = 0
        self._loop.wake()

    def _dispatch(self) -> float | None:
        with self._db.read() as connection:
            ids = queries.open_session_ids(connection)
        self._uptime.extend(clock.now())
        now = time.monotonic()
        with self._lock:
            finished = self._due.keys() - ids - self._busy
            for id in finished:
                del self._due[id]
            for id in ids - self._busy:
                if self._due.get(id, 0) <= now:
                    self._due[id] = now + self._interval
                    self._busy.add(id)
                    self._pool.submit(self._take_turn, id)
            waits = [self._due[id] - now for id in ids - self._busy]
        for id in finished:
            self._leases.release(lease_name(id))
        return min(waits, default=None)

    def _take_turn(self, session_id: str) -> None:
        more = False
        try:
            more = self._steering.take_turn(session_id)
        except Exception as error:
            log_failure(f'maintenance_session_id={session_id}: a turn', error)
        with self._lock:
            self._busy.discard(session_id)
            if more:
                self._due[session_id] = 0
        self._loop.wake()
