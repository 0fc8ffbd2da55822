"""The simulator may leave fields out, but must not invent or retype any."""

import json
from pathlib import Path

import oslo_messaging
import pytest
from keystoneauth1.identity import v3
from keystoneauth1.session import Session
from oslo_config import cfg

from doctor.simulator import Simulator
from tests.contract.clouds import LabCloud, SimulatedCloud
from tests.support.waiting import wait_until

SAMPLES = Path(__file__).parent.parent / 'samples'


def differences(simulated, real, path=''):
    """Describe each simulated field that the real thing does not have."""
    if type(simulated) is not type(real):
        yield f'{path} is {simulated!r}, but really like {real!r}'
    elif isinstance(simulated, list) and simulated and real:
        yield from differences(simulated[0], real[0], f'{path}[0]')
    elif isinstance(simulated, dict):
        for key, value in simulated.items():
            if key in real:
                yield from differences(value, real[key], f'{path}/{key}')
            else:
                yield f'{path}/{key} does not exist'


class Recorder:
    """A notification endpoint that keeps the last message of each type."""

    def __init__(self):
        self.latest = {}

    def info(self, context, publisher_id, event_type, payload, metadata):
        self.latest[event_type] = publisher_id, payload


@pytest.fixture(scope='module')
def notifications():
    transport = oslo_messaging.get_notification_transport(
        cfg.ConfigOpts(), 'fake://'
    )
    targets = [
        oslo_messaging.Target(exchange='nova', topic=topic)
        for topic in ('notifications', 'versioned_notifications')
    ]
    recorder = Recorder()
    listener = oslo_messaging.get_notification_listener(
        transport, targets, [recorder], executor='threading'
    )
    listener.start(override_pool_size=1)
    with Simulator(transport=transport) as simulator:
        cloud = simulator.cloud
        server = cloud.boot('tenant-a', 'compute1')
        cloud.move(server.id, 'compute2')
        cloud.migrate(server.id)
        cloud.finish_moves()
        cloud.confirm(server.id)
        cloud.finish_moves()
        cloud.delete(server.id)
        cloud.update_service('compute1', forced_down=True)
        cloud.evacuate(cloud.servers('compute1')[0].id)
        cloud.finish_moves()
        cloud.reset_state(cloud.servers('compute1')[0].id, 'error')

    def reset_has_arrived():
        _, legacy = recorder.latest.get('compute.instance.update', ('', {}))
        _, versioned = recorder.latest.get('instance.update', ('', {}))
        payloads = legacy, versioned.get('nova_object.data', {})
        return all(payload.get('state') == 'error' for payload in payloads)

    wait_until(reset_has_arrived)
    listener.stop()
    listener.wait()
    return recorder.latest


@pytest.mark.parametrize(
    'sample',
    [
        'nova-legacy/compute.instance.create.end',
        'nova-legacy/compute.instance.delete.end',
        'nova-legacy/compute.instance.evacuate',
        'nova-legacy/compute.instance.finish_resize.end',
        'nova-legacy/compute.instance.live_migration._post.end',
        'nova-legacy/compute.instance.live_migration.post.dest.end',
        'nova-legacy/compute.instance.live_migration.pre.end',
        'nova-legacy/compute.instance.rebuild.end',
        'nova-legacy/compute.instance.resize.confirm.end',
        'nova-legacy/compute.instance.resize.end',
        'nova-legacy/compute.instance.update--error',
        'nova-versioned/instance.create.end',
        'nova-versioned/instance.delete.end',
        'nova-versioned/instance.evacuate',
        'nova-versioned/instance.live_migration_post.end',
        'nova-versioned/instance.live_migration_post_dest.end',
        'nova-versioned/instance.live_migration_pre.end',
        'nova-versioned/instance.rebuild.end',
        'nova-versioned/instance.resize.end',
        'nova-versioned/instance.resize_confirm.end',
        'nova-versioned/instance.resize_finish.end',
        'nova-versioned/instance.update--error',
        'nova-versioned/service.update--forced-down',
    ],
)
def test_notifications_look_like_the_real_ones(notifications, sample):
    real = json.loads((SAMPLES / f'{sample}.json').read_text())['message']

    publisher_id, payload = notifications[real['event_type']]

    assert list(differences(payload, real['payload'])) == []
    assert publisher_id.rstrip('123') == real['publisher_id'].rstrip('123')


def collect_replies(cloud):
    session = Session(v3.Password(**cloud.credentials('doctor')))

    def get(service_type, path):
        return session.get(
            path,
            endpoint_filter={'service_type': service_type},
            headers={'OpenStack-API-Version': 'compute 2.87'},
        ).json()

    server_id = cloud.boot('tenant-a')
    try:
        return {
            'server': get('compute', f'/servers/{server_id}'),
            'services': get('compute', f'/os-services?host={cloud.host}'),
            'hypervisors': get('compute', '/os-hypervisors/detail'),
            'ports': get('network', f'/v2.0/ports?device_id={server_id}'),
        }
    finally:
        cloud.delete(server_id)


@pytest.mark.openstack
def test_replies_look_like_the_real_ones():
    with Simulator() as simulator:
        simulated = collect_replies(SimulatedCloud(simulator))

    assert list(differences(simulated, collect_replies(LabCloud()))) == []
