"""A receiver in its own process, which only notes when webhooks arrive.

It shares the processors with what is measured, so it is one thread that
parses no more of a request than its path and its length.
"""

import collections
import contextlib
import multiprocessing
import re
import selectors
import socket
import ssl
import time
from typing import NamedTuple

_ANSWER = b'HTTP/1.1 204 No Content\r\n\r\n'
_LENGTH = re.compile(rb'\r\ncontent-length: *(\d+)')
_PATIENCE = 60


class Arrival(NamedTuple):
    at: float  # by time.monotonic(), which all processes share
    path: str


class Receiver(contextlib.ExitStack):
    """With the file of a key and its certificate, it speaks HTTPS."""

    def __init__(self, certificate=None):
        super().__init__()
        spawning = multiprocessing.get_context('spawn')
        self._pipe, theirs = spawning.Pipe()
        with socket.create_server(('127.0.0.1', 0), backlog=1024) as listener:
            process = spawning.Process(
                target=_serve, args=(listener, theirs, certificate)
            )
            process.start()
            port = listener.getsockname()[1]
        self.callback(process.join)
        self.callback(process.kill)
        self.url = f'{"https" if certificate else "http"}://127.0.0.1:{port}'

    def arrivals(self, count):
        """All that are not yet handed out, once there are so many."""
        return self._ask('arrivals', count)

    def counts(self):
        """Connections, and `full` and `resumed` handshakes, since the last."""
        return self._ask('counts')

    def hang_up(self):
        """Close every connection, as a server does with idle ones."""
        self._ask('hang_up')

    def forget_sessions(self):
        """No TLS session from before can be resumed."""
        self._ask('forget_sessions')

    def _ask(self, *order):
        self._pipe.send(order)
        assert self._pipe.poll(_PATIENCE), f'the receiver waits for {order}'
        return self._pipe.recv()


def _serve(listener, pipe, certificate):
    with contextlib.suppress(EOFError, KeyboardInterrupt):
        _Server(listener, pipe, certificate).run()


class _Server:
    def __init__(self, listener, pipe, certificate):
        self._listener, self._pipe = listener, pipe
        self._certificate = certificate
        self._unread = {}  # by connection; None until its handshake ends
        self._arrivals = []
        self._awaited = None
        self._counts = collections.Counter()
        self._selector = selectors.DefaultSelector()
        self._selector.register(listener, selectors.EVENT_READ, self._accept)
        self._selector.register(pipe, selectors.EVENT_READ, self._obey)
        listener.setblocking(False)
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.forget_sessions()

    def run(self):
        while True:
            for key, _ in self._selector.select():
                key.data(key.fileobj)
            awaited = self._awaited
            if awaited is not None and len(self._arrivals) >= awaited:
                self._pipe.send(self._arrivals)
                self._arrivals, self._awaited = [], None

    def counts(self):
        counts, self._counts = self._counts, collections.Counter()
        return counts

    def hang_up(self):
        for connection in list(self._unread):
            self._close(connection)

    def forget_sessions(self):
        if self._certificate:  # a new context has new keys for its tickets
            self._tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            self._tls.load_cert_chain(self._certificate)

    def _obey(self, pipe):
        order, *arguments = pipe.recv()
        if order == 'arrivals':
            (self._awaited,) = arguments
        else:
            pipe.send(getattr(self, order)())

    def _accept(self, listener):
        connection, _ = listener.accept()
        connection.setblocking(False)
        self._counts['connections'] += 1
        if self._certificate:
            connection = self._tls.wrap_socket(
                connection, server_side=True, do_handshake_on_connect=False
            )
        self._unread[connection] = None if self._certificate else b''
        self._selector.register(connection, selectors.EVENT_READ, self._read)
        self._read(connection)

    def _read(self, connection):
        if connection not in self._unread:
            return  # hung up on since it was selected
        try:
            if self._unread[connection] is None:
                connection.do_handshake()
                self._unread[connection] = b''
                kind = 'resumed' if connection.session_reused else 'full'
                self._counts[kind] += 1
            data = connection.recv(1 << 16)
            if data and self._take(connection, data):
                return
        except (BlockingIOError, ssl.SSLWantReadError):
            return
        except OSError:
            pass
        self._close(connection)

    def _take(self, connection, data):
        """Answer a whole request, and say whether the connection stays."""
        self._unread[connection] = data = self._unread[connection] + data
        head, gap, body = data.partition(b'\r\n\r\n')
        headers = head.lower()
        if not gap or len(body) < int(_LENGTH.search(headers)[1]):
            return True
        path = head.split(b' ', 2)[1].decode()
        self._arrivals.append(Arrival(time.monotonic(), path))
        self._unread[connection] = b''
        connection.sendall(_ANSWER)
        return b'\r\nconnection: close' not in headers

    def _close(self, connection):
        del self._unread[connection]
        self._selector.unregister(connection)
        connection.close()
