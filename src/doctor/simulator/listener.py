"""A web server on loopback that can be stopped at once."""

import socket
import threading
from typing import Any
from wsgiref.types import WSGIApplication

from waitress import wasyncore
from waitress.server import BaseWSGIServer, create_server

# Enough that Keystone still answers while many calls to Nova are held up.
THREADS = 64
MAX_CONNECTIONS = 1000
MAX_BODY_BYTES = 1024 * 1024
DRAIN_SECONDS = 1


class Listener:
    """Serves from the moment it is made."""

    def __init__(self, app: WSGIApplication, port: int) -> None:
        # Bound first, so that a port in use leaves no threads behind.
        sock = socket.create_server(('127.0.0.1', port))
        self.port: int = sock.getsockname()[1]
        self._channels: dict[int, Any] = {}
        server = create_server(
            app,
            map=self._channels,
            sockets=[sock],
            threads=THREADS,
            connection_limit=MAX_CONNECTIONS,
            max_request_body_size=MAX_BODY_BYTES,
        )
        assert isinstance(server, BaseWSGIServer)
        self._server = server
        self._closing = threading.Event()
        self._thread = threading.Thread(
            target=self._serve, name='simulator-http', daemon=True
        )
        self._thread.start()

    def close(self) -> None:
        self._closing.set()
        self._server.pull_trigger()
        self._thread.join()
        self._server.task_dispatcher.shutdown(timeout=DRAIN_SECONDS)
        wasyncore.close_all(self._channels)

    def _serve(self) -> None:
        # waitress's own run() only ends on an exception in its thread.
        while not self._closing.is_set():
            wasyncore.loop(
                timeout=1, use_poll=True, map=self._channels, count=1
            )
