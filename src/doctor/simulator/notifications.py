"""The cloud's notifications, published in order from a thread of their own."""

import logging
import threading
import uuid
from datetime import UTC, datetime
from queue import SimpleQueue
from typing import Any

from oslo_messaging import Target, Transport

from doctor.simulator import payloads
from doctor.simulator.records import Server, Service

LOG = logging.getLogger(__name__)

LEGACY_TOPIC = 'notifications'
VERSIONED_TOPIC = 'versioned_notifications'
CONTROLLER = 'controller'
DRAIN_SECONDS = 2

# The other events have the same name in both formats.
_LEGACY_NAMES = {
    'live_migration_pre': 'live_migration.pre',
    'live_migration_post': 'live_migration._post',
    'live_migration_post_dest': 'live_migration.post.dest',
    'resize_finish': 'finish_resize',
    'resize_confirm': 'resize.confirm',
}


Context = dict[str, str]
_Outgoing = tuple[Target, Context, dict[str, Any]]


def new_context(**caller: str) -> Context:
    return {'request_id': f'req-{uuid.uuid4()}', **caller}


class Notifier:
    def __init__(self, transport: Transport | None) -> None:
        self.enabled = True
        self._transport = transport
        self._outbox: SimpleQueue[_Outgoing | None] = SimpleQueue()
        self._thread: threading.Thread | None = None

    def start(self) -> None:
        if self._transport is not None:
            self._thread = threading.Thread(
                target=self._publish,
                args=(self._transport,),
                name='simulator-notifier',
                daemon=True,
            )
            self._thread.start()

    def stop(self) -> None:
        """Send what is waiting, unless the broker makes that slow."""
        if self._thread is not None:
            self._outbox.put(None)
            self._thread.join(DRAIN_SECONDS)
            self._thread = None

    def server_updated(self, old: Server, new: Server) -> None:
        # Computes save through the conductor, so no update comes from them.
        self._announce(
            'update',
            CONTROLLER,
            payloads.legacy_update(old, new),
            payloads.versioned_update(old, new),
        )

    def server_event(
        self, event: str, server: Server, publisher: str | None
    ) -> None:
        """Announce a step such as 'reboot.end', by its versioned name."""
        self._announce(
            event,
            publisher or CONTROLLER,
            payloads.legacy_action(server),
            payloads.versioned_action(event, server),
        )

    def service_updated(self, service: Service) -> None:
        self._enqueue(
            VERSIONED_TOPIC,
            'service.update',
            f'nova-compute:{service.host}',
            payloads.versioned_service(service),
            new_context(),
        )

    def port_event(
        self, event: str, payload: payloads.Payload, context: Context
    ) -> None:
        publisher = f'network.{CONTROLLER}'
        self._enqueue(
            LEGACY_TOPIC,
            f'port.{event}',
            publisher,
            payload,
            context,
            'neutron',
        )

    def _announce(
        self,
        event: str,
        publisher: str,
        legacy: payloads.Payload,
        versioned: payloads.Payload,
    ) -> None:
        action, dot, phase = event.partition('.')
        legacy_event = _LEGACY_NAMES.get(action, action) + dot + phase
        binary = 'nova-api' if event == 'evacuate' else 'nova-compute'
        context = new_context()
        self._enqueue(
            LEGACY_TOPIC,
            f'compute.instance.{legacy_event}',
            f'compute.{publisher}',
            legacy,
            context,
        )
        self._enqueue(
            VERSIONED_TOPIC,
            f'instance.{event}',
            f'{binary}:{publisher}',
            versioned,
            context,
        )

    def _enqueue(
        self,
        topic: str,
        event_type: str,
        publisher_id: str,
        payload: payloads.Payload,
        context: Context,
        exchange: str = 'nova',
    ) -> None:
        if self._transport is None or not self.enabled:
            return
        envelope = {
            'message_id': str(uuid.uuid4()),
            'publisher_id': publisher_id,
            'event_type': event_type,
            'priority': 'INFO',
            'payload': payload,
            'timestamp': f'{datetime.now(UTC):%Y-%m-%d %H:%M:%S.%f}',
        }
        # oslo's own Notifier can only use the configured exchange.
        target = Target(exchange=exchange, topic=f'{topic}.info')
        self._outbox.put((target, context, envelope))

    def _publish(self, transport: Transport) -> None:
        for target, context, envelope in iter(self._outbox.get, None):
            try:
                transport._send_notification(
                    target, context, envelope, version=2.0, retry=0
                )
            except Exception as error:  # Nova, too, logs it and goes on.
                LOG.warning('Lost %s: %s', envelope['event_type'], error)
