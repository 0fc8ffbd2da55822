"""Other monitors' formats at the door, and those of other packages."""

import json

import requests

from doctor.monitor import tokens
from tests.support.senders import (
    SAMPLES,
    open_fault,
    sample_for,
    wait_until_closed,
)
from tests.support.variants import VARIANTS, accented
from tests.support.waiting import wait_until

MASAKARI = '/instance-ha/v1/notifications'
ROUTES = {
    'doctor': '/v1/events',
    'alertmanager': '/v1/alertmanager',
    'collectd': '/v1/collectd',
    'masakari': MASAKARI,
    'redfish': '/v1/redfish',
}


def test_faults_of_less_than_a_host_come_and_go(world):
    def post(name, path):
        response = world.post(sample_for(world, name), path=path)
        assert response.status_code == (202 if path == MASAKARI else 200)

    post('collectd-ovs-link-down', '/v1/collectd')
    link = open_fault(world, 'network.link.down')
    post('collectd-ovs-link-up', '/v1/collectd')
    wait_until_closed(world, link)

    post('redfish-degraded', '/v1/redfish')
    post('masakari-process', MASAKARI)
    wait_until(lambda: world.mapped('compute1'), 'the servers to be known')
    post('masakari-vm-shutdown', MASAKARI)
    post('masakari-vm-crashed', MASAKARI)

    world.wait_for_messages()
    faults = [f for f in world.operator.faults() if not f['closed_at']]
    assert {fault['type']: fault['host'] for fault in faults} == {
        'compute.host.degraded.power_supply': 'compute3',
        'compute.process.down': 'compute2',
        'compute.instance.crashed': 'compute1',
    }


def test_each_sample_is_answered_the_same_however_it_is_written(make_world):
    world = make_world(hosts=4)
    world.doctor.start()
    wait_until(lambda: world.mapped('compute1'), 'the servers to be known')
    world.doctor.stop('inspector', 'notifier')  # the answers are the door's

    def verdicts(content, path):
        body = content.encode() if isinstance(content, str) else content
        response = world.post(body, path=path)
        assert response.ok, response.text
        answer = response.json()
        assert not answer.get('errors')
        reports = answer.get('reports') or [answer['notification']]
        return [
            (r['host'], r['outcome'], r['detail'].lower())
            if r['outcome'] == 'accepted'
            else (r['host'], r['outcome'])
            for r in reports
        ]

    for kind, path in ROUTES.items():
        files = sorted(SAMPLES.glob(f'{kind}-*.json'))
        assert files
        for file in files:
            text = json.dumps(sample_for(world, file.stem), indent=2)
            expected = verdicts(text, path)
            for name, rewrite in VARIANTS.items():
                assert verdicts(rewrite(text), path) == expected, (file, name)
            refusal = world.post(accented(text).encode('latin-1'), path=path)
            assert 'not UTF-8' in refusal.json()['errors'][0]['detail']


def test_options_reach_the_parsers(idle):
    world = idle
    world.doctor.configure(
        monitor={'host_address': 'compute1 2001:db8::4'},
        alertmanager={'types': 'HostDown:compute.host.degraded'},
        masakari={'normal_means_fenced': True},
    )
    world.doctor.start()

    mixed = sample_for(world, 'alertmanager-mixed')
    reports = world.post(mixed, path='/v1/alertmanager').json()['reports']
    stopped = sample_for(world, 'masakari-host-stopped')
    answer = world.post(stopped, path=MASAKARI).json()['notification']

    assert reports[2]['detail'] == 'compute1: compute.host.degraded is raised'
    assert answer['detail'] == 'host down and fenced'


def test_who_may_send_and_which_host_a_bmc_is(world):
    own = world.doctor.add_monitor('bmc', hosts=['compute2'])
    nameless = sample_for(world, 'redfish-ilo-style')
    in_context = sample_for(world, 'redfish-powered-off')

    def host(body, path='', token=None):
        response = world.post(body, token, f'/v1/redfish{path}')
        if not response.ok:
            return response.status_code
        return response.json()['reports'][0]['host']

    assert host(nameless) is None
    assert host(nameless, '/compute3') == 'compute3'
    assert host(nameless, token=own) == 'compute2'
    assert host(in_context) == 'compute1'
    assert host(in_context, token=own) == 403
    assert host(nameless, '/compute3', own) == 403
    assert host(nameless, f'/{"c" * 256}') == 400

    def status(path, token, **request):
        url = f'{world.doctor.monitor}{path}?token={token}'
        return requests.post(url, json=nameless, **request).status_code

    tenant = {'X-Auth-Token': world.login('tenant-a').get_token()}
    assert status('/v1/redfish', own) == 200
    assert status('/v1/redfish', f'{tokens.PREFIX}0') == 401
    assert status('/v1/redfish', world.login('admin').get_token()) == 401
    for path in '/v1/events', '/v1/alertmanager', '/v1/collectd', MASAKARI:
        assert status(path, own) == 401
        assert status(path, '', headers=tenant) == 403


