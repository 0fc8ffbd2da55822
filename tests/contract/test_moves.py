"""Moves are slow on the lab, so each test follows a server through several."""

import contextlib
import uuid
from datetime import UTC, datetime, timedelta

import pytest

from doctor.drivers.errors import RefusedError
from doctor.drivers.nova import Nova
from doctor.drivers.nova.moves import Kind, Moves, Progress
from doctor.drivers.nova.rooms import Rooms
from doctor.inventory.room import Group
from tests.contract.clouds import connect
from tests.support.waiting import wait_until

NO_SUCH_ID = str(uuid.uuid4())


@pytest.fixture(scope='module')
def nova(cloud):
    return connect(Nova, cloud.credentials('doctor'))


@pytest.fixture(scope='module')
def moves(cloud):
    return connect(Moves, cloud.credentials('doctor'))


@pytest.fixture(scope='module')
def rooms(cloud):
    return connect(Rooms, cloud.credentials('doctor'))


@pytest.fixture(scope='module')
def pair(cloud):
    """A group of two under hard affinity, which therefore cannot move."""
    group_id, ids = cloud.boot_group('affinity', 2)
    yield Group(group_id, 'affinity', frozenset(ids))
    cloud.delete_group(group_id, ids)


@contextlib.contextmanager
def forced_down(nova, host):
    service = nova.get_service(host)
    nova.set_forced_down(service.id, True)
    try:
        yield service
    finally:
        nova.set_forced_down(service.id, False)


def refusal(call, *arguments):
    with pytest.raises(RefusedError) as caught:
        call(*arguments)
    return caught.value.status


def outcome(moves, call, server_id):
    """Make a call, and return the record and the server once both rest."""
    before = moves.migrations(server_id)[:1]
    call(server_id)

    def ended():
        latest = moves.migrations(server_id)[:1]
        if latest == before or latest[0].progress is Progress.RUNNING:
            return None
        server = moves.guest(server_id).server
        return server.task is None and (latest[0], server)

    return wait_until(ended, 'the move to end', timeout=60)


def wait_for_state(nova, server_id, state):
    def reached():
        server = nova.get_server(server_id)
        return (server.state, server.task) == (state, None)

    wait_until(reached, f'the server to be {state}', timeout=60)


def why(moves, server_id):
    return wait_until(lambda: moves.why_failed(server_id), "Nova's reason")


def test_a_server_moves_live_and_then_cold(cloud, nova, moves, server_id):
    assert moves.migrations(server_id) == []
    assert refusal(moves.confirm, server_id) == 409

    live, server = outcome(moves, moves.live_migrate, server_id)

    assert (live.kind, live.status) == (Kind.LIVE, 'completed')
    assert (live.server_id, live.source) == (server_id, cloud.host)
    assert live.destination == server.host != cloud.host
    assert abs(datetime.now(UTC) - live.created_at) < timedelta(minutes=2)
    assert server.state == 'active'

    cold, server = outcome(moves, moves.migrate, server_id)

    assert (cold.kind, cold.progress) == (Kind.COLD, Progress.TO_CONFIRM)
    assert cold.destination == server.host != live.destination
    assert server.state == 'resized'
    assert refusal(moves.live_migrate, server_id) == 409

    confirmed, _ = outcome(moves, moves.confirm, server_id)

    assert (confirmed.id, confirmed.status) == (cold.id, 'confirmed')
    wait_for_state(nova, server_id, 'active')
    assert moves.migrations(server_id) == [confirmed, live]
    hour = timedelta(hours=1)
    between = moves.migrations_at(live.destination, live.created_at - hour)
    assert {confirmed, live} <= set(between)
    assert all(live.destination in (m.source, m.destination) for m in between)
    assert moves.migrations_at(live.destination, live.created_at + hour) == []
    assert moves.groups_of([server_id]) == []
    assert moves.why_failed(server_id) is None


