"""One request on an open socket, to a server that cannot be trusted.

http.client takes five times as long, most of it in parsing the answer.
"""

import contextlib
import socket
import sys
from collections.abc import Mapping
from typing import NamedTuple

import httptools

from doctor.drivers.deadline import Deadline

_MAX_ANSWER_BYTES = 64 * 1024
_FRAMING = {b'content-length', b'transfer-encoding'}


class NotHttpError(Exception):
    """What came is no answer, or has a head without end."""


class HungUpError(ConnectionError):
    """The connection ended before the first byte of an answer."""


class Answer(NamedTuple):
    status: int
    leaves_open: bool  # the connection can take another request


def post(path: str, headers: Mapping[str, str], body: bytes) -> bytes:
    """Neither the path nor a header may hold a line break."""
    lines = ''.join([f'{name}: {text}\r\n' for name, text in headers.items()])
    head = f'POST {path} HTTP/1.1\r\n{lines}Content-Length: {len(body)}\r\n'
    return head.encode('ascii') + b'\r\n' + body


def exchange(
    sock: socket.socket, request: bytes, deadline: Deadline
) -> Answer:
    try:
        sock.settimeout(deadline.left())
        sock.sendall(request)
        first = _receive(sock, deadline)
    except TimeoutError:
        raise
    except OSError as error:
        raise HungUpError(str(error)) from None
    if not first:
        raise HungUpError('the receiver hung up without an answer')
    reading = _Reading()
    try:
        reading.feed(first)
        # The body is read and dropped, so the server sees nothing break.
        while reading.wants_more:
            if reading.take_stalemate():
                socket.socket.shutdown(sock, socket.SHUT_WR)  # beneath TLS
            _acknowledge(sock)
            reading.feed(_receive(sock, deadline))
    except OSError:
        if reading.status is None:
            raise
    if reading.status is None:
        raise NotHttpError
    return Answer(reading.status, reading.leaves_open)


def _receive(sock: socket.socket, deadline: Deadline) -> bytes:
    sock.settimeout(deadline.left())
    return sock.recv(16384)


def _acknowledge(sock: socket.socket) -> None:
    """Many servers hold the body back until then, which can take 40 ms."""
    if sys.platform == 'linux':
        sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_QUICKACK, 1)


class _Reading:
    """The parser calls the `on_` methods."""

    def __init__(self) -> None:
        self.status: int | None = None
        self.wants_more = True
        self.leaves_open = False
        self._size = 0
        self._has_an_end = False
        self._parser = httptools.HttpResponseParser(self)
        # As from a shell script. No other client reads this connection.
        self._parser.set_dangerous_leniencies(
            lenient_headers=True, lenient_optional_cr_before_lf=True
        )

    def feed(self, data: bytes) -> None:
        self._size += len(data)
        with contextlib.suppress(
            httptools.HttpParserError, httptools.HttpParserUpgrade
        ):
            self._parser.feed_data(data)
            if data and self._size < _MAX_ANSWER_BYTES:
                return
        self.wants_more = self.leaves_open = False

    def take_stalemate(self) -> bool:
        """Once, if only a close can end it, while its server awaits more."""
        if self.status is None or self._has_an_end:
            return False
        self._has_an_end = True
        return self._parser.get_http_version() == '1.1'

    def on_message_begin(self) -> None:
        self.leaves_open = False  # a second answer would pass for the next

    def on_header(self, name: bytes, _value: bytes) -> None:
        self._has_an_end = self._has_an_end or name.lower() in _FRAMING

    def on_headers_complete(self) -> None:
        if self.status is None and self._parser.get_status_code() >= 200:
            self.status = self._parser.get_status_code()

    def on_message_complete(self) -> None:
        if self.status and self.wants_more:
            self.wants_more = False
            self.leaves_open = self._parser.should_keep_alive()
