"""HTTPS on loopback. Waitress has no TLS, and Werkzeug has no keep-alive."""

import contextlib
import http.server
import socket
import ssl
import sys
import threading
from collections.abc import Callable
from typing import Any

from werkzeug import Request, Response


class Server(http.server.ThreadingHTTPServer):
    """Serves once it is made. `answer` may raise ConnectionError."""

    def __init__(
        self,
        answer: Callable[[Request], Response],
        tls: ssl.SSLContext,
        port: int,
    ) -> None:
        super().__init__(('127.0.0.1', port), _Handler)
        self.answer = answer
        self.connections: set[socket.socket] = set()
        self.socket = tls.wrap_socket(
            self.socket, server_side=True, do_handshake_on_connect=False
        )
        threading.Thread(
            target=self.serve_forever,
            args=[0.02],
            name='simulator-oneview',
            daemon=True,
        ).start()

    def close(self) -> None:
        self.shutdown()
        self.server_close()
        for connection in self.connections.copy():
            with contextlib.suppress(OSError):
                # Below TLS, which the connection's own thread is using.
                socket.socket.shutdown(connection, socket.SHUT_RDWR)

    def process_request(self, request: Any, client_address: Any) -> None:
        self.connections.add(request)
        super().process_request(request, client_address)

    def close_request(self, request: Any) -> None:
        self.connections.discard(request)
        super().close_request(request)

    def handle_error(self, request: Any, client_address: Any) -> None:
        if not isinstance(sys.exception(), OSError):
            super().handle_error(request, client_address)


class _Handler(http.server.BaseHTTPRequestHandler):
    server: Server
    protocol_version = 'HTTP/1.1'
    disable_nagle_algorithm = True

    def _serve(self) -> None:
        request = Request.from_values(
            self.path,
            base_url=f'https://127.0.0.1:{self.server.server_port}',
            method=self.command,
            headers=self.headers.items(),
            data=self.rfile.read(int(self.headers['Content-Length'] or 0)),
        )
        response = self.server.answer(request)
        self.send_response_only(response.status_code)
        response.content_length = len(body := response.get_data())
        for name, value in response.headers:
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = _serve
