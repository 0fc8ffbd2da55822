"""Receivers that take a webhook and do not answer."""

import contextlib
import select
import socket

from benchmarks.stopwatch import receive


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
        while count:
            called = self._called(60)
            assert called, 'not all webhooks arrived'
            for listener in called:
                receive(listener)
            count -= len(called)

    def _called(self, timeout):
        return select.select(self._listeners, [], [], timeout)[0]
