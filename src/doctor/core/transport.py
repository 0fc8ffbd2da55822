"""Sending and hearing oslo.messaging notifications."""

import itertools
import logging
import queue
import threading
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import oslo_messaging
from oslo_config import cfg
from oslo_messaging._drivers import impl_rabbit
from stevedore.exception import NoMatches

from doctor.core import clock, liveness, local_transport, queues
from doctor.core.config import ConfigError
from doctor.core.loop import Connector, log_failure

LOG = logging.getLogger(__name__)

# oslo's defaults take a minute to notice a dead broker, and many seconds to
# find it again.
_RABBIT_DEFAULTS = {
    'heartbeat_timeout_threshold': 10,
    'kombu_reconnect_delay': 0.1,
    'rabbit_retry_backoff': 0,
    'rabbit_interval_max': 1,
    'rabbit_qos_prefetch_count': 64,
}
_END = object()


class Notification(NamedTuple):
    id: str
    event_type: str
    payload: Any
    timestamp: str
    context: Mapping[str, Any] = {}  # of the request that caused it


def register_options(conf: cfg.ConfigOpts) -> None:
    conf.register_opts(oslo_messaging.transport._transport_opts)
    conf.set_default('transport_url', f'{local_transport.SCHEME}://')
    conf.register_opts(impl_rabbit.rabbit_opts, 'oslo_messaging_rabbit')
    for name, value in _RABBIT_DEFAULTS.items():
        conf.set_default(name, value, 'oslo_messaging_rabbit')


def hosts_in(conf: cfg.ConfigOpts, url: str) -> list[str]:
    """None in a bad URL, which is for those who connect to report."""
    try:
        hosts = oslo_messaging.TransportURL.parse(conf, url).hosts
    except (oslo_messaging.MessagingException, ValueError):
        return []
    return [host.hostname for host in hosts]


def open_transport(
    kind: Callable[..., Any],
    conf: cfg.ConfigOpts,
    section: str,
    option: str,
    url: str | None = None,
    on_redeclared: Callable[[], None] = lambda: None,
) -> Any:
    """`url` is one of the option's values, if it has several."""
    if url is None:
        url = (conf if section == 'DEFAULT' else conf[section])[option]
    try:
        transport = kind(conf, url)
    except (oslo_messaging.MessagingException, NoMatches, ValueError):
        # oslo's own words would quote the URL, password and all.
        problem = 'not a transport URL such as rabbit://USER:PASS@HOST/'
        raise ConfigError(section, option, problem) from None
    queues.adapt(transport, on_redeclared)
    return transport


class Transport:
    """One broker. Nothing connects until it is used.

    `on_gap` is called once its listeners hear again, after a time in which
    they could not.
    """

    def __init__(
        self,
        conf: cfg.ConfigOpts,
        section: str = 'DEFAULT',
        option: str = 'transport_url',
        url: str | None = None,
        on_gap: Callable[[], None] = lambda: None,
    ) -> None:
        kind = oslo_messaging.get_notification_transport
        self.oslo = open_transport(kind, conf, section, option, url, on_gap)
        self.on_gap = on_gap

    def send(
        self, exchange: str, topic: str, event_type: str, id: str, payload: Any
    ) -> None:
        """Publish once, and raise if the broker did not take it."""
        envelope = {
            'message_id': id,
            'publisher_id': 'doctor',
            'event_type': event_type,
            'priority': 'INFO',
            'payload': payload,
            'timestamp': str(clock.now().replace(tzinfo=None)),
        }
        target = oslo_messaging.Target(exchange, f'{topic}.info')
        # The public Notifier swallows every error and retries without end.
        with liveness.waiting():
            self.oslo._send_notification(target, {}, envelope, 2.0, retry=0)

    def close(self) -> None:
        self.oslo.cleanup()


class BatchListener:
    """Hands notifications to `handle` in order, all that wait at once.

    After one batch has begun, the next gathers for `spacing` seconds. It
    connects in the background, because a service must work while the broker
    is down.
    """

    _most = 64

    def __init__(
        self,
        transport: Transport,
        exchange: str,
        topics: Iterable[str],
        handle: Callable[[Sequence[Notification]], None],
        pool: str | None = None,
        priorities: Iterable[str] = ('info',),
        spacing: float = 0,
    ) -> None:
        self._transport = transport
        targets = [oslo_messaging.Target(exchange, t) for t in topics]
        self._sources = set(itertools.product(targets, priorities))
        self._handle = handle
        self._pool = pool
        self._spacing = spacing
        self._source: Any = None
        self._waiting: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self._connected = threading.Event()
        self._is_late = self._stopped = False
        self._name = f'listening on exchange {exchange}'
        self._connector = Connector(self._name, self._connect, interval=2)
        self._worker = threading.Thread(
            target=self._work, name=self._name, daemon=True
        )

    def start(self) -> None:
        self._connector.start()
        with liveness.waiting():
            if not self._connected.wait(2):
                self._is_late = True
                LOG.warning('Not yet %s; still trying', self._name)

    def stop(self) -> None:
        self._stopped = True
        # An idle listener takes five seconds to notice; nobody waits for it.
        threading.Thread(target=self._disconnect, daemon=True).start()

    def _connect(self) -> None:
        if self._source:
            return  # from here on oslo.messaging reconnects by itself
        # oslo's own batches wait for a timer, and are sorted by priority.
        source = self._transport.oslo._listen_for_notifications(
            self._sources, self._pool, batch_size=1, batch_timeout=None
        )
        source.start(lambda incoming: self._waiting.put(*incoming))
        self._source = source
        self._worker.start()
        self._connected.set()
        if self._is_late:
            self._transport.on_gap()

    def _work(self) -> None:
        waiting, next_at = self._waiting, 0.0
        with liveness.vital(self._name):
            while (first := waiting.get()) is not _END:
                pause = next_at - time.monotonic()
                if pause > 0 and waiting.qsize() < self._most // 2:
                    time.sleep(pause)
                next_at = time.monotonic() + self._spacing
                # `_END` comes only after the stop, and so is never counted.
                more = min(waiting.qsize(), self._most - 1)
                more = 0 if self._stopped else more
                self._take([first, *(waiting.get() for _ in range(more))])

    def _take(self, batch: list[Any]) -> None:
        try:
            if not self._stopped:
                with liveness.working(self._name):
                    self._handle(
                        [_as_notification(incoming) for incoming in batch]
                    )
        except Exception as error:  # requeued, it would spin
            id = batch[0].message.get('message_id')
            log_failure(f'Notification {id}', error)
        for incoming in batch:
            # What a stop may have cut short is left for the next listener.
            if self._stopped:
                incoming.requeue()
            else:
                incoming.acknowledge()

    def _disconnect(self) -> None:
        self._connector.stop()
        if self._source:
            self._source.stop()
            self._waiting.put(_END)
            self._worker.join()
            self._source.cleanup()


class Listener(BatchListener):
    """Hands them over one at a time."""

    _most = 1

    def __init__(
        self,
        transport: Transport,
        exchange: str,
        topics: Iterable[str],
        handle: Callable[[Notification], None],
        pool: str | None = None,
    ) -> None:
        super().__init__(
            transport, exchange, topics, lambda batch: handle(*batch), pool
        )


def _as_notification(incoming: Any) -> Notification:
    fields = 'message_id', 'event_type', 'payload', 'timestamp'
    id, event_type, payload, timestamp = map(incoming.message.get, fields)
    return Notification(id, event_type, payload, timestamp, incoming.ctxt)
