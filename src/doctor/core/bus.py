"""Messages between services: the database is the record, AMQP the fast path.

The sender commits a message with its own change, and publishes it as well.
The receiver claims it in the transaction that holds its effects, whether it
came by the broker or was found by polling. So nothing is lost and nothing
takes effect twice.

A handler may take only a portion of a large message and return the rest, which
then waits in the message's place.
"""

import collections
import logging
import threading
import time
import uuid
from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Any, ClassVar, NamedTuple, TypeVar

import pydantic
import sqlalchemy as sa

from doctor.core import clock, schema
from doctor.core.database import Database, Transaction
from doctor.core.lookout import Lookout
from doctor.core.loop import Loop, log_failure
from doctor.core.transport import Listener, Notification, Transport

LOG = logging.getLogger(__name__)

EXCHANGE = 'doctor'
POLL_INTERVAL = 0.25
_POLL_BATCH = 100
_REMEMBERED = 1000
# A message that comes sooner after another is part of the same burst.
_BURST_SECONDS = 0.05
_MAX_UNPUBLISHED = 10_000
_MAX_RETRY_DELAY = 60
_REST_AFTER_FAILURE = 1  # seconds without publishing, as each failure is dear
# A message keeps its place in line until it has failed this often (35 s).
_FAILURES_IN_LINE = 8
_GIVE_WAY_SECONDS = 0.0005  # for its bytes to leave, not to be confirmed
# How long, and how often, to look for a message that came before its commit.
_EXPECT_FOR, _EXPECT_INTERVAL = 0.1, 0.003

messages = schema.table(
    'messages',
    schema.key('id', schema.Id),
    schema.key('consumer', schema.Word),
    schema.required('type', schema.Id),
    schema.required('body', schema.Text),
    schema.required('created_at', schema.Time),
    schema.required('portions_done', sa.Integer),
    schema.required('failures', sa.Integer),
    schema.optional('retry_at', schema.Time),
    schema.optional('claimed_at', schema.Time),
    sa.Index(None, 'consumer', 'claimed_at', 'created_at'),
)

_WAITING = (
    sa.select(messages)
    .where(
        messages.c.consumer == sa.bindparam('receiver'),
        messages.c.claimed_at.is_(None),
        messages.c.type.in_(sa.bindparam('types', expanding=True)),
        (messages.c.failures < _FAILURES_IN_LINE)
        | (messages.c.retry_at <= sa.bindparam('now')),
    )
    .order_by(messages.c.created_at)
    .limit(_POLL_BATCH)
)
_UPDATE = messages.update().where(
    messages.c.id == sa.bindparam('message'),
    messages.c.consumer == sa.bindparam('receiver'),
)
_CLAIM = _UPDATE.where(
    messages.c.claimed_at.is_(None),
    messages.c.portions_done == sa.bindparam('after_portions'),
)


class Message(pydantic.BaseModel, frozen=True):
    """Fields may be added with defaults; any other change is a new `type`."""

    type: ClassVar[str]
    consumers: ClassVar[tuple[str, ...]]

    @property
    def urgent(self) -> bool:
        """Whether it may overtake older messages that are held up."""
        return True


class _Hello(Message, frozen=True):
    type = 'hello.v1'


M = TypeVar('M', bound=Message)
# It returns the rest of its message, if any.
Work = Callable[[Transaction], M | None]
Plan = Callable[[sa.Connection, M], Work[M]]


class _Handler(NamedTuple):
    kind: type[Message]
    plan: Plan[Any]
    first: Plan[Any]


