"""The recipes for senders that cannot run here, with the test as sender."""

import contextlib
import json
import subprocess

import pytest
import requests
import yaml

from tests.support import senders
from tests.support.senders import (
    DOOR,
    open_fault,
    recipe,
    wait_for_port,
    wait_until_closed,
)
from tests.support.servers import free_port

# Zabbix's own HttpRequest, but leaving the sending to the test.
ZABBIX = """
function HttpRequest() {
    var headers = [];
    this.addHeader = function (header) { headers.push(header); };
    this.post = function (url, body) {
        print(JSON.stringify([url, headers, body]));
    };
    this.getStatus = function () { return %d; };
}
(function (value) { %s })(%s);
"""


def run_media_type(macros, tmp_path, status=200):
    """On Duktape, which is Zabbix's engine."""
    export = yaml.safe_load(recipe('zabbix/media-type.yaml', {}))
    (media,) = export['zabbix_export']['media_types']
    value = {p['name']: str(macros[p['value']]) for p in media['parameters']}
    (script := tmp_path / 'media.js').write_text(
        ZABBIX % (status, media['script'], json.dumps(json.dumps(value)))
    )
    command = [senders.program('duk', 'duktape'), script]
    return subprocess.run(command, capture_output=True, text=True)


def test_zabbixs_media_type(world, tmp_path):
    problem = senders.sample_for(world, 'zabbix-stock-ansible')
    macros = {
        '{$DOCTOR.URL}': world.doctor.monitor,
        '{$DOCTOR.TOKEN}': world.token,
        '{HOST.HOST}': problem['host_name'],
        '{EVENT.ID}': problem['event_id'],
        '{EVENT.NAME}': problem['event_name'],
        '{EVENT.VALUE}': problem['event_value'],
        '{EVENT.TAGSJSON}': '[]',
        '{TRIGGER.ID}': problem['trigger_id'],
    }

    def alert(changes, **tags):
        tags = json.dumps([{'tag': k, 'value': v} for k, v in tags.items()])
        given = macros | changes | {'{EVENT.TAGSJSON}': tags}
        done = run_media_type(given, tmp_path)
        assert done.returncode == 0, done.stderr
        url, headers, body = json.loads(done.stdout)
        headers = dict(header.split(': ') for header in headers)
        answer = requests.post(url, body.encode(), headers=headers)
        return answer.json()['reports'][0]

    down = {'doctor_type': 'compute.host.down'}
    assert alert({}, scope='availability')['outcome'] == 'not_understood'
    alert({}, **down)
    fault = open_fault(world, 'compute.host.down')
    assert fault['host'] == 'compute2'

    alert({'{EVENT.VALUE}': 0, '{TRIGGER.ID}': 'another'}, **down)
    world.wait_for_messages()
    assert open_fault(world, 'compute.host.down')['state'] == fault['state']
    alert({'{EVENT.VALUE}': 0}, **down)
    wait_until_closed(world, fault)

    link = alert({}, doctor_type='network.link.down', doctor_nic='eth2')
    assert link['detail'] == 'eth2 of compute2: network.link.down is raised'
    assert (
        'Doctor answered 503' in run_media_type(macros, tmp_path, 503).stderr
    )


@contextlib.contextmanager
def congress_stand_in(world, folder):
    port = free_port()
    site = recipe(
        'congress/nginx.conf',
        {
            DOOR: world.doctor.monitor,
            'listen 1789': f'listen 127.0.0.1:{port}',
        },
    )
    with senders.nginx(site, folder):
        wait_for_port(port)
        yield f'http://127.0.0.1:{port}'


def test_a_monitor_that_was_written_for_congress(world, tmp_path):
    login = world.login('doctor')
    with congress_stand_in(world, tmp_path) as url:
        sources = login.get(f'{url}/v1/data-sources').json()['results']
        (id,) = [s['id'] for s in sources if s['driver'] == 'doctor']
        rows = f'{url}/v1/data-sources/{id}/tables/events/rows'
        table = senders.sample_for(world, 'doctor-congress')[:1]

        login.put(rows, json=table)
        fault = open_fault(world, 'compute.host.down')
        assert fault['host'] == 'compute3'

        login.put(rows, json=[])  # absence is no recovery
        assert len(world.operator.reports()) == 1
        table[0]['details']['status'] = 'up'
        login.put(rows, json=table)
        wait_until_closed(world, fault)


@pytest.mark.parametrize(
    'name', ['subscription', 'subscription-without-headers']
)
def test_a_redfish_subscription(world, name, caplog):
    caplog.set_level('DEBUG')
    token = world.doctor.add_monitor('bmc', hosts=['compute2'])
    own_values = {
        DOOR: world.doctor.monitor,
        'HOST': 'compute2',
        'TOKEN': token,
    }
    subscription = json.loads(recipe(f'redfish/{name}.json', own_values))
    (headers,) = subscription.get('HttpHeaders', [{}])
    off = senders.sample_for(world, 'redfish-ilo-style')

    def as_the_bmc(body):
        url = subscription['Destination']
        return requests.post(url, body, headers=headers).status_code

    assert as_the_bmc(json.dumps(off)) == 200
    fault = open_fault(world, 'compute.host.down')
    # Its token may vouch for a fence, but a test event looks the same.
    assert (fault['host'], fault['fenced_at']) == ('compute2', None)
    assert (
        as_the_bmc(json.dumps(off).replace('PoweredOff', 'PoweredOn')) == 200
    )
    wait_until_closed(world, fault)

    assert as_the_bmc('{') == 400
    logged = [r for r in caplog.records if not r.name.startswith('urllib3')]
    assert 'Refused a request from bmc' in caplog.text
    assert token not in ''.join(map(caplog.handler.format, logged))
    assert token not in requests.get(f'{world.doctor.monitor}/metrics').text
    assert token not in json.dumps(world.operator.reports())
