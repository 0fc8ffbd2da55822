"""The receiver that a drill's webhook goes to."""

import base64
import hmac
import http.server
import socket
import socketserver
import threading
import time
from datetime import UTC, datetime
from email.message import Message
from http import HTTPStatus
from typing import NamedTuple, Self

# Anybody who can reach the port can send to it.
_MAX_BODY_BYTES, _MAX_ARRIVALS = 64 * 1024, 1000


class Arrival(NamedTuple):
    at: datetime
    tick: float  # by the monotonic clock
    is_signed: bool


def is_signed(secret: str, headers: Message, body: bytes) -> bool:
    """As an owner checks it, so with none of the notifier's code."""
    key = base64.b64decode(secret.removeprefix('whsec_'))
    start = f'{headers["webhook-id"]}.{headers["webhook-timestamp"]}.'
    digest = hmac.digest(key, start.encode() + body, 'sha256')
    right = b'v1,' + base64.b64encode(digest)
    given = headers.get('webhook-signature', '').encode().split()
    return any(hmac.compare_digest(right, each) for each in given)


class Receiver(socketserver.ThreadingTCPServer):
    allow_reuse_address = True
    daemon_threads = True

    def __init__(self, host: str, port: int) -> None:
        family, *_, address = socket.getaddrinfo(
            host, port, type=socket.SOCK_STREAM
        )[0]
        self.address_family = family
        super().__init__(address, _Handler)  # type: ignore[arg-type]
        self.secret = ''  # until it is set, nothing counts as signed
        self._arrivals: dict[str, Arrival] = {}
        self._news = threading.Condition()

    def __enter__(self) -> Self:
        threading.Thread(
            target=self.serve_forever, args=[0.1], daemon=True
        ).start()
        return self

    def __exit__(self, *exc_info: object) -> None:
        self.shutdown()
        self.server_close()

    def handle_error(self, request: object, client_address: object) -> None:
        """A request that breaks off is not a drill that has arrived."""

    def note(self, drill_id: str, arrival: Arrival) -> None:
        with self._news:
            if arrival.is_signed or len(self._arrivals) < _MAX_ARRIVALS:
                self._arrivals.setdefault(drill_id, arrival)
            self._news.notify_all()

    def wait_for(self, drill_id: str, seconds: float) -> Arrival | None:
        with self._news:
            return self._news.wait_for(
                lambda: self._arrivals.get(drill_id), seconds
            )


class _Handler(http.server.BaseHTTPRequestHandler):
    server: Receiver
    timeout = 10

    def do_POST(self) -> None:
        length = self.headers.get('Content-Length', '')
        if not (length.isdecimal() and int(length) <= _MAX_BODY_BYTES):
            self.send_error(HTTPStatus.BAD_REQUEST)
            return
        body = self.rfile.read(int(length))
        at, tick = datetime.now(UTC), time.monotonic()
        secret = self.server.secret
        signed = bool(secret) and is_signed(secret, self.headers, body)
        # A proxy may have changed the start of the path.
        drill_id = self.path.rpartition('/')[2]
        self.server.note(drill_id, Arrival(at, tick, signed))
        self.send_response(
            HTTPStatus.NO_CONTENT if signed else HTTPStatus.UNAUTHORIZED
        )
        self.end_headers()

    def log_message(self, format: str, *args: object) -> None:
        """The command's own output says what came."""
