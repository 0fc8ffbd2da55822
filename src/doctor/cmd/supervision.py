"""A service's main thread: readiness, the watchdog and SIGHUP."""

import contextlib
import logging
import queue
import signal
import sys
import time
from collections.abc import Callable
from typing import NoReturn

from oslo_config import cfg

from doctor.core import loop
from doctor.core.health import Health, database_outage
from doctor.core.systemd import Systemd

LOG = logging.getLogger(__name__)

_RETRY_DELAY = 1


class Supervisor:
    def __init__(self, program: str, on_hangup: Callable[[], None]) -> None:
        self._program = program
        self._on_hangup = on_hangup
        self._systemd = Systemd()
        self._ready = False
        # Unlike an Event, it is safe to use from a signal's handler.
        self._hangups: queue.SimpleQueue[None] = queue.SimpleQueue()
        signal.signal(signal.SIGHUP, lambda *_: self._hangups.put(None))

    def await_database(self, conf: cfg.ConfigOpts) -> None:
        """Only under systemd, where to exit is to be started again."""
        said = None
        while self._systemd.listens and (outage := database_outage(conf)):
            status = f'Waiting for the database: {outage}'
            if status != said:  # the log is not yet open
                print(f'{self._program}: {status}', file=sys.stderr)
                self._systemd.status(said := status)
            time.sleep(_RETRY_DELAY)
        self._systemd.status('Starting')

    def watch(self, conf: cfg.ConfigOpts, health: Health) -> NoReturn:
        """Until a signal ends it. With no watchdog, it never wakes unasked."""
        try:
            while True:
                if self._is_ready():
                    self._feed_watchdog(conf, health)
                    self._rest(self._systemd.ping_interval)
                elif (stall := health.stall()) and not database_outage(conf):
                    # Until it is ready, systemd's watchdog is not armed.
                    sys.exit(f'{self._program}: {stall}')
                else:
                    self._rest(_RETRY_DELAY)
        finally:
            self._systemd.stopping()
            self._systemd.status('Finishing what is under way')
            LOG.info('%s is stopping', self._program)

    def _is_ready(self) -> bool:
        if self._ready or not self._systemd.listens:
            return True
        if missing := ', '.join(loop.unconnected()):
            self._systemd.status(f'Working, but not yet {missing}')
            return False
        self._ready = True
        self._systemd.status('Working')
        self._systemd.ready()
        return True

    def _feed_watchdog(self, conf: cfg.ConfigOpts, health: Health) -> None:
        if self._systemd.ping_interval is None:
            return
        if (stall := health.stall()) is None:
            self._systemd.status('Working')
        elif outage := database_outage(conf):
            # That may be the cause, and no restart could succeed anyway.
            self._systemd.status(f'Waiting for the database: {outage}')
        else:
            self._systemd.status(stall[0].upper() + stall[1:])
            return
        self._systemd.ping()

    def _rest(self, seconds: float | None) -> None:
        with contextlib.suppress(queue.Empty):
            self._hangups.get(timeout=seconds)
            self._on_hangup()