class Outbox:
    def __init__(self, transport: Transport) -> None:
        self._transport = transport
        self._unpublished: collections.deque[Mapping[str, Any]] = (
            collections.deque(maxlen=_MAX_UNPUBLISHED)
        )
        self._drained = threading.Event()
        self._resting_until = 0.0
        # A publish can block for good, so it has a thread of its own.
        self._publisher = Loop('publishing', self._publish, interval=3600)

    def start(self) -> None:
        self._publisher.start()

    def stop(self) -> None:
        self._publisher.stop()

    def connect(self, consumer: str) -> None:
        """Open the way to a consumer now, so that no fault pays for it."""
        self._enqueue(_rows(_Hello(), [consumer]))

    def send(self, tx: Transaction, *batch: Message) -> None:
        if rows := [row for m in batch for row in _rows(m, m.consumers)]:
            tx.insert(messages, rows)
            tx.after_commit(lambda: self._enqueue(rows))

    def send_ahead(self, tx: Transaction, *batch: Message) -> None:
        """Let the urgent ones travel while the rest of `tx` is written.

        Only what has been committed can be claimed, so they take effect no
        sooner. The receiver may be waiting, so `tx` must be about to end.
        """
        rows = [(m, row) for m in batch for row in _rows(m, m.consumers)]
        tx.insert(messages, [row for _, row in rows])
        if urgent := [row for message, row in rows if message.urgent]:
            self._enqueue(urgent)
        if others := [row for message, row in rows if not message.urgent]:
            tx.after_commit(lambda: self._enqueue(others))

    def _enqueue(self, rows: Iterable[Mapping[str, Any]]) -> None:
        if time.monotonic() < self._resting_until:
            return
        self._drained.clear()
        self._unpublished.extend(rows)
        self._publisher.wake()
        # Lets the publisher have the interpreter before the caller goes on.
        self._drained.wait(_GIVE_WAY_SECONDS)

    def _publish(self) -> None:
        try:
            while self._unpublished:
                row = self._unpublished.popleft()
                topic = _topic(row['consumer'])
                self._transport.send(
                    EXCHANGE, topic, row['type'], row['id'], row['body']
                )
        except Exception as error:
            self._resting_until = time.monotonic() + _REST_AFTER_FAILURE
            self._unpublished.clear()
            LOG.warning(
                'Cannot publish, so messages wait to be polled: %s', error
            )
        self._drained.set()


