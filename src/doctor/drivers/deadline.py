"""Sockets on which all steps of an exchange share one deadline."""

import io
import socket
import time
from typing import Any

from doctor.drivers.addresses import Address

# TCP waits a second before it repeats a SYN that was dropped, as happens when
# a host's alarms all reach one small receiver. A new attempt is quicker.
_CONNECT_PATIENCE = (0.1, 0.2, 0.4)


class Deadline:
    def __init__(self, seconds: float) -> None:
        self._end = time.monotonic() + seconds

    def left(self) -> float:
        if (seconds := self._end - time.monotonic()) <= 0:
            raise TimeoutError
        return seconds


class Channel(io.RawIOBase):
    """As much of a socket as http.client uses, under a deadline."""

    def __init__(self, sock: socket.socket, deadline: Deadline) -> None:
        self._sock = sock
        self._deadline = deadline
        self._request = b''

    def sendall(self, data: bytes) -> None:
        self._request += data  # head and body are to leave in one packet

    def makefile(self, mode: str) -> io.BufferedReader:
        """Called when the request is whole and its answer is wanted."""
        self._sock.settimeout(self._deadline.left())
        self._sock.sendall(self._request)
        return io.BufferedReader(Channel(self._sock, self._deadline))

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        self._sock.settimeout(self._deadline.left())
        return self._sock.recv_into(buffer)


def connect(
    addresses: list[Address], port: int, deadline: Deadline
) -> tuple[socket.socket, Address]:
    """The socket, and which of the addresses it leads to."""
    failure: OSError = TimeoutError()
    for patience in (*_CONNECT_PATIENCE, deadline.left() / len(addresses)):
        for address in list(addresses):
            try:
                sock = socket.create_connection(
                    (str(address), port), min(patience, deadline.left())
                )
                sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                return sock, address
            except TimeoutError as error:
                failure = error
            except OSError as error:
                failure = error
                addresses.remove(address)
    raise failure
