"""What Doctor needs of RabbitMQ's queues, and oslo.messaging cannot be told.

It reaches into the driver, so tests pin it on a real broker.
"""

import functools
from collections.abc import Callable
from typing import Any

from oslo_messaging._drivers import impl_rabbit

# A full queue drops its oldest. These can never change, since RabbitMQ refuses
# to declare a queue that exists with others; a policy can still lower them.
LIMITS = {
    'x-max-length-bytes': 128 * 2**20,
    'x-expires': 7 * 24 * 3600 * 1000,  # ms without a consumer
}
_OWN = ('doctor.', 'doctor-')


def adapt(transport: Any, on_redeclared: Callable[[], None]) -> None:
    """Bound Doctor's queues, and tell when one had to be declared again."""
    if isinstance(driver := transport._driver, impl_rabbit.RabbitDriver):
        driver._connection_pool.connection_cls = functools.partial(
            _Connection, on_redeclared
        )


class _Connection(impl_rabbit.Connection):  # type: ignore[misc]
    def __init__(
        self, on_redeclared: Callable[[], None], *args: Any, **kwargs: Any
    ) -> None:
        self._on_redeclared = on_redeclared
        super().__init__(*args, **kwargs)

    def declare_consumer(self, consumer: Any) -> Any:
        if consumer.type == 'topic' and consumer.queue_name.startswith(_OWN):
            consumer.queue_arguments |= LIMITS
        declared = super().declare_consumer(consumer)
        declare = consumer.declare

        def declare_again(connection: object) -> None:
            declare(connection)
            self._on_redeclared()

        consumer.declare = declare_again
        return declared

    def _publish_and_creates_default_queue(
        self, exchange: Any, msg: object, routing_key: str, *options: Any
    ) -> None:
        publish = super()._publish_and_creates_default_queue
        if routing_key.startswith('doctor.'):
            # A consumer that has no queue yet finds this in the database.
            publish = self._publish
        publish(exchange, msg, routing_key, *options)
