"""Connections that are opened only to see whether anything answers."""

import errno
import os
import socket
import struct
from collections.abc import Callable

from doctor.monitor.probes.plan import Target
from doctor.monitor.probes.poller import Poller

# It takes a running kernel to refuse.
_SIGNS_OF_LIFE = (0, errno.ECONNREFUSED, errno.ECONNRESET, errno.EPIPE)
# Close by a reset: in TIME_WAIT, 5,000 a second would use up the ports.
_NO_LINGER = struct.pack('ii', 1, 0)
_KIND = socket.SOCK_STREAM | socket.SOCK_NONBLOCK


class TcpPinger:
    def __init__(
        self, poller: Poller, answered: Callable[[int], None]
    ) -> None:
        self._poller = poller
        self._answered = answered
        self._sockets: dict[int, socket.socket] = {}

    def send(
        self, serial: int, family: socket.AddressFamily, target: Target
    ) -> None:
        sock = self._sockets[serial] = socket.socket(family, _KIND)
        sock.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, _NO_LINGER)
        code = sock.connect_ex(target)
        if code != errno.EINPROGRESS and code not in _SIGNS_OF_LIFE:
            raise OSError(code, os.strerror(code))
        self._poller.when_connected(sock, lambda: self._settle(serial))

    def give_up(self, serial: int) -> None:
        if sock := self._sockets.pop(serial, None):
            self._poller.close_socket(sock)

    def close(self) -> None:
        for serial in list(self._sockets):
            self.give_up(serial)

    def _settle(self, serial: int) -> None:
        sock = self._sockets[serial]
        code = sock.getsockopt(socket.SOL_SOCKET, socket.SO_ERROR)
        self.give_up(serial)
        if code in _SIGNS_OF_LIFE:
            self._answered(serial)
