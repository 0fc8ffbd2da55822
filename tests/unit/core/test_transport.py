"""The in-process driver must behave as RabbitMQ does."""

import contextlib
import threading
import uuid

import kombu.exceptions
import oslo_messaging
import pytest

from doctor.core.runtime import running
from doctor.core.transport import BatchListener, Listener
from tests.support import servers
from tests.support.waiting import wait_until


@pytest.fixture(params=['local', 'rabbitmq'])
def broker(request, connect):
    local = request.param == 'local'
    url = 'doctor-local://' if local else servers.url_of('rabbitmq')
    transport, topic = connect(url), f'test-{uuid.uuid4()}'

    class Broker(contextlib.ExitStack):
        def listen(self, pool=None):
            heard, pool = [], pool and f'{topic}.{pool}'
            self.start(Listener, heard.append, pool)
            return heard

        def start(self, kind, handle, pool=None):
            listener = kind(transport, 'doctor', [topic], handle, pool)
            if not local:
                self.callback(
                    servers.delete_queues, url, pool or f'{topic}.info'
                )
            self.enter_context(running([listener]))

        def send(self, *payloads):
            for payload in payloads:
                transport.send('doctor', topic, 'a.type', 'an-id', payload)

    with Broker() as broker:
        yield broker


def test_notifications_arrive_whole_and_in_order(broker):
    heard = broker.listen()

    broker.send({'é': (1, None)}, *range(20))

    wait_until(lambda: len(heard) == 21)
    assert heard[0][:3] == ('an-id', 'a.type', {'é': [1, None]})
    assert [notification.payload for notification in heard[1:]] == [*range(20)]


def test_listeners_share_a_queue_and_each_pool_gets_a_copy(broker):
    one, other, pool = broker.listen(), broker.listen(), broker.listen('pool')

    broker.send(*range(10))

    wait_until(lambda: len(one + other) == len(pool) == 10)
    assert sorted(n.payload for n in one + other) == [*range(10)]


def test_what_waits_comes_as_one_batch_and_all_is_acknowledged(broker):
    batches, free = [], threading.Event()

    def handle(batch):
        batches.append([notification.payload for notification in batch])
        free.wait()

    broker.start(BatchListener, handle)
    broker.send(*range(200))  # more than the broker lets go unacknowledged
    free.set()

    wait_until(lambda: sum(map(len, batches)) == 200)
    assert [n for batch in batches for n in batch] == [*range(200)]
    assert 1 < max(map(len, batches)) <= 64


def test_a_handler_that_fails_still_gets_the_next(broker):
    heard = []
    broker.start(Listener, lambda each: heard.append(1 / each.payload))

    broker.send(0, 2)

    wait_until(lambda: heard == [0.5])


def test_a_send_that_fails_says_so(connect):
    nowhere = connect(f'rabbit://guest:guest@127.0.0.1:{servers.free_port()}/')
    failures = (
        oslo_messaging.MessageDeliveryFailure,
        kombu.exceptions.OperationalError,
    )

    with pytest.raises(failures):
        nowhere.send('doctor', 'topic', 'a.type', 'an-id', {})
