"""Doctor beside real Aodh. docs/alarms.md lists the differences found."""

import itertools

import pytest

from tests.contract.clouds import LabCloud
from tests.lab.labtool import servers, settings
from tests.support import aodh_script
from tests.support.waiting import wait_until

pytestmark = pytest.mark.openstack

names, URL = aodh_script.names, aodh_script.URL
ACCEPTED = {'name': 'odd'}
# A part of the step's command -> what Aodh prints instead.
DIFFERENCES = {
    # Aodh's defects.
    '--filter repeat_actions=true': names('db', 'plain'),
    '--sort severity:asc --marker $plain': names('plain', 'db', 'web'),
    '--query severity>low': names('db'),
    '--sort name:up': 500,
    f'--marker {aodh_script.NOBODY}': 500,
    '--name fourth': 403,  # with a quota of -1
    'update db --query traits.state=error': 400,
    # Its database ignores case.
    '--filter name=WEB': names('web'),
    # An emptied list is null.
    '--alarm-action ""': {
        'name': 'shop',
        'alarm_actions': None,
        'ok_actions': [f'{URL}/up'],
    },
    '--marker $entry': [
        {'detail': {'name': 'shop', 'alarm_actions': None}},
        {'detail': {'severity': 'low'}},
    ],
    # It has no limits by default.
    'quota show -c alarms': {'alarms': -1},
    f'--ok-action {URL}/10': ACCEPTED,
    # Alarms that Doctor could never fire.
    '--query state=error': ACCEPTED,
    '--query traits.host=compute1': ACCEPTED,
    'traits.instance_id=x;traits.resource_id=y': ACCEPTED,
    '--alarm-action trust+': ACCEPTED,
    '--type prometheus': ACCEPTED,
}


def test_the_client_prints_the_same_but_for_the_known_differences(lab):
    lab.doctor.start('api')
    credentials, openstack = LabCloud().credentials, settings.BIN / 'openstack'

    aodh = aodh_script.run(credentials, 'public', openstack)
    ours = aodh_script.run(credentials, 'admin', openstack)

    assert ours == aodh_script.EXPECTED
    known = {}
    for part, printed in DIFFERENCES.items():
        (step,) = [(user, line) for user, line in ours if part in line]
        known[step] = printed
    assert {k: v for k, v in aodh.items() if v != ours[k]} == known


# Two projects, so that neither case waits for the other's cache in Aodh.
@pytest.mark.parametrize(
    ('topic', 'project', 'lacking'),
    [
        ('notifications', 'tenant-a', {'host'}),
        (
            'versioned_notifications',
            'tenant-b',
            {'host', 'cell_name', 'instance_type_id'},
        ),
    ],
)
def test_one_event_of_novas_gives_the_same_webhook(
    lab, receiver, request, topic, project, lacking
):
    lab.doctor.configure(nova={'notification_topics': topic})
    lab.doctor.start()

    def subscribe(interface, path, state):
        aodh = aodh_script.connect(LabCloud().credentials(project), interface)
        term = {'field': 'traits.state', 'op': 'eq', 'type': 'string'}
        rule = {
            'event_type': 'compute.instance.update',
            'query': [term | {'value': state}],
        }
        alarm = aodh.alarm.create(
            {
                'name': 'down',
                'type': 'event',
                'event_rule': rule,
                'alarm_actions': [receiver.url + path],
            }
        )
        if interface == 'public':
            request.addfinalizer(lambda: aodh.alarm.delete(alarm['alarm_id']))

    def aodh_knows_the_alarms():
        renamed = {'server': {'name': f'web-{next(serial)}'}}
        lab.admin('nova', 'PUT', f'/servers/{server}', renamed)
        return receiver.at('/probe')

    subscribe('admin', '/doctor', 'error')
    subscribe('public', '/aodh', 'error')
    subscribe('public', '/probe', 'active')
    (server,) = servers.seed('compute1', 1, project)
    serial = itertools.count()
    wait_until(aodh_knows_the_alarms, "Aodh's cache to expire", timeout=120)

    servers.act(lab.admin, server, {'os-resetState': {'state': 'error'}})

    (aodh,) = receiver.wait_for(1, '/aodh')
    (ours,) = receiver.wait_for(1, '/doctor')
    assert comparable(ours) == comparable(aodh)
    assert sorted(ours.event['traits']) == sorted(
        trait for trait in aodh.event['traits'] if trait[0] not in lacking
    )
    assert lacking <= aodh.traits.keys()
    assert ours.event['message_signature'] == ''
    assert aodh.event['message_signature'] != ''
    if topic == 'notifications':
        for key in ('message_id', 'generated'):
            assert ours.event[key] == aodh.event[key]
    our_headers, its_headers = headers_of(ours), headers_of(aodh)
    assert our_headers['content-type'] == its_headers['content-type']
    assert our_headers['x-openstack-request-id'].startswith('req-')
    assert its_headers['x-openstack-request-id'].startswith('req-')
    assert our_headers.keys() - its_headers.keys() == {
        'webhook-id',
        'webhook-signature',
        'webhook-timestamp',
    }


def comparable(webhook):
    """The body, with what is compared apart or is bound to differ blanked."""
    apart = ('message_id', 'generated', 'message_signature', 'traits')
    event = {k: None if k in apart else v for k, v in webhook.event.items()}
    return webhook.body | {
        'alarm_id': len(webhook.body['alarm_id']),
        'reason': webhook.body['reason'].replace(
            webhook.event['message_id'], ''
        ),
        'reason_data': webhook.body['reason_data'] | {'event': event},
    }


def headers_of(webhook):
    return {name.lower(): value for name, value in webhook.headers.items()}
