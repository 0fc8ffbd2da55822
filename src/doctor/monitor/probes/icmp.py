"""Echo requests and their replies, over IPv4 or IPv6."""

import contextlib
import errno
import os
import socket
import struct
from collections.abc import Callable

from doctor.monitor.probes.poller import Poller

# Type, code, checksum, identifier and sequence; then our token and serial.
_ECHO = struct.Struct('!BBH4x8sQ')
_DIALECTS = {  # protocol, request, reply
    socket.AF_INET: (socket.IPPROTO_ICMP, 8, 0),
    socket.AF_INET6: (socket.IPPROTO_ICMPV6, 128, 129),
}
_BUFFER = 4 << 20  # the kernel grants what it may
_MAX_SOCKETS = 256
_MAX_READS = 8192  # so that a flood cannot hold up the rounds


def allowed_kind(family: socket.AddressFamily) -> socket.SocketKind:
    """A ping socket if this user may have one, or else a raw one."""
    protocol = _DIALECTS[family][0]
    with contextlib.suppress(OSError):
        socket.socket(family, socket.SOCK_DGRAM, protocol).close()
        return socket.SOCK_DGRAM
    socket.socket(family, socket.SOCK_RAW, protocol).close()
    return socket.SOCK_RAW


class IcmpPinger:
    def __init__(
        self,
        family: socket.AddressFamily,
        poller: Poller,
        answered: Callable[[int], None],
    ) -> None:
        self._family = family
        self._kind = allowed_kind(family)
        self._protocol, self._request, self._reply = _DIALECTS[family]
        self._poller = poller
        self._answered = answered
        self._token = os.urandom(8)
        self._sockets: list[socket.socket] = []
        self._open()

    def send(self, serial: int, address: str) -> None:
        blank = _ECHO.pack(self._request, 0, 0, self._token, serial)
        checksum = -int.from_bytes(blank) % 0xFFFF
        packet = _ECHO.pack(self._request, 0, checksum, self._token, serial)
        # Requests to dead neighbours wait seconds for ARP, and fill their
        # socket meanwhile. That must not keep the living from being asked.
        for _ in self._sockets:
            if self._send_by(self._sockets[-1], packet, address):
                return
            self._sockets.insert(0, self._sockets.pop())
        room = len(self._sockets) < _MAX_SOCKETS
        if not (room and self._send_by(self._open(), packet, address)):
            raise OSError(errno.ENOBUFS, os.strerror(errno.ENOBUFS))

    def close(self) -> None:
        for sock in self._sockets:
            self._poller.close_socket(sock)

    @staticmethod
    def _send_by(sock: socket.socket, packet: bytes, address: str) -> bool:
        try:
            sock.sendto(packet, (address, 0))
        except BlockingIOError:
            return False
        except OSError as error:
            if error.errno != errno.ENOBUFS:
                raise
            return False
        return True

    def _open(self) -> socket.socket:
        sock = socket.socket(self._family, self._kind, self._protocol)
        sock.setblocking(False)
        sock.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, _BUFFER)
        # Each raw socket gets a copy of every reply, so one is enough.
        listens = self._kind == socket.SOCK_DGRAM or not self._sockets
        sock.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, _BUFFER * listens)
        if listens:
            self._poller.when_readable(sock, lambda: self._read(sock))
        self._sockets.append(sock)
        return sock

    def _read(self, sock: socket.socket) -> None:
        with contextlib.suppress(BlockingIOError):
            for _ in range(_MAX_READS):
                echo = sock.recv(128)[-_ECHO.size :]  # after any IP header
                if len(echo) == _ECHO.size and self._is_our_reply(echo):
                    self._answered(_ECHO.unpack(echo)[-1])

    def _is_our_reply(self, echo: bytes) -> bool:
        # A router's "unreachable" ends with our request, of another type.
        return echo[0] == self._reply and echo[8:16] == self._token
