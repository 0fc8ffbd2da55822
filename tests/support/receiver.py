"""An owner's webhook receiver."""

import http.server
import json
import threading
import time
from dataclasses import dataclass

from tests.support.waiting import wait_until


@dataclass
class Webhook:
    path: str
    headers: dict
    raw: bytes
    arrived_at: float

    @property
    def id(self):
        return self.headers['webhook-id']

    @property
    def body(self):
        return json.loads(self.raw)

    @property
    def event(self):
        return self.body['reason_data']['event']

    @property
    def traits(self):
        return {name: value for name, _, value in self.event['traits']}

    @property
    def server_id(self):
        return self.traits['instance_id']


def as_they_happened(webhooks):
    """Only those about one resource are promised to arrive in that order."""
    happened = sorted(webhooks, key=lambda w: w.event['generated'])

    def resource(webhook):
        return webhook.traits['resource_id']

    assert sorted(happened, key=resource) == sorted(webhooks, key=resource)
    return happened


class Receiver(http.server.ThreadingHTTPServer):
    """`answer(webhook)` gives the status, and may block."""

    request_queue_size = 128

    def __init__(self, tls=None, port=0):
        super().__init__(('127.0.0.1', port), _Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        scheme = 'https' if tls else 'http'
        self.url = f'{scheme}://127.0.0.1:{self.server_port}'
        self.webhooks = []
        self.answer = lambda webhook: 200

    def __enter__(self):
        threading.Thread(
            target=self.serve_forever, args=[0.02], daemon=True
        ).start()
        return self

    def __exit__(self, *exc_info):
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        """Some senders are killed, or give up, in the middle."""

    def at(self, path):
        return [webhook for webhook in self.webhooks if webhook.path == path]

    def wait_for(self, count, path):
        wait_until(
            lambda: len(self.at(path)) >= count, f'{count} webhooks at {path}'
        )
        return self.at(path)


class _Handler(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers['Content-Length']))
        webhook = Webhook(
            self.path, dict(self.headers), body, time.monotonic()
        )
        self.server.webhooks.append(webhook)
        self.send_response_only(self.server.answer(webhook))
        self.send_header('Location', '/elsewhere')
        self.end_headers()
