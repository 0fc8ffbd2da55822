"""Starting, stopping and meddling."""

import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
import requests

from doctor.simulator import Simulator
from tests.support.waiting import wait_until

RESET = {'os-resetState': {'state': 'error'}}


def test_ids_are_the_same_in_every_run_and_owners_alternate():
    first, second = Simulator(), Simulator(servers_per_host=3)

    servers = second.cloud.servers('compute2')

    assert first.cloud.servers()[0].id == second.cloud.servers()[0].id
    assert [server.project_id for server in servers] == [
        first.project_id(name) for name in ('tenant-a', 'tenant-b', 'tenant-a')
    ]


def test_a_state_file_carries_the_cloud_over_a_restart(tmp_path):
    state_file = tmp_path / 'cloud.json'
    with Simulator(state_file=state_file) as first:
        first.cloud.boot('tenant-b', 'compute2', vm_state='paused')
        first.cloud.delete(first.cloud.servers()[0].id)
        first.cloud.set_power('compute1', on=False)
        broken = first.cloud.update_service('compute1', forced_down=True)

    with Simulator(hosts=1, state_file=state_file) as second:
        assert second.cloud.servers() == first.cloud.servers()
        stored_at = broken.updated_at.replace(microsecond=0)
        assert second.cloud.service('compute1') == replace(
            broken, updated_at=stored_at
        )
        assert second.cloud.boot('tenant-a', 'compute3').name == 'tenant-a-14'


def test_a_damaged_state_file_is_named(tmp_path):
    state_file = tmp_path / 'cloud.json'
    state_file.write_text('{"servers": ')

    with pytest.raises(ValueError, match=r'cloud\.json is not a simulator'):
        Simulator(state_file=state_file)


def test_stopping_leaves_no_thread_and_starting_again_keeps_the_url():
    threads_before = set(threading.enumerate())
    with Simulator() as simulator:
        url = simulator.auth_url

    wait_until(lambda: set(threading.enumerate()) <= threads_before)
    with pytest.raises(requests.ConnectionError):
        requests.get(url)
    with simulator:
        assert requests.get(url).ok


def test_a_registered_endpoint_is_in_the_catalog(simulator, client):
    simulator.register_endpoint('alarming', f'{simulator.url}/elsewhere')

    endpoint = client('tenant-a', 'alarming').get_endpoint()

    assert endpoint == f'{simulator.url}/elsewhere'


def test_stopping_does_not_wait_for_a_delayed_call(simulator, client):
    server = simulator.cloud.servers()[0]
    path = f'/servers/{server.id}/action'
    simulator.nova_delay = 3600

    with ThreadPoolExecutor() as pool:
        reply = pool.submit(client('admin').post, path, json=RESET)
        wait_until(lambda: simulator.nova_calls)
        assert requests.get(simulator.auth_url).ok
        simulator.stop()

    assert reply.result().status_code == 503
    assert simulator.nova_calls == [('POST', path, RESET)]
    assert simulator.cloud.server(server.id) == server


@pytest.mark.parametrize(
    ('acts', 'vm_state'), [(False, 'active'), (True, 'error')]
)
def test_a_hook_can_fail_before_or_after_nova_acts(
    simulator, client, acts, vm_state
):
    admin = client('admin')
    server = simulator.cloud.servers()[0]

    def fail(method, path, body, proceed):
        if acts:
            proceed()
        return 500

    simulator.intercept_nova(fail)
    reply = admin.post(f'/servers/{server.id}/action', json=RESET)
    simulator.intercept_nova(None)

    assert reply.status_code == 500
    shown = admin.get(f'/servers/{server.id}').json()['server']
    assert shown['OS-EXT-STS:vm_state'] == vm_state
