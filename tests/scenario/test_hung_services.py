"""doctor-api goes on answering while what it calls does not."""

import threading
import uuid
from concurrent.futures import ThreadPoolExecutor

import pytest

from doctor.core import liveness
from tests.support.waiting import wait_until

FLOOD = 40  # more than the door has threads


@pytest.fixture
def over(idle):
    """Until it is set, Neutron and Placement answer nothing."""
    idle.doctor.configure(domains={'timeout': 60})
    idle.doctor.start('api', 'inspector')
    event = threading.Event()
    idle.callback(event.set)
    idle.cloud.before_neutron = lambda *call: not event.wait()
    idle.sim.intercept_placement(lambda *call: event.wait() and 504)
    for user in ('admin', 'tenant-a'):  # so that no token waits for Keystone
        assert idle.call(user, 'GET', '/v2/alarms').ok
    return event


def flood(world, pool, user, path, admitted):
    """Returns the requests that are left waiting, and the refusals."""
    sent = []
    for _ in range(FLOOD // 4):  # few at once, for the bound on validations
        sent.extend(
            pool.submit(world.call, user, 'GET', path) for _ in range(4)
        )
        wait_until(lambda: sum(not r.done() for r in sent) <= admitted)
    refusals = [request.result() for request in sent if request.done()]
    return [request for request in sent if not request.done()], refusals


def test_a_hung_neutron_and_placement_together_leave_the_door_open(idle, over):
    port, domains = f'/v1/ports/{uuid.uuid4()}', '/v1/hosts/compute1/domains'

    with ThreadPoolExecutor(2 * FLOOD) as pool:
        try:
            on_neutron, refusals = flood(idle, pool, 'tenant-a', port, 12)
            on_placement, more = flood(idle, pool, 'admin', domains, 8)

            assert (len(on_neutron), len(on_placement)) == (12, 8)
            assert idle.call('tenant-a', 'GET', '/v2/alarms').ok
            for refusal in refusals + more:
                assert refusal.status_code == 503
                assert refusal.headers['Retry-After'] == '1'
                assert 'too many requests are waiting' in refusal.text
        finally:
            over.set()

    assert {request.result().status_code for request in on_neutron} == {404}
    assert idle.call('tenant-a', 'GET', port).status_code == 404


def test_a_rehearsal_that_waits_for_nova_has_not_stalled(idle):
    idle.doctor.start('api', 'inspector')
    hold = idle.hold_nova(lambda _, path: path == '/servers/detail')

    def stalled():
        return {work.name for work in liveness.stalled(0)}

    with ThreadPoolExecutor(1) as pool:
        try:
            path = '/v1/rehearsal?name=compute1'
            rehearsal = pool.submit(idle.call, 'admin', 'GET', path)
            hold.wait_for()

            wait_until(lambda: 'answering a request' not in stalled())
            assert not rehearsal.done()
        finally:
            hold.release()

    assert rehearsal.result().ok
