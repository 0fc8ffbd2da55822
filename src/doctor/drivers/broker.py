"""Looking at a RabbitMQ broker, and leaving nothing behind on it."""

import contextlib
import uuid
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import amqp
import oslo_messaging
from oslo_config import cfg
from oslo_messaging._drivers import common, impl_rabbit

from doctor.core.config import ConfigError
from doctor.core.loop import OutageError
from doctor.core.transport import Transport


class BrokerError(OutageError):
    """The broker is out of reach, or broke off."""


class LoginError(BrokerError):
    """It refuses the user, the virtual host or the access."""


class Node(NamedTuple):
    """One of the hosts in a transport URL."""

    conf: Any
    url: oslo_messaging.TransportURL

    @property
    def address(self) -> str:
        host = self.url.hosts[0]
        vhost = (self.url.virtual_host or '').lstrip('/')
        return f'{host.hostname}:{host.port or 5672}/{vhost}'

    @contextlib.contextmanager
    def connect(self) -> Iterator['Broker']:
        """Once, with the TLS and queue settings that the services use."""
        try:
            connection = impl_rabbit.Connection(
                self.conf, self.url, common.PURPOSE_LISTEN, retry=0
            )
            with contextlib.closing(connection):
                yield Broker(connection)
        except (amqp.AccessRefused, amqp.NotAllowed) as error:
            raise LoginError(error.reply_text) from error
        except OutageError:
            raise
        except Exception as error:  # of kombu, amqp, ssl or the socket
            raise BrokerError(str(error) or type(error).__name__) from error


def nodes(
    conf: cfg.ConfigOpts, section: str, option: str, text: str
) -> list[Node]:
    """Those of a URL in the option. None if it is not RabbitMQ's."""
    driver = Transport(conf, section, option, text).oslo._driver
    if not isinstance(driver, impl_rabbit.RabbitDriver):
        return []
    url = driver._url
    # Otherwise a part of the password would be taken for a host.
    if not url.hosts or (
        '@' in text and not all(h.username for h in url.hosts)
    ):
        problem = 'not rabbit://USER:PASS@HOST/, with PASS percent-encoded'
        raise ConfigError(section, option, problem)
    return [
        Node(
            driver.conf,
            oslo_messaging.TransportURL(
                conf, url.transport, url.virtual_host, [host], url.query
            ),
        )
        for host in url.hosts
    ]


class Broker:
    def __init__(self, connection: Any) -> None:
        self._oslo = connection
        self._heard: list[str] = []

    def has_exchange(self, name: str) -> bool:
        with contextlib.suppress(amqp.NotFound):
            self._channel().exchange_declare(name, 'topic', passive=True)
            return True
        return False

    def has_queue(self, name: str) -> bool:
        with contextlib.suppress(amqp.NotFound):
            self._channel().queue_declare(name, passive=True)
            return True
        return False

    def disagreement(self, exchange: str) -> str | None:
        """How an exchange differs from what the services would declare."""
        if not self.has_exchange(exchange):
            return None
        try:  # declaring one that exists only compares
            self._channel().exchange_declare(
                exchange,
                'topic',
                durable=self._oslo.durable,
                auto_delete=self._oslo.amqp_auto_delete,
            )
        except amqp.PreconditionFailed as error:
            return str(error.reply_text)
        return None

    def overhear(self, exchange: str, keys: Iterable[str]) -> None:
        """Take copies, on a queue that ends with the connection."""
        channel, queue = self._channel(), f'doctor-check.{uuid.uuid4().hex}'
        channel.queue_declare(queue, exclusive=True)
        for key in keys:
            channel.queue_bind(queue, exchange, key)
        channel.basic_consume(queue, no_ack=True, callback=self._note)

    def next_event_type(self, timeout: float) -> str | None:
        """Of a notification that was overheard, if one comes in time."""
        connection = self._oslo.connection
        connection.heartbeat_check()
        if not self._heard:
            with contextlib.suppress(TimeoutError):
                connection.drain_events(timeout=timeout)
        return self._heard.pop(0) if self._heard else None

    def _note(self, raw: Any) -> None:
        message = raw.channel.message_to_python(raw)
        with contextlib.suppress(Exception):  # not every message is one
            body = common.deserialize_msg(message.payload)
            self._heard.append(str(body['event_type']))

    def _channel(self) -> Any:
        # A refusal closes the channel on which it comes.
        return self._oslo.connection.channel()
