import pytest

from doctor.drivers.nova import Nova
from doctor.drivers.nova.moves import Moves
from doctor.drivers.nova.rooms import Rooms
from doctor.simulator import Simulator
from tests.contract.clouds import connect


def misfits(simulator, host='compute1'):
    account = simulator.credentials('doctor')
    servers = list(connect(Nova, account).list_servers(host))
    return connect(Rooms, account).misfits(servers, [host], [], {})


def test_the_cost_does_not_grow_with_the_cloud():
    def calls(hosts):
        with Simulator(hosts, servers_per_host=2, page_size=20) as simulator:
            assert misfits(simulator) == []
            return len(simulator.nova_calls), len(simulator.placement_calls)

    assert calls(5) == calls(200)


def test_room_is_found_beyond_a_sample_of_dead_hosts():
    with Simulator(hosts=24, servers_per_host=1) as simulator:
        for number in range(2, 24):
            simulator.cloud.update_service(
                f'compute{number}', forced_down=True
            )
        assert misfits(simulator) == []

        simulator.cloud.set_capacity('compute24', servers=1)
        assert len(misfits(simulator)) == 1


@pytest.mark.parametrize('volume_backed', [True, False])
def test_a_root_volume_needs_no_local_disk(volume_backed):
    with Simulator(hosts=2, servers_per_host=0) as simulator:
        cloud = simulator.cloud
        cloud.boot('tenant-a', 'compute1', volume_backed=volume_backed)
        cloud.set_capacity('compute2', disk_gb=0)

        assert len(misfits(simulator)) == (not volume_backed)


def test_groups_are_read_past_the_first_page():
    with Simulator(page_size=2) as simulator:
        cloud = simulator.cloud
        made = [
            cloud.create_group('anti-affinity', [server.id], max_per_host=2)
            for server in cloud.servers()[:5]
        ]

        groups = connect(Moves, simulator.credentials('doctor')).groups()

    assert [(g.id, g.max_per_host) for g in groups] == [
        (g.id, 2) for g in made
    ]