class Inbox:
    def __init__(
        self,
        consumer: str,
        db: Database,
        transport: Transport,
        lookout: Lookout,
    ) -> None:
        self._consumer = consumer
        self._db = db
        self._handlers: dict[str, _Handler] = {}
        self._expected: dict[str, float] = {}  # ids, until when
        self._burst_until = 0.0
        # So that listener and poller do not both work on one message.
        self._being_heard: dict[str, threading.Event] = {}
        self._polled: collections.deque[str] = collections.deque(
            maxlen=_REMEMBERED
        )
        self._listener = Listener(
            transport, EXCHANGE, [_topic(consumer)], self._hear
        )
        unclaimed = sa.select(messages).filter_by(
            consumer=consumer, claimed_at=None
        )
        self._poller = lookout.loop(
            'message polling', self._poll, POLL_INTERVAL, unclaimed
        )
        self._purger = Loop('message purging', self._purge, interval=60)

    def on(
        self, kind: type[M], handler: Callable[[Transaction, M], M | None]
    ) -> None:
        self.plan_on(kind, lambda _, message: lambda tx: handler(tx, message))

    def plan_on(
        self, kind: type[M], plan: Plan[M], first: Plan[M] | None = None
    ) -> None:
        """`plan` only reads, so it need not wait for the sender's commit.

        `first` takes its place for the first portion of an urgent message,
        unless that is in a burst, where it would only delay the others.
        """
        self._handlers[kind.type] = _Handler(kind, plan, first or plan)

    def start(self) -> None:
        # A backlog is taken in order, before fresh news can overtake it.
        while self._poll() is not None:
            pass
        self._poller.start()
        self._purger.start()
        self._listener.start()

    def stop(self) -> None:
        self._listener.stop()
        self._poller.stop()
        self._purger.stop()

    def _hear(self, heard: Notification) -> None:
        if heard.event_type not in self._handlers or heard.id in self._polled:
            return
        self._being_heard[heard.id] = over = threading.Event()
        try:
            message = self._decode(heard.event_type, heard.payload)
            if message.urgent and self._receive(heard.id, message):
                return
            if message.urgent:
                self._expected[heard.id] = time.monotonic() + _EXPECT_FOR
        except Exception as error:
            log_failure(f'Message {heard.id}', error)
        finally:
            self._being_heard.pop(heard.id, None)
            over.set()
        self._poller.wake()

    def _poll(self) -> float | None:
        now = clock.now()
        # Unknown types are left for a newer replica.
        which = {'receiver': self._consumer, 'types': list(self._handlers)}
        with self._db.read() as connection:
            rows = connection.execute(_WAITING, which | {'now': now}).all()
        in_order, unfinished = True, False
        for row in rows:
            due = row.retry_at is None or row.retry_at <= now
            done = self._attempt(row, in_order) if due else None
            unfinished = unfinished or done is False
            in_order = in_order and (done or row.failures >= _FAILURES_IN_LINE)
        more = in_order and len(rows) == _POLL_BATCH
        expecting = self._expects_more_than({row.id for row in rows})
        if more or unfinished:
            return 0
        return _EXPECT_INTERVAL if expecting else None

    def _expects_more_than(self, found: Collection[str]) -> bool:
        for id, until in self._expected.copy().items():
            if id in found or until < time.monotonic():
                del self._expected[id]
        return bool(self._expected)

    def _attempt(self, row: sa.Row[Any], in_order: bool) -> bool | None:
        """None if it must wait; else whether this has finished it."""
        if over := self._being_heard.get(row.id):
            over.wait(POLL_INTERVAL)
            return False
        try:
            message = self._decode(row.type, row.body)
            if in_order or message.urgent:
                self._polled.append(row.id)
                return self._receive(row.id, message, row.portions_done)
        except Exception as error:
            log_failure(f'Message {row.id}', error)
            self._postpone(row.id, row.failures + 1)
        return None

    def _decode(self, type: str, body: str) -> Message:
        return self._handlers[type].kind.model_validate_json(body)

    def _receive(self, id: str, message: Message, portions: int = 0) -> bool:
        """False if a rest is left, or the message was not there to claim."""
        _, plan, first = self._handlers[message.type]
        is_fresh = not portions and time.monotonic() > self._burst_until
        if is_fresh and message.urgent and first is not plan:
            claimed, rest = self._take(id, message, 0, first)
            if not rest:
                return claimed
            message, portions = rest, 1
        claimed, rest = self._take(id, message, portions, plan)
        return claimed and not rest

    def _take(
        self, id: str, message: Message, portions: int, plan: Plan[Any]
    ) -> tuple[bool, Message | None]:
        """Whether the next portion was there to claim, and the rest."""
        which = {'message': id, 'receiver': self._consumer}

        def claim_and_handle(tx: Transaction) -> tuple[bool, Message | None]:
            work = plan(tx.connection, message)
            if not tx.changes(
                _CLAIM,
                **which,
                after_portions=portions,
                claimed_at=clock.now(),
            ):
                return False, None
            if rest := work(tx):
                tx.changes(
                    _UPDATE,
                    **which,
                    body=rest.model_dump_json(),
                    portions_done=portions + 1,
                    claimed_at=None,
                )
            return True, rest

        # No lock is held: the poller must go on if a claim waits for a sender
        # that has frozen before its commit.
        claimed, rest = self._db.write(claim_and_handle)
        if claimed:
            self._burst_until = time.monotonic() + _BURST_SECONDS
        return claimed, rest

    def _postpone(self, id: str, failures: int) -> None:
        delay = min(POLL_INTERVAL * failures**2, _MAX_RETRY_DELAY)
        which = {'message': id, 'receiver': self._consumer}
        later = {'failures': failures, 'retry_at': clock.after(delay)}
        self._db.write(lambda tx: tx.changes(_UPDATE, **which, **later))

    def _purge(self) -> None:
        # A late duplicate finds no row to claim, which is as good as claimed.
        done = messages.delete().where(
            messages.c.consumer == self._consumer,
            messages.c.claimed_at < clock.after(-600),
        )
        self._db.write(lambda tx: tx.changes(done))


def is_overdue(
    connection: sa.Connection, kind: type[Message], seconds: float
) -> bool:
    """Whether a consumer has left such a message untried for so long."""
    untried = sa.select(messages.c.id).where(
        messages.c.consumer.in_(kind.consumers),
        messages.c.claimed_at.is_(None),
        messages.c.created_at < clock.after(-seconds),
        messages.c.type == kind.type,
        messages.c.failures == 0,
    )
    return connection.execute(untried.limit(1)).first() is not None


def _rows(message: Message, consumers: Iterable[str]) -> list[dict[str, Any]]:
    row = {
        'id': str(uuid.uuid4()),
        'type': message.type,
        'body': message.model_dump_json(),
        'created_at': clock.now(),
        'portions_done': 0,
        'failures': 0,
    }
    return [row | {'consumer': consumer} for consumer in consumers]


def _topic(consumer: str) -> str:
    return f'doctor.{consumer}'
