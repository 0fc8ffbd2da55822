"""Receivers that take a webhook and do not answer."""

import contextlib
import http.client
import select
import socket

_ANSWER = b'HTTP/1.1 204 No Content\r\nConnection: close\r\n\r\n'


class HungReceivers(contextlib.ExitStack):
    """The kernel accepts their connections, and nobody reads them."""

    def __init__(self, count):
        super().__init__()
        self._listeners = [
            self.enter_context(socket.create_server(('127.0.0.1', 0)))
            for _ in range(count)
        ]
        self.urls = [
            f'http://127.0.0.1:{listener.getsockname()[1]}/'
            for listener in self._listeners
        ]

    def are_all_called(self):
        return len(self._called(0)) == len(self._listeners)

    def answer(self, count):
        """Come to life for so many webhooks."""
        while count > 0:
            called = self._called(60)
            assert called, 'not all webhooks arrived'
            for listener in called:
                _answer_one(listener)
            count -= len(called)

    def _called(self, timeout):
        return select.select(self._listeners, [], [], timeout)[0]


def _answer_one(listener):
    with listener.accept()[0] as caller, caller.makefile('rb') as request:
        request.readline()
        headers = http.client.parse_headers(request)
        request.read(int(headers['Content-Length']))
        caller.sendall(_ANSWER)
