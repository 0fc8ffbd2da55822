"""Against what real Nova, Neutron and Ceilometer sent."""

import json
from pathlib import Path

import pytest

from doctor.core.transport import Notification
from doctor.notifier.events import neutron, nova
from doctor.notifier.events.event import Sign

SAMPLES = Path(__file__).parents[3] / 'samples'


def notification(path, **changes):
    message = json.loads((SAMPLES / path).read_bytes())['message'] | changes
    context = {
        key.removeprefix('_context_'): value
        for key, value in message.items()
        if key.startswith('_context_')
    }
    fields = ('message_id', 'event_type', 'payload', 'timestamp')
    return Notification(*(message[field] for field in fields), context)


def nova_events(folder):
    paths = (SAMPLES / folder).glob('*instance.*')
    return [e for path in paths for e in nova.read(notification(path))]


def port(name, **changes):
    heard = notification(f'neutron/port.{name}.json', **changes)
    (event,) = neutron.read(heard)
    return event, heard


def test_a_reset_has_the_traits_that_ceilometer_gives_it(sample):
    aodh = sample('aodh/webhook.json')['body']['reason_data']['event']
    heard = notification('nova-legacy/compute.instance.update--error.json')

    (event,) = nova.read(heard)

    ours = event.on_the_wire
    assert ours.keys() == aodh.keys()
    assert {(name, kind) for name, kind, _ in ours['traits']} == {
        (name, kind) for name, kind, _ in aodh['traits'] if name != 'host'
    }
    assert (event.id, event.sign, event.is_onset) == (heard.id, 'failed', True)


def test_both_of_novas_formats_make_the_same_events():
    legacy = {event.fingerprint: event for event in nova_events('nova-legacy')}
    versioned = {
        event.fingerprint: event for event in nova_events('nova-versioned')
    }

    assert len(legacy) == 15
    assert legacy.keys() == versioned.keys()
    for key, event in legacy.items():
        twin = versioned[key]
        assert (event.type, event.sign) == (twin.type, twin.sign)
        differing = dict(twin.traits.items() - event.traits.items())
        assert differing.keys() <= {'launched_at', 'deleted_at'}  # by < 1 s
        assert event.traits.keys() - twin.traits.keys() == {
            'cell_name',
            'instance_type_id',
        }


def test_no_event_names_a_host():
    ports = [port(name)[0] for name in ('update.end--bound', 'delete.end')]

    for event in (
        *nova_events('nova-legacy'),
        *nova_events('nova-versioned'),
        *ports,
    ):
        text = json.dumps(event.on_the_wire)
        for host in ('compute1', 'compute2', 'compute3', 'controller'):
            assert host not in text


def test_what_is_not_about_a_server_is_no_event():
    heard = notification('nova-versioned/service.update--forced-down.json')

    assert nova.read(heard) == []


def test_an_administrators_change_of_a_port_goes_to_its_owner():
    event, heard = port('update.end--data-plane-down')

    owner = heard.payload['port']['project_id']
    assert owner != heard.context['project_id']
    assert (event.audience, event.traits['project_id']) == (owner, owner)
    assert event.resource_id == heard.payload['port']['id']
    assert event.traits['data_plane_status'] == 'DOWN'
    assert 'user_id' not in event.traits


@pytest.mark.parametrize(
    ('name', 'sign'),
    [
        ('create.end', Sign.NOTHING),
        ('update.end--data-plane-down', Sign.FAILED),
        ('delete.end', Sign.GONE),
    ],
)
def test_what_a_port_event_shows(name, sign):
    assert port(name)[0].sign is sign


def test_a_request_cannot_address_another_project():
    event, heard = port(
        'update.end--data-plane-down', event_type='port.update.start'
    )

    assert event.audience == heard.context['project_id']
    assert event.sign is Sign.NOTHING
    assert 'data_plane_status' not in event.traits
