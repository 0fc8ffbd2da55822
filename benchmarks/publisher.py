"""A way for the simulator to publish as quickly as a whole cloud does.

oslo.messaging waits for the broker to confirm each message, so one thread of
it cannot stand for hundreds of hosts.
"""

import contextlib
import json
import uuid

import amqp
import kombu

_PERSISTENT = 2


class Publisher(contextlib.ExitStack):
    """It stands in for a transport. Listeners must declare the exchanges."""

    def __init__(self, url):
        super().__init__()
        self.count = 0
        connection = kombu.Connection(url.replace('rabbit', 'amqp', 1))
        self._channel = self.enter_context(connection).default_channel

    def _send_notification(self, target, context, message, **_):
        message |= {f'_context_{key}': context[key] for key in context}
        message['_unique_id'] = uuid.uuid4().hex
        envelope = {'oslo.version': '2.0', 'oslo.message': json.dumps(message)}
        self._channel.basic_publish(
            amqp.Message(
                json.dumps(envelope),
                content_type='application/json',
                content_encoding='utf-8',
                delivery_mode=_PERSISTENT,
            ),
            target.exchange,
            target.topic,
        )
        self.count += 1
