"""Sending and hearing oslo.messaging notifications."""

import logging
import threading
import types
from collections.abc import Callable, Iterable, Mapping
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


class Listener:
    """Hands notifications to `handle`, one at a time and in order.

    It connects in the background, because a service must work while the
    broker is down.
    """

    def __init__(
        self,
        transport: Transport,
        exchange: str,
        topics: Iterable[str],
        handle: Callable[[Notification], None],
        pool: str | None = None,
        priorities: Iterable[str] = ('info',),
    ) -> None:
        self._transport = transport
        # oslo.messaging listens at the priorities that it finds methods for.
        self._endpoint = types.SimpleNamespace(
            **dict.fromkeys(priorities, self._receive)
        )
        self._targets = [oslo_messaging.Target(exchange, t) for t in topics]
        self._handle = handle
        self._pool = pool
        self._server: Any = None
        self._connected = threading.Event()
        self._is_late = self._stopped = False
        self._name = f'listening on exchange {exchange}'
        self._connector = Connector(self._name, self._connect, interval=2)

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

    def _receive(
        self,
        context: Mapping[str, Any],
        publisher_id: str,
        event_type: str,
        payload: Any,
        metadata: dict[str, str],
    ) -> str:
        id, timestamp = metadata['message_id'], metadata['timestamp']
        heard = Notification(id, event_type, payload, timestamp, context)
        try:
            if not self._stopped:
                with liveness.working(self._name):
                    self._handle(heard)
        except Exception as error:  # requeued, it would spin
            log_failure(f'Notification {id}', error)
        # What a stop may have cut short is left for the next listener.
        result = oslo_messaging.NotificationResult
        return str(result.REQUEUE if self._stopped else result.HANDLED)

    def _connect(self) -> None:
        if self._server:
            return  # from here on oslo.messaging reconnects by itself
        server = oslo_messaging.get_notification_listener(
            self._transport.oslo,
            self._targets,
            [self._endpoint],
            allow_requeue=True,
            pool=self._pool,
        )
        server.start(override_pool_size=1)
        self._server = server
        self._connected.set()
        if self._is_late:
            self._transport.on_gap()

    def _disconnect(self) -> None:
        self._connector.stop()
        if self._server:
            self._server.stop()
            self._server.wait()
