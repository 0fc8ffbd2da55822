"""What a process gives its services, and how they are started and ended."""

import contextlib
import gc
import logging
import signal
import sys
import threading
from collections.abc import Iterable, Iterator
from typing import Protocol

from oslo_config import cfg

from doctor.core.bus import Inbox, Outbox
from doctor.core.database import Database
from doctor.core.health import Health
from doctor.core.leases import Leases
from doctor.core.lookout import Lookout
from doctor.core.loop import log_failure
from doctor.core.transport import Transport

LOG = logging.getLogger(__name__)


class Part(Protocol):
    def start(self) -> None:
        """Return once ready."""

    def stop(self) -> None:
        """Safe to call after a start that was interrupted."""


class Runtime:
    def __init__(self, conf: cfg.ConfigOpts) -> None:
        self.conf = conf
        self.db = Database(conf.database.connection, conf.database.timeout)
        self.transport = Transport(conf)
        self.outbox = Outbox(self.transport)
        self.lookout = Lookout(self.db)
        self.leases = Leases(self.db)
        self.health = Health(conf, self.db)

    def inbox(self, consumer: str) -> Inbox:
        return Inbox(consumer, self.db, self.transport, self.lookout)

    def start(self) -> None:
        self.outbox.start()
        self.lookout.start()
        self.leases.start()

    def stop(self) -> None:
        self.outbox.stop()
        self.lookout.stop()
        self.leases.stop()
        self.db.close()


@contextlib.contextmanager
def running(parts: Iterable[Part]) -> Iterator[None]:
    """Start the parts in order, and stop them in reverse."""
    with contextlib.ExitStack() as stack:
        for part in parts:
            stack.callback(_stop, part)
            part.start()
        yield


@contextlib.contextmanager
def until_signalled() -> Iterator[None]:
    """Let SIGTERM and Ctrl-C end the block, even while it is starting."""

    def interrupt(*_: object) -> None:
        # A second one must not cut the drain short; Ctrl-C still can.
        signal.signal(signal.SIGTERM, lambda *_: None)
        raise KeyboardInterrupt

    signal.signal(signal.SIGTERM, interrupt)
    with contextlib.suppress(KeyboardInterrupt):
        yield


def tune_interpreter() -> None:
    """What start-up made lives on; no collection need walk it in a fault."""
    gc.collect()
    gc.freeze()
    # After each system call an alarm waits so long for a busy thread; by
    # default, 5 ms.
    sys.setswitchinterval(0.0003)


def wait_forever() -> None:
    tune_interpreter()
    threading.Event().wait()


def _stop(part: Part) -> None:
    try:
        part.stop()
    except Exception as error:
        log_failure(f'Stopping {type(part).__name__}', error)
