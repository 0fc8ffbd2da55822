"""Signatures, the addresses that webhooks may reach, and secrets."""

import json

import pytest
from standardwebhooks import Webhook, WebhookVerificationError

from doctor.inventory import queries as inventory
from tests.support.servers import free_port
from tests.support.waiting import wait_until
from tests.support.world import alarm_body


def verifies(secret, webhook):
    try:
        return bool(Webhook(secret).verify(webhook.raw, webhook.headers))
    except WebhookVerificationError:
        return False


def test_each_project_has_a_secret_that_a_standard_library_checks(world):
    for project in ('tenant-a', 'tenant-b'):
        world.subscribe(project, name='é😀')

    world.report('compute1')

    secret = world.client('tenant-a').signing_secret()['secret']
    assert verifies(secret, world.receiver.wait_for(1, '/tenant-a')[0])
    assert not verifies(secret, world.receiver.wait_for(1, '/tenant-b')[0])


def test_a_replaced_secret_signs_too_for_as_long_as_was_asked(world):
    alarm, owner = world.subscribe('tenant-a'), world.client('tenant-a')
    secrets = [owner.signing_secret()['secret']]

    def signers():
        owner.send_test(alarm['alarm_id'])
        webhook = world.receiver.wait_for(len(secrets) - 1, '/tenant-a')[-1]
        return [verifies(secret, webhook) for secret in secrets]

    secrets.append(owner.rotate_signing_secret()['secret'])
    assert signers() == [True, True]
    secrets.append(owner.rotate_signing_secret(overlap=0)['secret'])
    assert signers() == [False, False, True]


@pytest.mark.parametrize(
    'options',
    [
        {'allowed_networks': ''},
        {'denied_networks': '127.0.0.1, ::1'},
    ],
    ids=['by default', 'denied'],
)
def test_loopback_is_out_of_reach_however_it_is_spelt(idle, options):
    world, port = idle, idle.receiver.server_port
    world.doctor.configure(notifier=options)
    world.doctor.start()
    names = ('localhost', 'LocalHost', '127.1', '2130706433', '0x7f000001')
    urls = [f'http://{name}:{port}/' for name in names]
    world.subscribe('tenant-a', alarm_actions=urls, ok_actions=[])

    world.report('compute1')

    assert [
        (d['state'], d['attempts'], d['last_error'])
        for d in world.wait_for_deliveries('compute1')
    ] == [('failed', 1, 'webhooks may not reach this address')] * 10
    assert world.receiver.webhooks == []
    for address in ('127.0.0.1', '[::ffff:127.0.0.1]'):
        body = alarm_body(f'http://{address}:{port}/')
        refused = world.call('tenant-a', 'POST', '/v2/alarms', json=body)
        assert refused.status_code == 400
        assert 'may not reach' in refused.text


def test_the_clouds_own_addresses_are_found(world):
    def known():
        with world.doctor.db.read() as connection:
            return inventory.addresses(connection)

    computes = {service.address for service in world.cloud.services()}
    wait_until(lambda: known().keys() == {'127.0.0.1', *computes})
    assert all(found == [name] for name, found in known().items())


def test_no_secret_reaches_a_log_or_the_history(make_cluster):
    world = make_cluster()
    world.doctor.configure(
        DEFAULT={'debug': True}, notifier={'retry_for': 0.3}
    )
    world.doctor.start()
    world.receiver.answer = lambda webhook: 500
    ports = world.receiver.server_port, free_port()
    urls = [f'http://me:hunter2@127.0.0.1:{p}/?key=hunter3' for p in ports]
    alarm = world.subscribe('tenant-a', alarm_actions=urls)
    bad = alarm_body('ftp://me:hunter2@127.0.0.1/')
    refusal = world.call('tenant-a', 'POST', '/v2/alarms', json=bad)
    owner = world.client('tenant-a')
    secret = owner.rotate_signing_secret()['secret']

    world.report('compute1')

    shown = [
        owner.delivery(d['id']) for d in world.wait_for_deliveries('compute1')
    ]
    history = f'/v2/alarms/{alarm["alarm_id"]}/history'
    written = [
        *map(world.doctor.log, world.doctor.running),
        json.dumps([shown, world.fault('compute1'), refusal.text]),
        world.call('tenant-a', 'GET', history).text,
    ]
    assert world.doctor.log('notifier').count('has failed') == 4
    for text in written:
        assert 'hunter' not in text
        assert secret not in text
