"""What monitors send, well or badly."""

import json

import pytest
import requests
import sqlalchemy as sa

from doctor.core.http.inputs import MAX_BODY_BYTES
from doctor.monitor import tokens
from doctor.simulator.records import DOMAIN
from tests.support.waiting import wait_until
from tests.support.world import event

DOWN = event('compute1')


def test_every_route_and_wrapping_is_taken(world):
    headers = {'X-Auth-Token': world.token}
    bodies = [DOWN, [DOWN], {'event': DOWN}, {'events': [{'event': DOWN}]}]
    for route in (
        'POST /v1/events',
        'POST /v1/event',
        'POST /events',
        'PUT /events',
    ):
        method, path = route.split()
        for body in bodies:
            response = requests.request(
                method, world.doctor.monitor + path, json=body, headers=headers
            )
            assert response.status_code == 200
            assert response.json()['reports'][0]['host'] == 'compute1'

    assert len(world.operator.reports()) == 16


def test_who_may_report(world):
    def status(**credentials):
        url = f'{world.doctor.monitor}/v1/events'
        return requests.post(url, json=DOWN, **credentials).status_code

    def keystone(user):
        return {'X-Auth-Token': world.login(user).get_token()}

    assert status(auth=('anyone', world.token)) == 200
    assert status(headers={'Authorization': f'bearer {world.token}'}) == 200
    assert status(headers=keystone('admin')) == 200
    assert status(headers=keystone('tenant-a')) == 403
    assert status() == 401
    assert status(headers={'Authorization': 'Basic \xe9'}) == 401
    assert status(headers={'X-Auth-Token': 'not-a-token'}) == 401
    assert status(headers={'X-Auth-Token': world.token + '0'}) == 401
    assert status(headers={'X-Roles': 'admin', 'X-Project-Id': 'p'}) == 401
    assert len(world.operator.reports()) == 3
    world.doctor.db.write(lambda tx: tokens.remove(tx, 'watch'))
    wait_until(lambda: status(auth=('anyone', world.token)) == 401)


def test_libcurl_is_challenged_for_its_password(world):
    response = requests.post(f'{world.doctor.monitor}/events', json=DOWN)
    assert response.headers['WWW-Authenticate'].startswith('Basic ')


def test_a_monitors_token_needs_no_keystone(world):
    world.subscribe('tenant-a')
    keystone_token = world.login('admin').get_token()
    world.sim.stop()

    world.report('compute1')

    world.receiver.wait_for(2, '/tenant-a')
    response = requests.post(
        f'{world.doctor.monitor}/v1/events',
        json=DOWN,
        headers={'X-Auth-Token': keystone_token},
    )
    assert response.status_code == 503


def test_a_token_can_be_limited_to_some_hosts(world):
    token = world.doctor.add_monitor('rack', hosts=[f'Compute1.{DOMAIN}'])

    assert world.post(event('compute2'), token).status_code == 403
    mixed = world.post([event('compute2'), event('compute1:9100')], token)

    outcomes = [report['outcome'] for report in mixed.json()['reports']]
    assert outcomes == ['forbidden_host', 'accepted']
    world.wait_for_messages()
    assert [fault['host'] for fault in world.operator.faults()] == ['compute1']


def test_what_cannot_be_acted_on_is_recorded_and_shown(world_on_each_database):
    world = world_on_each_database
    strange = event("compute9 é😀'; --", note='\0')
    response = world.post(
        [
            strange,
            event('compute1.other.example'),
            event('compute1', 'flapping'),
            DOWN | {'type': 'compute.host.sulks'},
            {'type': 'compute.host.down'},
            event('compute1', 'info', cause='a\0' * 100_000),
        ]
    )

    assert response.status_code == 200
    shown = world.operator.reports()[::-1]
    assert [report['outcome'] for report in shown] == [
        'unknown_host',
        'unknown_host',
        'not_understood',
        'not_understood',
        'no_host',
        'no_fault',
    ]
    assert shown[0]['event'] == strange
    assert len(world.operator.reports(outcome='unknown_host')) == 2
    world.wait_for_messages()
    assert world.operator.faults() == []


def test_a_bad_item_does_not_lose_its_batch(world_on_each_database):
    world = world_on_each_database
    deep = json.loads('[' * 30 + ']' * 30)
    bad = [
        7,
        {'details': {}},
        event(['compute2']),
        event('compute2\0'),
        event('compute2', note='\ud800'),
        event('compute2', note=float('nan')),
        event('compute2', note=deep),
        event('c' * 256),
    ]

    receipt = world.post(json.dumps([*bad, DOWN]).encode()).json()

    assert [error['index'] for error in receipt['errors']] == [
        *range(len(bad))
    ]
    assert [report['index'] for report in receipt['reports']] == [len(bad)]
    assert world.fault('compute1')['reports'] == 1


def test_a_bad_body_is_refused_with_its_cause(world):
    for body, status, cause in [
        (b'{"type": ', 400, 'not valid JSON'),
        (b'{"type": "\xff\xfe\xfd"}', 400, 'not UTF-8 text'),
        (b'', 400, 'not nothing'),
        (b'"compute1"', 400, 'not text'),
        (b'{"events": 3}', 400, 'not a number'),
        (b'{"type": 3}', 400, 'type: Input should be a valid string'),
        (
            b'{"type": "x", "details": []}',
            400,
            'details: Input should be an o',
        ),
        (b'9' * 5000, 400, 'thousands of digits'),
        (b'[' * 100_000, 400, 'nested more than 20'),
        (b'[' + b'{},' * 1000 + b'{}]', 413, 'more than 1000 events'),
        (b' ' * (MAX_BODY_BYTES + 1), 413, f'larger than {MAX_BODY_BYTES}'),
    ]:
        response = world.post(body)

        (error,) = response.json()['errors']
        assert response.status_code == error['status'] == status
        assert cause in error['detail']
    assert world.operator.reports() == []


@pytest.mark.parametrize('encoding', ['utf-8-sig', 'utf-16'])
def test_a_body_saved_on_windows_is_read(world, encoding):
    body = json.dumps(DOWN, indent=1).replace('\n', '\r\n').encode(encoding)
    assert world.post(body).json()['reports'][0]['outcome'] == 'accepted'


def test_a_report_that_cannot_be_stored_gets_503(world_on_each_database):
    world = world_on_each_database

    def rename(old, new):
        statement = sa.text(f'ALTER TABLE {old} RENAME TO {new}')
        world.doctor.db.write(lambda tx: tx.execute(statement))

    rename('reports', 'gone')
    response = world.post(DOWN)
    assert response.status_code == 503
    assert response.json()['errors'][0]['code'] == 'doctor.unavailable'

    rename('gone', 'reports')
    world.report('compute2')
    world.wait_for_messages()
    assert [fault['host'] for fault in world.operator.faults()] == ['compute2']
