"""Connections and TLS sessions, kept for a receiver's next webhook."""

import collections
import select
import socket
import ssl
import threading
import time
from typing import NamedTuple

from doctor.core.loop import Loop
from doctor.drivers.addresses import Address

# Under the two seconds after which gunicorn, the hastiest, closes its end.
_IDLE_SECONDS = 1.5
# A server that takes one connection at a time waits on the idle one, and the
# requests on the others wait with it.
_IDLE_SECONDS_BESIDE_BUSY = 0.02
_MAX_IDLE = 128
_MAX_SESSIONS = 4096


class Origin(NamedTuple):
    scheme: str
    host: str
    port: int


class Connection(NamedTuple):
    sock: socket.socket
    address: Address


class _Idle(NamedTuple):
    connection: Connection
    since: float


class Connections:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._idle: dict[Origin, list[_Idle]] = {}  # the newest last
        self._idle_count = 0
        self._busy: collections.Counter[Origin] = collections.Counter()
        self._sessions: dict[Origin, ssl.SSLSession] = {}  # the newest last
        self._closer = Loop('closing idle connections', self._sweep, 3600)

    def start(self) -> None:
        self._closer.start()

    def stop(self) -> None:
        self._closer.stop()
        self._sweep(everything=True)

    def begin(self, origin: Origin) -> Connection | None:
        """A request begins, on this idle connection if there is one."""
        with self._lock:
            self._busy[origin] += 1
            if not self._idle.get(origin):
                return None
            connection, _ = self._idle[origin].pop()
            self._idle_count -= 1
        if _is_silent(connection.sock):
            return connection
        connection.sock.close()
        return None

    def end(self, origin: Origin, left_open: Connection | None) -> None:
        with self._lock:
            self._busy[origin] -= 1
            if not self._busy[origin]:
                del self._busy[origin]
            if left_open and self._idle_count < _MAX_IDLE:
                if not self._idle:
                    self._closer.wake(_IDLE_SECONDS_BESIDE_BUSY)
                idle = _Idle(left_open, time.monotonic())
                self._idle.setdefault(origin, []).append(idle)
                self._idle_count += 1
                return
        if left_open:
            left_open.sock.close()

    def session(self, origin: Origin) -> ssl.SSLSession | None:
        return self._sessions.get(origin)

    def keep_session(self, origin: Origin, sock: socket.socket) -> None:
        """After an answer, as TLS 1.3 sends its tickets with the first."""
        if isinstance(sock, ssl.SSLSocket) and (session := sock.session):
            with self._lock:
                self._sessions.pop(origin, None)
                self._sessions[origin] = session
                if len(self._sessions) > _MAX_SESSIONS:
                    del self._sessions[next(iter(self._sessions))]

    def _sweep(self, everything: bool = False) -> float | None:
        now, spent = time.monotonic(), []
        with self._lock:
            for origin, idle in list(self._idle.items()):
                limit = _IDLE_SECONDS
                if origin in self._busy:
                    limit = _IDLE_SECONDS_BESIDE_BUSY
                while idle and (everything or now - idle[0].since > limit):
                    spent.append(idle.pop(0))
                if not idle:
                    del self._idle[origin]
            self._idle_count -= len(spent)
            again = _IDLE_SECONDS_BESIDE_BUSY if self._idle else None
        for connection, _ in spent:
            connection.sock.close()
        return again


def _is_silent(sock: socket.socket) -> bool:
    """Or else it has been closed, or its words would pass for an answer."""
    watch = select.poll()
    watch.register(sock, select.POLLIN)
    return not watch.poll(0)
