"""Doctor's queues on a real RabbitMQ."""

import contextlib
import threading
import uuid

import amqp
import kombu
import pytest

from doctor.cmd import options
from doctor.core import queues, rpc
from doctor.core.runtime import running
from doctor.core.transport import Listener, Transport
from tests.support import servers
from tests.support.valve import Valve
from tests.support.waiting import wait_until


@pytest.fixture
def url():
    return servers.url_of('rabbitmq')


@pytest.fixture
def name(url):
    name = f'doctor.test-{uuid.uuid4()}'
    yield name
    servers.delete_queues(url, name, f'{name}.info', f'{name}.host')


@pytest.fixture
def conf(tmp_path, url):
    path = tmp_path / 'doctor.conf'
    path.write_text(f'[DEFAULT]\ntransport_url = {url}\n')
    return options.load([f'--config-file={path}'])


def declare(url, queue, **how):
    with kombu.Connection(url.replace('rabbit:', 'amqp:', 1)) as connection:
        channel = connection.default_channel
        return channel.queue_declare(queue, auto_delete=False, **how)


def test_every_kind_of_queue_is_bounded(conf, url, name):
    transport = Transport(conf)
    parts = [
        Listener(transport, 'doctor', [name], print),
        rpc.Server(
            rpc.transport(conf, 'provisioning'), name, 'host', '1.0', []
        ),
        Listener(transport, 'doctor', [name], print, f'{name}.pool'),
    ]
    with running(parts):
        for queue in (name, f'{name}.host', f'{name}.info', f'{name}.pool'):
            with pytest.raises(amqp.PreconditionFailed):
                declare(url, queue)
            declare(url, queue, arguments=queues.LIMITS)
    servers.delete_queues(url, f'{name}.pool')


def test_a_full_queue_drops_its_oldest(conf, url, name, monkeypatch):
    monkeypatch.setitem(queues.LIMITS, 'x-max-length-bytes', 10_000)
    transport, heard = Transport(conf), []
    with running([Listener(transport, 'doctor', [name], print)]):
        pass
    wait_until(
        lambda: not declare(url, f'{name}.info', passive=True).consumer_count
    )
    for number in range(100):
        transport.send('doctor', name, 'a.type', str(number), 'x' * 1000)

    with running([Listener(transport, 'doctor', [name], heard.append)]):
        wait_until(lambda: heard and heard[-1].id == '99')

    assert len(heard) < 10


def test_a_sender_makes_no_queue(conf, url, name):
    Transport(conf).send('doctor', name, 'a.type', 'an-id', {})

    with pytest.raises(amqp.NotFound):
        declare(url, f'{name}.info', passive=True)


def test_a_listener_tells_of_each_time_in_which_it_was_deaf(conf, url, name):
    gap = threading.Event()
    with contextlib.ExitStack() as stack:
        valve = stack.enter_context(Valve(url))
        transport = Transport(conf, url=valve.url, on_gap=gap.set)
        stack.enter_context(
            running([Listener(transport, 'doctor', [name], id)])
        )
        assert not gap.is_set()

        valve.open()
        wait_until(gap.is_set)

        gap.clear()
        valve.close()
        valve.open()
        wait_until(gap.is_set)
