"""Connections and TLS sessions, kept for a receiver's next webhook."""

import select
import socket
import ssl
import threading
import time
from dataclasses import dataclass, field
from typing import NamedTuple

from doctor.core.loop import Loop
from doctor.drivers.addresses import Address

# Under the two seconds after which gunicorn, the hastiest, closes its end.
_IDLE_SECONDS = 1.5
# A server that takes one connection at a time waits on an idle one, and all
# its other clients wait with it. So it is until it has served two at once.
_IDLE_SECONDS_AT_FIRST = 0.02
_WARY_SECONDS = 600
_SESSION_SECONDS = 3600  # and then the certificate is checked anew
_MAX_IDLE = 128
_MAX_RECEIVERS = 4096


class Origin(NamedTuple):
    scheme: str
    host: str
    port: int


class Connection(NamedTuple):
    sock: socket.socket
    address: Address
    certificate_ends: float = 0


class _Idle(NamedTuple):
    connection: Connection
    since: float


@dataclass
class _Receiver:
    idle: list[_Idle] = field(default_factory=list)  # the newest last
    busy: int = 0
    serves_several: bool = False
    wary_until: float = 0
    session: ssl.SSLSession | None = None
    session_until: float = 0  # by the calendar, as certificates are


class Connections:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._receivers: dict[Origin, _Receiver] = {}  # the newest last
        self._with_idle: set[Origin] = set()
        self._idle_count = 0
        self._closer = Loop('closing idle connections', self._sweep, 3600)

    def start(self) -> None:
        self._closer.start()

    def stop(self) -> None:
        self._closer.stop()
        self._sweep(everything=True)

    def begin(self, origin: Origin) -> Connection | None:
        """A request begins, on this idle connection if there is one.

        The other methods are for the time until its `end`.
        """
        with self._lock:
            receiver = self._receivers.pop(origin, None) or _Receiver()
            self._receivers[origin] = receiver
            receiver.busy += 1
            self._forget_oldest()
            if not receiver.idle:
                return None
            connection, _ = receiver.idle.pop()
            self._idle_count -= 1
        if self.may_keep(origin) and _is_silent(connection.sock):
            return connection
        connection.sock.close()
        return None

    def end(self, origin: Origin, left_open: Connection | None) -> None:
        with self._lock:
            receiver = self._receivers[origin]
            receiver.busy -= 1
            if left_open and receiver.idle:
                receiver.serves_several = True
            has_room = self._idle_count < _MAX_IDLE
            if left_open and has_room and self.may_keep(origin):
                if not self._with_idle:
                    self._closer.wake(_IDLE_SECONDS_AT_FIRST)
                receiver.idle.append(_Idle(left_open, time.monotonic()))
                self._with_idle.add(origin)
                self._idle_count += 1
                return
        if left_open:
            left_open.sock.close()

    def may_keep(self, origin: Origin) -> bool:
        return self._receivers[origin].wary_until <= time.monotonic()

    def grow_wary(self, origin: Origin) -> None:
        """For a while, keep no connection to it."""
        self._receivers[origin].wary_until = time.monotonic() + _WARY_SECONDS

    def session(self, origin: Origin) -> ssl.SSLSession | None:
        receiver = self._receivers[origin]
        is_good = time.time() < receiver.session_until
        return receiver.session if is_good else None

    def keep_session(self, origin: Origin, connection: Connection) -> None:
        """After an answer, as TLS 1.3 sends its tickets with the first."""
        sock = connection.sock
        if not (isinstance(sock, ssl.SSLSocket) and (session := sock.session)):
            return
        with self._lock:
            receiver = self._receivers[origin]
            until = receiver.session_until
            if not sock.session_reused:
                until = time.time() + _SESSION_SECONDS
            receiver.session_until = min(until, connection.certificate_ends)
            receiver.session = session

    def _forget_oldest(self) -> None:
        if len(self._receivers) > _MAX_RECEIVERS:
            for origin, receiver in self._receivers.items():
                if not receiver.busy and origin not in self._with_idle:
                    del self._receivers[origin]
                    return

    def _sweep(self, everything: bool = False) -> float | None:
        spent: list[_Idle] = []
        with self._lock:
            for origin in list(self._with_idle):
                spent += self._take_spent(origin, everything)
            self._idle_count -= len(spent)
            again = _IDLE_SECONDS_AT_FIRST if self._with_idle else None
        for connection, _ in spent:
            connection.sock.close()
        return again

    def _take_spent(self, origin: Origin, everything: bool) -> list[_Idle]:
        receiver, now = self._receivers[origin], time.monotonic()
        trusted, idle, spent = receiver.serves_several, receiver.idle, []
        limit = _IDLE_SECONDS if trusted else _IDLE_SECONDS_AT_FIRST
        while idle and (everything or now - idle[0].since > limit):
            spent.append(idle.pop(0))
        if spent and receiver.busy and not trusted:
            self.grow_wary(origin)  # the others may have waited for it
        if not idle:
            self._with_idle.remove(origin)
        return spent


def _is_silent(sock: socket.socket) -> bool:
    """Or else it has been closed, or its words would pass for an answer."""
    watch = select.poll()
    watch.register(sock, select.POLLIN)
    return not watch.poll(0)
