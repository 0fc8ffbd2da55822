"""Telling Doctor which ports to look at, without delaying Neutron's caller."""

import itertools
import logging
import threading
from collections.abc import Callable

LOG = logging.getLogger(__name__)

_MAX_WAITING = 10_000
_BATCH = 1000


class Prompter:
    """What is lost here, Doctor's sweep finds."""

    def __init__(self, send: Callable[[dict[str, int]], None]) -> None:
        self._send = send
        self._lock = threading.Lock()
        self._waiting: dict[str, int] = {}
        self._sending = False

    def prompt(self, port_id: str, rebound_after: int = -1) -> None:
        with self._lock:
            if len(self._waiting) < _MAX_WAITING:
                earlier = self._waiting.get(port_id, -1)
                self._waiting[port_id] = max(earlier, rebound_after)
            # No thread is kept, as it would not survive Neutron's forking.
            if not self._sending:
                threading.Thread(target=self._drain, daemon=True).start()
                self._sending = True

    def _drain(self) -> None:
        while batch := self._next_batch():
            try:
                self._send(batch)
            except Exception as error:
                LOG.warning('Cannot tell Doctor of ports: %s', error)

    def _next_batch(self) -> dict[str, int]:
        with self._lock:
            ids = list(itertools.islice(self._waiting, _BATCH))
            self._sending = bool(ids)
            return {id: self._waiting.pop(id) for id in ids}
