"""Against what real Nova sent."""

import pytest

from doctor.drivers.nova import notifications as nova_notifications


@pytest.fixture
def read(sample):
    def read(name):
        folder = 'legacy' if name.startswith('compute.') else 'versioned'
        message = sample(f'nova-{folder}/{name}.json')['message']
        return nova_notifications.read(
            message['event_type'], message['payload'], message['timestamp']
        )

    return read


@pytest.mark.parametrize(
    'name',
    [
        'create.end',
        'update--active',
        'update--error',
        'update--evacuated',
        'unshelve.end',
        'shelve_offload.end',
        'delete.end',
    ],
)
def test_both_formats_say_the_same(read, name):
    legacy, versioned = (
        read(f'compute.instance.{name}'),
        read(f'instance.{name}'),
    )

    assert legacy.server[:-1] == versioned.server[:-1]
    assert legacy[1:] == versioned[1:]
    assert legacy.deleted == (name == 'delete.end')
    assert (legacy.server.host is None) == (name == 'shelve_offload.end')


def test_a_reset_is_read_with_the_time_of_its_envelope(read):
    server, _, old_state, _ = read('instance.update--error')

    assert (server.host, server.state, old_state) == (
        'compute2',
        'error',
        'active',
    )
    assert server.flavor == ('lab.tiny', 1, 64, 1, 0)
    assert server.updated_at.isoformat() == '2026-12-25T08:50:05.131719+00:00'


@pytest.mark.parametrize(
    'name',
    [
        'compute.instance.live_migration._post.end',
        'compute.instance.rebuild.end',
        'instance.live_migration_post.end',
        'instance.rebuild.end',
        'instance.evacuate',
        'service.update--forced-down',
    ],
)
def test_what_names_the_old_host_is_passed_over(read, name):
    assert read(name) is None


@pytest.mark.parametrize(
    'payload', [None, {}, 'text', {'nova_object.data': 1}]
)
def test_a_strange_payload_is_a_value_error(payload):
    with pytest.raises(ValueError, match='Error'):
        nova_notifications.read('instance.update', payload, '2030-01-01 00:00')
