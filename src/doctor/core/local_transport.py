"""`doctor-local://`: an oslo.messaging driver for one process.

It carries notifications only, and keeps nothing for a listener that is not
there yet: the database replays what matters. oslo's own `fake://` polls, which
costs 25 ms a hop.
"""

import collections
import itertools
import json
import threading
from collections.abc import Iterable
from typing import Any

from oslo_messaging import Target
from oslo_messaging._drivers import base

SCHEME = 'doctor-local'

# (virtual host, exchange, routing key) -> queue name -> its consumers
_Address = tuple[str, str, str]
_bindings: dict[_Address, dict[str, list['_Listener']]] = (
    collections.defaultdict(lambda: collections.defaultdict(list))
)
_lock = threading.Lock()
_turn = itertools.count()


class _Incoming(base.IncomingMessage):  # type: ignore[misc]
    def requeue(self) -> None:
        """Asked for only as the process ends, and its queues with it."""


class _Listener(base.Listener):  # type: ignore[misc]
    def __init__(self, queues: list[tuple[_Address, str]]) -> None:
        super().__init__(batch_size=1, batch_timeout=None)
        self._queues = queues

    def start(self, on_incoming_callback: Any) -> None:
        super().start(on_incoming_callback)
        with _lock:
            for address, queue in self._queues:
                _bindings[address][queue].append(self)

    def stop(self) -> None:
        with _lock:
            for address, queue in self._queues:
                _bindings[address][queue].remove(self)
        super().stop()

    def cleanup(self) -> None:
        """There is no connection to close."""


class LocalDriver(base.BaseDriver):  # type: ignore[misc]
    def require_features(self, requeue: bool = False) -> None:
        """Nothing that a listener asks for is refused."""

    def send_notification(
        self,
        target: Target,
        ctxt: Any,
        message: Any,
        version: float,
        retry: int | None = None,
    ) -> None:
        wire = json.dumps([ctxt, message])
        with _lock:
            queues = _bindings[self._address(target, target.topic)]
            for consumers in filter(None, queues.values()):
                listener = consumers[next(_turn) % len(consumers)]
                # This only hands the message to the listener's own thread.
                listener.on_incoming_callback([_Incoming(*json.loads(wire))])

    def listen_for_notifications(
        self,
        targets_and_priorities: Iterable[tuple[Target, str]],
        pool: str | None,
        batch_size: int,
        batch_timeout: float | None,
    ) -> _Listener:
        queues = []
        for target, priority in targets_and_priorities:
            routing_key = f'{target.topic}.{priority}'
            address = self._address(target, routing_key)
            queues.append((address, pool or routing_key))
        return _Listener(queues)

    def send(self, *args: Any, **kwargs: Any) -> None:
        raise base.TransportDriverError(f'{SCHEME}:// carries no RPC')

    listen = send

    def cleanup(self) -> None:
        """There is no connection to close."""

    def _address(self, target: Target, routing_key: str) -> _Address:
        exchange = target.exchange or self._default_exchange
        return self._url.virtual_host or '', exchange, routing_key
