"""The names of projects, which no page waits long for."""

import concurrent.futures
import contextlib
import threading
import time
from collections.abc import Iterable
from dataclasses import dataclass

from doctor.drivers.logins import KeystoneDownError, Logins

_PATIENCE = 0.5
_THREADS = 4
_MOST_WAITING = 100
_KEPT_FOR, _MISSED_FOR = 600, 30


@dataclass
class _Entry:
    expires_at: float
    name: str | None = None


class ProjectNames:
    """Each user asks with their own token, so Keystone's policy holds."""

    def __init__(self, logins: Logins) -> None:
        self._logins = logins
        self._lock = threading.Lock()
        self._entries: dict[tuple[str, str], _Entry] = {}
        self._room = threading.Semaphore(_MOST_WAITING)
        self._pool = concurrent.futures.ThreadPoolExecutor(
            _THREADS, 'naming projects'
        )

    def of(self, token: str, ids: Iterable[str]) -> dict[str, str]:
        """Those that are known soon. A later call may know more."""
        now, asked, entries = time.monotonic(), [], {}
        with self._lock:
            self._entries = known = {
                key: entry
                for key, entry in self._entries.items()
                if entry.expires_at > now
            }
            for id in ids:
                if (token, id) not in known and self._room.acquire(False):
                    known[token, id] = new = _Entry(now + _MISSED_FOR)
                    asked.append(self._pool.submit(self._ask, token, id, new))
                entries[id] = known.get((token, id))
        concurrent.futures.wait(asked, _PATIENCE)
        return {id: e.name for id, e in entries.items() if e and e.name}

    def _ask(self, token: str, id: str, entry: _Entry) -> None:
        try:
            is_wanted = entry.expires_at > time.monotonic()
            with contextlib.suppress(KeystoneDownError):
                if is_wanted and (
                    name := self._logins.project_name(token, id)
                ):
                    entry.name = name
                    entry.expires_at = time.monotonic() + _KEPT_FOR
        finally:
            self._room.release()
