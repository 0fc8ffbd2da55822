import re
import uuid

import pytest

from doctor.checkup import notifications
from tests.support import servers

NOTIFICATIONS = 'nova notifications'


@pytest.fixture
def world(make_cluster):
    """Its broker has the exchanges that Doctor and Nova would have made."""
    world = make_cluster('sqlite')
    topic = f'check-{uuid.uuid4()}'
    for exchange in ('doctor', 'nova'):
        world.nova_bus.send(exchange, topic, 'hello', 'id', {})
    servers.delete_queues(world.doctor.transport_url, f'{topic}.info')
    return world


def meanwhile(world, act):
    """Act each time that the check asks Nova what has changed."""

    def hook(method, path, body, proceed):
        if path == '/servers':
            act(world.cloud.servers()[0].id)
        return proceed()

    world.sim.intercept_nova(hook)


@pytest.mark.parametrize(
    ('pattern', 'replacement', 'fix'),
    [
        (r':[^:@]*@', ':hunter2@', 'user, password'),
        (r'/[^/]*$', '/no-such-vhost', 'virtual host'),
        (r':[^:@]*@[^/]*', ':hunter2@127.0.0.1:PORT', 'start RabbitMQ'),
        (r':[^:@]*@', ':a,hunter2@', 'configuration'),
        (r':[^:@]*@', ':12/hunter2@', 'configuration'),
    ],
)
def test_a_broker_that_lets_nobody_in(idle, check, pattern, replacement, fix):
    replacement = replacement.replace('PORT', str(servers.free_port()))
    url = re.sub(pattern, replacement, servers.url_of('rabbitmq'))

    found = check(idle, DEFAULT={'transport_url': url})

    for finding in found['bus'], found[NOTIFICATIONS]:
        assert finding.result == 'failed' and fix in finding.fix


def test_one_dead_node_of_two(world, check):
    dead = f'me:hunter2@127.0.0.1:{servers.free_port()}'
    head, _, vhost = world.doctor.transport_url.rpartition('/')
    world.cloud.boot('tenant-a', 'compute1')

    found = check(world, DEFAULT={'transport_url': f'{head},{dead}/{vhost}'})

    assert found['bus'].result == 'failed'
    assert found[NOTIFICATIONS].result == 'unknown'


def test_queue_settings_that_differ(world, check):
    found = check(world, oslo_messaging_rabbit={'amqp_durable_queues': True})

    for finding in found['bus'], found[NOTIFICATIONS]:
        assert finding.result == 'failed' and 'durable' in finding.detail


def test_an_in_process_bus_hears_no_nova(idle, check):
    found = check(idle)

    assert found['bus'].result == 'ok'
    assert 'notification_transport_url' in found[NOTIFICATIONS].fix


@pytest.mark.parametrize('topic', ['notifications', 'versioned_notifications'])
def test_an_update_in_either_format_is_proof(world, check, topic):
    meanwhile(world, lambda id: world.cloud.set_metadata(id, {}))

    found = check(world, listen=60, nova={'notification_topics': topic})

    assert found[NOTIFICATIONS].result == 'ok'


@pytest.mark.parametrize(
    ('sends_others', 'fix'),
    [(False, 'set [oslo_messaging_notif'), (True, 'set [notifications]')],
)
def test_a_change_that_is_not_announced(world, check, sends_others, fix):
    def change(id):
        world.cloud.set_metadata(id, {})
        if sends_others:
            event = 'compute.instance.reboot.end'
            world.nova_bus.send('nova', 'notifications', event, 'id', {})

    world.cloud.notifying = False
    meanwhile(world, change)

    finding = check(world, listen=60)[NOTIFICATIONS]

    assert finding.result == 'failed' and finding.fix.startswith(fix)


def test_a_topic_that_nobody_has_used(world, check):
    topics = {'notification_topics': f'unused-{uuid.uuid4()}'}

    for _ in range(2):  # the first leaves no trace for the second
        finding = check(world, nova=topics)[NOTIFICATIONS]
        assert finding.result == 'failed' and 'no trace' in finding.detail


def test_a_broker_that_is_not_novas(world, check, monkeypatch):
    monkeypatch.setattr(notifications, 'EXCHANGE', f'nova-{uuid.uuid4()}')

    finding = check(world)[NOTIFICATIONS]

    assert finding.result == 'failed' and 'never used' in finding.detail
