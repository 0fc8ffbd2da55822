import contextlib
import threading

import pytest
import sqlalchemy as sa

from doctor.core.bus import Inbox, Message, Outbox, messages
from doctor.core.database import Database
from doctor.core.lookout import Lookout
from doctor.core.runtime import running
from doctor.core.transport import Notification
from tests.support.waiting import wait_until


class Number(Message, frozen=True):
    type = 'number.v1'
    consumers = ('counter',)

    value: int

    @property
    def urgent(self):
        return self.value >= 0


class FromTheFuture(Number, frozen=True):
    type = 'number.v2'


@pytest.fixture
def bus(db, local_transport):
    class Bus(contextlib.ExitStack):
        outbox = Outbox(local_transport)
        planned = []

        def send(self, *values, kind=Number):
            batch = [kind(value=value) for value in values]
            db.write(lambda tx: self.outbox.send(tx, *batch))

        def send_ahead(self, value, before_commit):
            def work(tx):
                self.outbox.send_ahead(tx, Number(value=value))
                before_commit()

            db.write(work)

        def listen(self, handler=lambda tx, message: None, db=db, first=None):
            """Returns the values whose handling has been committed."""
            handled = []

            def handle(tx, message):
                tx.after_commit(lambda: handled.append(message.value))
                return handler(tx, message)

            def plan(connection, message):
                self.planned.append(message.value)
                return lambda tx: handle(tx, message)

            lookout = Lookout(db)
            inbox = Inbox('counter', db, local_transport, lookout)
            inbox.plan_on(Number, plan, first)
            self.enter_context(running([lookout, inbox]))
            return handled

        def unclaimed(self):
            query = sa.select(messages.c.type).filter_by(claimed_at=None)
            with db.read() as connection:
                return connection.scalars(query).all()

    with Bus() as bus:
        yield bus


def test_a_message_takes_effect_once_among_rival_consumers(bus):
    bus.enter_context(running([bus.outbox]))
    rivals = [bus.listen() for _ in range(3)]

    bus.send(*range(150))

    wait_until(lambda: not bus.unclaimed())
    bus.close()
    wait_until(lambda: sum(map(len, rivals)) >= 150)
    assert sorted(v for handled in rivals for v in handled) == [*range(150)]


def test_the_broker_alone_brings_a_message(bus, monkeypatch):
    monkeypatch.setattr('doctor.core.bus.POLL_INTERVAL', 3600)
    bus.send(1)
    handled = bus.listen()
    wait_until(lambda: handled == [1])  # that was the only poll
    bus.enter_context(running([bus.outbox]))

    bus.send(2)

    wait_until(lambda: handled == [1, 2])


def test_a_message_sent_ahead_takes_effect_only_if_committed(
    bus, db, monkeypatch
):
    monkeypatch.setattr('doctor.core.bus.POLL_INTERVAL', 3600)
    monkeypatch.setattr('doctor.core.bus._EXPECT_FOR', 3600)
    bus.enter_context(running([bus.outbox]))
    handled = bus.listen()

    def let_it_arrive(value):
        if not db.is_sqlite:  # there the receiver waits even to begin
            wait_until(lambda: value in bus.planned)
        assert not handled

    def change_our_mind():
        let_it_arrive(1)
        raise ValueError

    with pytest.raises(ValueError):
        bus.send_ahead(1, change_our_mind)
    bus.send_ahead(2, lambda: let_it_arrive(2))

    wait_until(lambda: handled)
    assert handled == [2]


def test_sending_ahead_keeps_the_order_of_a_batch(bus, db):
    batch = [Number(value=value) for value in (1, -1, 2, -2)]
    db.write(lambda tx: bus.outbox.send_ahead(tx, *batch))

    handled = bus.listen()

    assert handled == [1, -1, 2, -2]


@pytest.mark.parametrize(
    'database_url', ['mysql', 'postgresql'], indirect=True
)
def test_a_sender_that_freezes_before_its_commit_holds_up_no_other(
    bus, database_url
):
    bus.enter_context(running([bus.outbox]))
    patient = Database(database_url, timeout=3600)
    bus.callback(patient.close)
    handled = bus.listen(db=patient)

    def freeze():
        wait_until(lambda: bus.planned)
        bus.send(2)
        wait_until(lambda: handled == [2])

    bus.send_ahead(1, freeze)

    wait_until(lambda: handled == [2, 1])


def test_what_was_never_published_is_polled_in_order(bus):
    bus.send(*range(120))

    handled = bus.listen()

    wait_until(lambda: len(handled) == 120)
    assert handled == [*range(120)]


def test_only_urgent_messages_overtake_a_failing_one(bus):
    mended = threading.Event()

    def choke_on_one(tx, message):
        if message.value == 1 and not mended.is_set():
            raise ValueError

    handled = bus.listen(choke_on_one)
    bus.send(1, -1, 2)
    wait_until(lambda: handled == [2])

    mended.set()

    wait_until(lambda: handled == [2, 1, -1])


def test_each_portion_takes_effect_once_and_keeps_its_place(bus):
    bus.enter_context(running([bus.outbox]))
    order = []

    def count_down(tx, message):
        order.append(message.value)
        return Number(value=message.value - 1) if message.value > 0 else None

    for _ in range(3):
        bus.listen(count_down)

    bus.send(30)
    bus.send(-1)

    wait_until(lambda: not bus.unclaimed())
    assert order == [*range(30, -2, -1)]


def test_only_the_first_urgent_portion_of_a_burst_has_its_own_plan(
    bus, monkeypatch
):
    monkeypatch.setattr('doctor.core.bus._BURST_SECONDS', 3600)

    def count_down(tx, message):
        return Number(value=message.value - 1) if message.value > 0 else None

    def halve(connection, message):
        return lambda tx: Number(value=message.value // 2)

    bus.send(6)
    bus.send(2)

    handled = bus.listen(count_down, first=halve)

    assert sorted(handled) == [0, 0, 1, 1, 2, 2, 3]


@pytest.mark.parametrize('order', ['heard first', 'polled first'])
def test_listener_and_poller_do_not_both_plan_a_message(
    bus, db, local_transport, order
):
    bus.send(1)
    with db.read() as connection:
        row = connection.execute(sa.select(messages)).one()
    inbox, planned = Inbox('counter', db, local_transport, Lookout(db)), []
    heard = Notification(row.id, row.type, row.body, '')
    ways = [lambda: inbox._hear(heard), inbox._poll]
    first, second = ways if order == 'heard first' else ways[::-1]

    def plan(connection, message):
        planned.append(message.value)
        if len(planned) == 1:
            second()
        return lambda tx: None

    inbox.plan_on(Number, plan)

    first()

    assert (planned, bus.unclaimed()) == ([1], [])


def test_an_unknown_type_is_left_for_a_newer_replica(bus):
    bus.enter_context(running([bus.outbox]))
    handled = bus.listen()

    bus.send(1, kind=FromTheFuture)
    bus.send(2)

    wait_until(lambda: handled == [2])
    assert bus.unclaimed() == ['number.v2']
