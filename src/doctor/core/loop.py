"""Background work that goes on whatever one round of it meets."""

import logging
import math
import threading
import time
from collections.abc import Callable

import sqlalchemy as sa

from doctor.core import database, liveness

LOG = logging.getLogger(__name__)

_STOP_TIMEOUT = 5


class OutageError(Exception):
    """Something outside is down. The message says all there is to say."""


class Loop:
    """Calls `step` at start, every `interval` seconds and when woken.

    A step that has more to do returns the seconds until it wants to run.
    """

    def __init__(
        self, name: str, step: Callable[[], float | None], interval: float
    ) -> None:
        self._step = step
        self.interval = interval
        self._condition = threading.Condition()
        self._wake_at = math.inf
        self._stopping = False
        self._thread = threading.Thread(
            target=self._live, name=name, daemon=True
        )

    def start(self) -> None:
        self._thread.start()

    def wake(self, delay: float = 0) -> None:
        self._run_within(delay)

    def stop(self) -> None:
        self._stopping = True
        self.wake()
        if self._thread.is_alive():
            self._thread.join(_STOP_TIMEOUT)

    def _live(self) -> None:
        with liveness.vital(self._thread.name):
            self._run()

    def _run(self) -> None:
        failing = False
        while not self._stopping:
            wanted = None
            try:
                with liveness.working(self._thread.name):
                    wanted = self._step()
            except Exception as error:
                if not failing:  # an outage is one line, not five a second
                    log_failure(self._thread.name, error)
                failing = True
            else:
                if failing:
                    LOG.info('%s works again', self._thread.name)
                failing = False
            self._run_within(self.interval if wanted is None else wanted)
            self._sleep()

    def _run_within(self, seconds: float) -> None:
        with self._condition:
            if (at := time.monotonic() + seconds) < self._wake_at:
                self._wake_at = at
                self._condition.notify()

    def _sleep(self) -> None:
        with self._condition:
            while (left := self._wake_at - time.monotonic()) > 0:
                self._condition.wait(left)
            self._wake_at = math.inf


class Connector(Loop):
    """A loop whose step connects to a broker, however long that takes."""

    def __init__(
        self, name: str, connect: Callable[[], None], interval: float
    ) -> None:
        def step() -> None:
            with liveness.waiting():
                connect()
            _unconnected.discard(self)

        super().__init__(name, step, interval)

    def start(self) -> None:
        _unconnected.add(self)
        super().start()

    def stop(self) -> None:
        _unconnected.discard(self)
        super().stop()


_unconnected: set[Connector] = set()


def unconnected() -> list[str]:
    """The names of this process's connectors that have yet to succeed."""
    return sorted({each._thread.name for each in _unconnected.copy()})


def log_failure(what: str, error: Exception) -> None:
    """Log an outage briefly, and a surprise in full."""
    outages = OutageError, sa.exc.OperationalError, sa.exc.TimeoutError
    if isinstance(error, outages):
        LOG.warning('%s failed: %s', what, database.describe(error))
    else:
        LOG.error('%s failed', what, exc_info=error)