def test_a_body_at_the_wrong_route_is_refused_with_its_cause(world):
    for name, path, cause in [
        ('alertmanager-firing', '/v1/collectd', 'labels.alertname: Field req'),
        ('collectd-ovs-link-up', '/v1/alertmanager', 'object, not a list'),
        ('masakari-process', '/v1/redfish', 'Events: expected a list'),
        ('redfish-degraded', MASAKARI, 'notification: Field required'),
    ]:
        response = world.post(sample_for(world, name), path=path)
        assert response.status_code == 400
        assert cause in response.json()['errors'][0]['detail']
    assert world.operator.reports() == []


def test_masakaris_versions_need_no_token(world):
    root = f'{world.doctor.monitor}/instance-ha'
    (version,) = requests.get(f'{root}/').json()['versions']
    (link,) = version['links']
    assert requests.get(link['href']).json() == {'version': version}


PLUGIN = """
import json
from doctor.monitor.formats import Format, Report

def parse(item):
    fields = {'type': 'compute.host.down', 'event': json.dumps(item)}
    if 'raise' in item:
        raise RuntimeError(item.pop('raise') + '\\ud800')
    if 'nothing' in item:
        return None
    return Report(**fields | item)

FORMAT = Format(parse, lambda body: body['items'])
"""
ENTRY_POINTS = """
[doctor.monitor.formats]
acme = acme_format:FORMAT
events = acme_format:FORMAT
<odd> = acme_format:FORMAT
function = acme_format:parse
missing = acme_format_that_is_missing:FORMAT
"""


def test_a_format_from_another_package(idle, tmp_path, monkeypatch, caplog):
    world, site = idle, tmp_path / 'site'
    (package := site / 'acme-1.dist-info').mkdir(parents=True)
    (package / 'METADATA').write_text('Name: acme\nVersion: 1\n')
    (package / 'entry_points.txt').write_text(ENTRY_POINTS)
    (site / 'acme_format.py').write_text(PLUGIN)
    monkeypatch.syspath_prepend(site)
    world.doctor.start()
    bad = [
        {'raise': 'a\0b'},
        {'nothing': True},
        {'hostname': 'c' * 256},
        {'hostname': 7},
        {'component': 'a\0b'},
        {'ports': 'one'},
        {'event': '[]'},
        {'event': 'text'},
        {'says_fenced': 'false', 'hostname': 'compute2'},
    ]

    batch = {'items': [*bad, {'hostname': 'compute1'}]}
    assert world.post(batch, path='/v1/acme').status_code == 200
    assert world.post({'other': 1}, path='/v1/acme').status_code == 200

    *failed, good, unsplit = world.operator.reports()[::-1]
    assert [report['event'] for report in failed] == bad
    assert unsplit['event'] == {'body': {'other': 1}}
    for report in *failed, unsplit:
        assert report['outcome'] == 'not_understood'
        assert report['detail'].startswith('the format acme failed: ')
    assert good['outcome'] == 'accepted'
    assert open_fault(world, 'compute.host.down')['host'] == 'compute1'
    for name in 'events', '<odd>', 'function', 'missing':
        assert f'The format {name} is left out' in caplog.text
    assert b'\\ud800' in caplog.text.encode()
    assert world.report('compute3')['outcome'] == 'accepted'


def test_a_wrong_token_is_logged_but_never_its_text(world, caplog):
    removed = f'{tokens.PREFIX}5ec2e7'
    door = world.doctor.monitor

    answers = [
        requests.post(f'{door}/v1/collectd'),  # libcurl's first try
        world.post({}, removed, '/v1/alertmanager'),
        requests.post(f'{door}/v1/redfish/compute1?token={removed}'),
    ]

    assert {answer.status_code for answer in answers} == {401}
    assert [m for m in caplog.messages if 'wrong token' in m] == [
        f'Refused a wrong token from 127.0.0.1 at {route}'
        for route in ('/v1/alertmanager', '/v1/redfish/<host>')
    ]
    assert removed not in caplog.text
