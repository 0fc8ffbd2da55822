"""What the inspector and doctor-api each need for fault domains."""

import threading
from concurrent.futures import ThreadPoolExecutor

from tests.support.domains import refusal
from tests.support.waiting import wait_until


def test_the_inspector_follows_nova_across_an_outage_of_placement(idle):
    idle.doctor.configure(domains={'refresh_interval': 0.05})
    idle.doctor.start('api', 'inspector')
    sim, doctor = idle.sim, idle.operator
    east = sim.aggregates.create('east')
    sim.aggregates.add_host(east.id, 'compute1')
    doctor.adopt_domain('east')

    sim.intercept_placement(lambda *call: 503)
    sim.placement_calls.clear()
    wait_until(lambda: len(sim.placement_calls) > 1, 'a refresh to fail')
    sim.aggregates.remove_host(east.id, 'compute1')
    sim.aggregates.add_host(east.id, 'compute2')
    assert doctor.domain('east')['hosts'] == ['compute1']

    sim.intercept_placement(None)
    wait_until(lambda: doctor.domain('east')['hosts'] == ['compute2'])


def test_a_placement_that_hangs_is_named(idle):
    idle.doctor.configure(domains={'timeout': 0.5})
    idle.doctor.start('api', 'inspector')
    over = threading.Event()
    idle.callback(over.set)
    idle.sim.intercept_placement(lambda *call: over.wait() and 504)

    answer = refusal(idle.operator.host_domains, 'compute1')

    assert answer.startswith('503')
    assert 'timed out' in answer


def test_requests_that_wait_for_placement_leave_the_door_open(idle):
    idle.doctor.configure(domains={'timeout': 60})
    idle.doctor.start('api', 'inspector')
    sim, doctor, over = idle.sim, idle.operator, threading.Event()
    sim.intercept_placement(lambda *call: over.wait() and 504)

    with ThreadPoolExecutor(20) as pool:
        try:
            for _ in range(20):
                pool.submit(doctor.host_domains, 'compute1')
            wait_until(lambda: len(sim.placement_calls) == 20)

            assert 'too many' in refusal(doctor.host_domains, 'compute1')
            assert idle.call('tenant-a', 'GET', '/v2/alarms').ok
        finally:
            over.set()


def test_the_api_starts_without_an_account_and_says_when_it_needs_one(idle):
    settings = idle.doctor.settings
    idle.doctor.start('inspector')
    settings['keystone_authtoken'] = settings.pop('service_credentials')
    idle.doctor.start('api')

    idle.operator.create_domain('rack1')

    assert refusal(idle.operator.add_to_domain, 'rack1', 'compute1') == (
        '503 doctor-api needs [service_credentials] to reach Placement'
    )
