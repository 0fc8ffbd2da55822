"""Gives every host that is down its turns, several hosts at a time."""

import logging
import math
import threading
import time
from typing import Protocol

from doctor.core import liveness
from doctor.core.leases import LeaseLostError
from doctor.core.loop import log_failure
from doctor.core.runtime import Runtime
from doctor.inspector import queries
from doctor.inspector.faults.store import lease_name

LOG = logging.getLogger(__name__)


class Work(Protocol):
    def step(self, host: str) -> float | None:
        """Returns the seconds until its next turn, if not the usual ones."""

    def stop(self) -> None: ...


class Reconciler:
    def __init__(
        self, runtime: Runtime, name: str, work: Work, parallel_hosts: int
    ) -> None:
        self._db = runtime.db
        self._leases = runtime.leases
        self._work = work
        self._interval: float = runtime.conf.inspector.poll_interval
        self._lock = threading.Lock()
        self._due: dict[str, float] = {}
        self._busy: set[str] = set()
        self._pool = liveness.Pool(parallel_hosts, name)
        self._loop = runtime.lookout.loop(
            name, self._dispatch, self._interval, queries.OPEN_IDS
        )

    def start(self) -> None:
        self._loop.start()

    def stop(self) -> None:
        """Calls under way are finished, so that their outcome is known."""
        self._loop.stop()
        self._work.stop()
        self._pool.shutdown(cancel_futures=True)

    def wake(self, host: str, delay: float = 0) -> None:
        with self._lock:
            self._due[host] = time.monotonic() + delay
        self._loop.wake(delay)

    def _dispatch(self) -> float:
        with self._db.read() as connection:
            ids = queries.outage_ids(connection)
        hosts, now = set(ids), time.monotonic()
        with self._lock:
            finished = self._due.keys() - hosts - self._busy
            for host in finished:
                del self._due[host]
            for host in hosts - self._busy:
                if self._due.get(host, 0) <= now:
                    self._due[host] = math.inf  # unless it is woken meanwhile
                    self._busy.add(host)
                    self._pool.submit(self._take_turn, host, ids[host])
            waits = [self._due[host] - now for host in hosts - self._busy]
        for host in finished:
            self._leases.release(lease_name(host))
        return min([self._interval, *waits])

    def _take_turn(self, host: str, fault_id: str) -> None:
        delay = None
        try:
            delay = self._work.step(host)
        except LeaseLostError:
            LOG.warning(
                'Fault %s: another inspector has taken over %s', fault_id, host
            )
        except Exception as error:
            log_failure(f'Fault {fault_id}: the next step for {host}', error)
        with self._lock:
            self._busy.discard(host)
            wanted = self._interval if delay is None else delay
            now = time.monotonic()
            due = self._due[host] = min(self._due[host], now + wanted)
        self._loop.wake(due - now)
