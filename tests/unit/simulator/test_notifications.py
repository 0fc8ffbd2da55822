import threading

import pytest

from doctor.simulator import Simulator
from tests.support.waiting import wait_until


class Broker:
    """Stands in for a transport, to see messages in the order of sending."""

    def __init__(self):
        self.messages = []
        self.failures = 0
        self.accepting = threading.Event()
        self.accepting.set()

    def _send_notification(self, target, context, message, version, retry):
        self.accepting.wait()
        if self.failures:
            self.failures -= 1
            raise ConnectionError('the broker is down')
        self.messages.append((target.topic, message))

    def versioned(self):
        return [
            (message['event_type'], message['payload']['nova_object.data'])
            for topic, message in self.messages
            if topic == 'versioned_notifications.info'
        ]


@pytest.fixture
def broker():
    return Broker()


@pytest.fixture
def simulator(broker):
    with Simulator(transport=broker) as simulator:
        yield simulator


@pytest.fixture
def server(simulator):
    return simulator.cloud.servers('compute1')[0]


def test_a_live_migration_ends_by_naming_the_old_host(
    simulator, broker, server
):
    simulator.cloud.move(server.id, 'compute2')
    simulator.stop()

    assert [(event, data['host']) for event, data in broker.versioned()] == [
        ('instance.update', 'compute1'),
        ('instance.live_migration_pre.start', 'compute1'),
        ('instance.live_migration_pre.end', 'compute1'),
        ('instance.live_migration_post.start', 'compute1'),
        ('instance.live_migration_post_dest.start', 'compute1'),
        ('instance.update', 'compute2'),
        ('instance.live_migration_post_dest.end', 'compute2'),
        ('instance.live_migration_post.end', 'compute1'),
    ]
    assert simulator.cloud.server(server.id).host == 'compute2'


def test_an_update_carries_the_time_of_the_save_before(
    simulator, broker, server
):
    cloud = simulator.cloud
    wait_until(lambda: cloud.now() > server.updated_at, 'the next second')

    cloud.reset_state(server.id, 'error')
    simulator.stop()

    ((_, data),) = broker.versioned()
    assert data['updated_at'] == f'{server.updated_at:%Y-%m-%dT%H:%M:%SZ}'
    assert cloud.server(server.id).updated_at > server.updated_at


def test_nothing_is_sent_later_for_a_quiet_spell(simulator, broker, server):
    simulator.cloud.notifying = False
    simulator.cloud.set_state(server.id, 'paused')
    simulator.cloud.notifying = True
    simulator.cloud.set_state(server.id, 'stopped')
    simulator.stop()

    assert [data['state'] for _, data in broker.versioned()] == ['stopped']


def test_a_slow_broker_holds_nothing_up(simulator, broker, server):
    broker.accepting.clear()

    simulator.cloud.delete(server.id)

    assert broker.messages == []
    broker.accepting.set()
    assert wait_until(
        lambda: 'instance.delete.end' in dict(broker.versioned())
    )


def test_a_failed_send_loses_only_that_message(simulator, broker, server):
    broker.failures = 1

    simulator.cloud.reset_state(server.id, 'error')
    simulator.stop()

    assert [topic for topic, _ in broker.messages] == [
        'versioned_notifications.info'
    ]
