"""Nova's and Neutron's notifications, evaluated as they arrive."""

import functools
import logging
import threading
from collections.abc import Callable, Sequence
from dataclasses import replace

import sqlalchemy as sa

from doctor.core.database import LostRaceError, Transaction
from doctor.core.loop import log_failure
from doctor.core.runtime import Runtime
from doctor.core.transport import Notification
from doctor.drivers import notifications
from doctor.inspector import queries as inspector
from doctor.inspector.links import queries as links
from doctor.notifier.evaluation import evaluator, subscribers
from doctor.notifier.events import neutron, nova
from doctor.notifier.events.event import CloudEvent, Event, Sign
from doctor.notifier.events.ports import PORT_FAILED
from doctor.notifier.sending.dispatcher import Dispatcher

LOG = logging.getLogger(__name__)

Reader = Callable[[Notification], list[CloudEvent]]

_READERS: dict[str, Reader] = {
    'nova': nova.read,
    'neutron': neutron.read,
}
_OUTAGES = (sa.exc.OperationalError, sa.exc.TimeoutError)
_SPACING = 0.02  # seconds; under a flood, one query then serves many


class Feed:
    def __init__(self, runtime: Runtime, dispatcher: Dispatcher) -> None:
        self._db = runtime.db
        self._dispatcher = dispatcher
        self._stopping = threading.Event()
        # Replicas share a pool, as each notification is to be evaluated once.
        self._listeners = [
            notifications.Listeners(
                runtime.conf,
                service,
                f'doctor-notifier.{service}',
                functools.partial(self._hear, read),
                priorities=('info', 'error'),
                spacing=_SPACING,
            )
            for service, read in _READERS.items()
        ]

    def start(self) -> None:
        for listener in self._listeners:
            listener.start()

    def stop(self) -> None:
        for listener in self._listeners:
            listener.stop()
        self._stopping.set()

    def _hear(self, read: Reader, batch: Sequence[Notification]) -> None:
        """The broker keeps the notifications until this returns."""
        news = [(heard.id, _events(read, heard)) for heard in batch]
        idle = self._unaffected([e for _, events in news for e in events])
        for id, events in news:
            self._evaluate_all(
                id, [e for e in events if e.audience not in idle]
            )

    def _unaffected(self, events: list[CloudEvent]) -> set[str]:
        """Projects on whose alarms, as they stand, no event has an effect.

        Then none has after the others either, so one look does for all.
        """
        if len(events) < 2:
            return set()
        try:
            with self._db.read() as connection:
                events = [_with_fault(connection, event) for event in events]
                effects, unweighed = subscribers.effects(connection, events)
        except Exception:  # it is met again, by the notification at fault
            return set()
        affected = [*(effect.event for effect in effects), *unweighed]
        return {e.audience for e in events} - {e.audience for e in affected}

    def _evaluate_all(self, id: str, events: list[CloudEvent]) -> None:
        while events and not self._stopping.is_set():
            try:
                events = self._evaluate(events)
            except LostRaceError:
                continue
            except _OUTAGES as error:
                log_failure(f'Notification {id}', error)
                self._stopping.wait(1)
            except Exception as error:  # tried again, it would spin
                log_failure(f'Notification {id}', error)
                return

    def _evaluate(self, events: Sequence[CloudEvent]) -> list[CloudEvent]:
        """Evaluate a portion of them, and return the rest."""
        # Most notifications concern no alarm, and cost no write.
        with self._db.read() as connection:
            events = [_with_fault(connection, event) for event in events]
            wanted, later = subscribers.effects(connection, events)
        if wanted:
            later = self._db.write(lambda tx: self._apply(tx, events))
        return [event for event in events if event in later]

    def _apply(self, tx: Transaction, events: Sequence[Event]) -> list[Event]:
        effects, later = subscribers.effects(tx.connection, events)
        evaluator.apply(tx, self._dispatcher, effects)
        return later


def _events(read: Reader, heard: Notification) -> list[CloudEvent]:
    try:
        return read(heard)
    except Exception as error:  # the rest of its batch may be sound
        LOG.warning('Cannot read %s %s: %r', heard.event_type, heard.id, error)
        return []


def _with_fault(connection: sa.Connection, event: CloudEvent) -> CloudEvent:
    """A failure during a fault of its host or link is that fault's."""
    if event.sign is not Sign.FAILED:
        return event
    fault_id = None
    if event.host:
        fault_id = inspector.fault_at(connection, event.host, event.at)
    elif event.type == PORT_FAILED:
        fault_id = links.fault_at(connection, event.resource_id, event.at)
    if fault_id is None:
        return event
    traits = {**event.traits, 'fault_id': fault_id}
    return replace(event, fault_id=fault_id, traits=traits)