def test_hard_affinity_leaves_no_valid_host(cloud, nova, moves, rooms, pair):
    server_id = min(pair.members)
    servers = [nova.get_server(id) for id in pair.members]
    assert pair in moves.groups()
    assert moves.groups_of([NO_SUCH_ID, *pair.members]) == [pair]
    assert rooms.misfits(servers, [cloud.host], [pair], {}) == servers

    for call in (moves.live_migrate, moves.migrate):
        record, server = outcome(moves, call, server_id)

        assert (record.status, record.destination) == ('error', None)
        assert (server.state, server.host) == ('active', cloud.host)
        assert 'No valid host' in why(moves, server_id)

    with forced_down(nova, cloud.host):
        record, server = outcome(moves, moves.evacuate, server_id)

    assert (record.status, record.progress) == ('error', Progress.FAILED)
    assert (server.state, server.host) == ('error', cloud.host)
    assert 'No valid host' in why(moves, server_id)


def test_only_evacuation_leaves_a_host_that_is_down(cloud, nova, moves, pair):
    server_id = max(pair.members)
    assert refusal(moves.evacuate, server_id) == 400

    with forced_down(nova, cloud.host):
        assert refusal(moves.migrate, server_id) == 409
        record, server = outcome(moves, moves.live_migrate, server_id)

    assert record.status == 'error'
    assert (server.state, server.host) == ('active', cloud.host)
    assert 'unavailable' in why(moves, server_id)


def test_guests_come_with_their_metadata(cloud, moves, pair):
    server_id = max(pair.members)
    cloud.set_metadata(server_id, {'HA_Enabled': 'True'})

    guest = moves.guest(server_id)

    assert guest.metadata == {'HA_Enabled': 'True'}
    assert guest in moves.guests(cloud.host)
    assert moves.guests('compute') == []


def test_a_server_that_is_gone_has_no_story(moves):
    assert moves.guest(NO_SUCH_ID) is None
    assert moves.migrations(NO_SUCH_ID) == []
    assert moves.why_failed(NO_SUCH_ID) is None
    assert refusal(moves.evacuate, NO_SUCH_ID) == 404


def test_rooms_are_those_of_hosts_that_can_take_servers(
    cloud, nova, rooms, pair
):
    def hosts(*excluded):
        return {room.host for room in rooms.read(excluded)}

    server = nova.get_server(max(pair.members))
    assert hosts() == {'compute1', 'compute2', 'compute3'}
    assert hosts('compute1') == {'compute2', 'compute3'}
    assert rooms.misfits([server], ['compute1', cloud.host], [], {}) == []

    with forced_down(nova, 'compute2'):
        assert hosts() == {'compute1', 'compute3'}
        leaving = ['compute1', cloud.host]
        assert rooms.misfits([server], leaving, [], {}) == [server]


def test_evacuation_keeps_the_source_down_until_it_restarts(
    cloud, nova, moves, rooms, server_id
):
    def free_vcpus():
        return {room.host: room.vcpus for room in rooms.read()}

    nova.stop(server_id)
    wait_for_state(nova, server_id, 'stopped')
    before = free_vcpus()

    with forced_down(nova, cloud.host) as service:
        try:
            record, server = outcome(moves, moves.evacuate, server_id)

            assert (record.kind, record.status) == (Kind.EVACUATION, 'done')
            assert record.destination == server.host != cloud.host
            wait_for_state(nova, server_id, 'stopped')
            taken = before[server.host] - free_vcpus()[server.host]
            assert taken == server.flavor.vcpus
            assert refusal(nova.set_forced_down, service.id, False) == 400
        finally:
            cloud.restart_host()
        wait_until(
            lambda: moves.migrations(server_id)[0].status == 'completed',
            'the source to clean up',
        )


def test_records_are_deleted_with_their_server(cloud, nova, moves):
    server_id = cloud.boot('tenant-a')
    try:
        with forced_down(nova, cloud.host):
            try:
                nova.reset_to_error(server_id)
                record, server = outcome(moves, moves.evacuate, server_id)
            finally:
                cloud.delete(server_id)
    finally:
        assert moves.migrations(server_id) == []

    assert (record.status, server.state) == ('done', 'active')
