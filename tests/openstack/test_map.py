"""The map follows real Nova by its notifications alone."""

import pytest

from tests.lab.labtool import processes, servers
from tests.support.waiting import wait_until

pytestmark = pytest.mark.openstack


@pytest.mark.parametrize('topic', ['notifications', 'versioned_notifications'])
def test_the_map_is_right_without_a_snapshot(lab, topic):
    (marker,) = servers.seed('compute2', 1, 'tenant-b')
    lab.doctor.configure(nova={'notification_topics': topic})
    lab.doctor.start('inspector', 'api')  # its one snapshot is taken now

    def assert_mapped(host):
        # Once a later change is in the map, so is all that came before it.
        name = f'marker-{next(serial)}'
        lab.admin(
            'nova', 'PUT', f'/servers/{marker}', {'server': {'name': name}}
        )
        wait_until(lambda: name in str(lab.operator.host('compute2')))
        assert lab.mapped().get(id) == host

    def wait_for_migration(kind, status):
        query = f'instance_uuid={id}&migration_type={kind}&status={status}'
        path = f'/os-migrations?{query}'
        wait_until(
            lambda: lab.admin('nova', 'GET', path)['migrations'], kind, 120
        )

    serial = iter(range(100))
    (id,) = servers.seed('compute1', 1, 'tenant-a')
    assert_mapped('compute1')

    live = {'host': 'compute2', 'block_migration': 'auto'}
    servers.act(lab.admin, id, {'os-migrateLive': live})
    wait_for_migration('live-migration', 'completed')
    lab.wait_for_server(id, 'ACTIVE', 'compute2')
    assert_mapped('compute2')

    servers.act(lab.admin, id, {'migrate': {'host': 'compute3'}})
    lab.wait_for_server(id, 'VERIFY_RESIZE', 'compute3')
    servers.act(lab.admin, id, {'confirmResize': None})
    wait_for_migration('migration', 'confirmed')
    lab.wait_for_server(id, 'ACTIVE', 'compute3')
    assert_mapped('compute3')

    processes.ALL['compute3'].stop()
    path = f'/os-services/{lab.service("compute3")["id"]}'
    lab.admin('nova', 'PUT', path, {'forced_down': True})
    servers.act(lab.admin, id, {'evacuate': {'host': 'compute1'}})
    wait_for_migration('evacuation', 'done')
    lab.wait_for_server(id, 'SHUTOFF', 'compute1')
    assert_mapped('compute1')

    servers.delete(lab.admin, [id])
    assert_mapped(None)
