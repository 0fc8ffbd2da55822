"""Each sample means what index.json says of it, however it is written."""

import json

import pytest

from doctor.core.http import inputs
from doctor.monitor.formats.addresses import AddressBook
from tests.support import formats
from tests.support.senders import CRASHED_SERVER, SAMPLES
from tests.support.variants import VARIANTS

HOST, LINK = 'compute.host.down', 'network.link.down'
PROCESS, DEGRADED = 'compute.process.down', 'compute.host.degraded'
SENSOR = 'CPU1 Temp processor (3.1) of compute4'
MEANINGS = {
    'doctor-sample-monitor': [('down', HOST, 'compute1')],
    'doctor-collectd-plugin': [('down', HOST, 'compute2')],
    'doctor-congress': [
        ('down', HOST, 'compute3'),
        ('down', HOST, 'compute4'),
    ],
    'doctor-vitrage-down': [('down', HOST, 'compute1')],
    'doctor-vitrage-up': [('up', HOST, 'compute1')],
    'doctor-spec-single': [('down', HOST, 'compute2')],
    'doctor-spec-bulk': [
        ('down', 'compute.host.nic.error', 'compute3'),
        ('down', HOST, 'compute4'),
        'no_host',
    ],
    'alertmanager-firing': [('down', HOST, 'compute1')],
    'alertmanager-resolved': [('up', HOST, 'compute1')],
    'alertmanager-mixed': [
        ('up', HOST, 'compute2'),
        ('down', HOST, 'compute3'),
        ('down', HOST, 'compute4'),
        'not_understood',
    ],
    'masakari-host-stopped': [('down', HOST, 'compute1')],
    'masakari-host-unknown': [('down', HOST, 'compute2')],
    'masakari-host-minimal': [('down', HOST, 'compute3')],
    'masakari-host-started': [('up', HOST, 'compute1')],
    'masakari-process': [('down', PROCESS, 'nova-compute of compute2')],
    'masakari-vm-crashed': [
        (
            'down',
            'compute.instance.crashed',
            f'server {CRASHED_SERVER} of compute1',
        )
    ],
    'masakari-vm-shutdown': ['no_fault'],
    'collectd-ovs-link-down': [('down', LINK, 'dpdk0 of compute1')],
    'collectd-ovs-link-up': [('up', LINK, 'dpdk0 of compute1')],
    'collectd-ovs-vm-port-down': [('down', LINK, '1 port(s) of compute2')],
    'collectd-ovs-db-lost': [('down', PROCESS, 'ovsdb-server of compute2')],
    'collectd-mcelog-uncorrected': [
        (
            'down',
            f'{DEGRADED}.memory',
            'SOCKET_0_CHANNEL_1_DIMM_0_DIMM_B1 of compute3',
        )
    ],
    'collectd-ipmi-asserted': [('down', f'{DEGRADED}.temperature', SENSOR)],
    'collectd-ipmi-cleared': [('up', f'{DEGRADED}.temperature', SENSOR)],
    'redfish-powered-off': [('down', HOST, 'compute1')],
    'redfish-ilo-style': ['no_host'],
    'redfish-degraded': [
        ('down', f'{DEGRADED}.power_supply', 'PSU2 of compute3'),
        'no_fault',
    ],
}
HOSTS = {
    entry['file'].removesuffix('.json'): entry['hosts']
    for entry in json.loads((SAMPLES / 'index.json').read_bytes())
}
ADDRESSES = AddressBook(['compute4 2001:db8::4'])


def text_of(name):
    return (SAMPLES / f'{name}.json').read_text()


def reports_in(name, content=None):
    body = inputs.load_json(content or text_of(name), name)
    return [ADDRESSES.named(report) for report in formats.reports(name, body)]


def test_no_sample_is_left_out():
    # That one feeds the test of Zabbix's media type.
    assert HOSTS.keys() - MEANINGS.keys() == {'zabbix-stock-ansible'}


@pytest.mark.parametrize('name', MEANINGS)
def test_a_sample_means_what_the_index_says(name):
    reports = reports_in(name)

    assert [formats.said(report) for report in reports] == MEANINGS[name]
    hosts = {formats.verdict_on(report).host for report in reports}
    assert sorted(hosts - {None}) == HOSTS[name]


@pytest.mark.parametrize(
    ('fault', 'recovery'),
    [
        ('alertmanager-firing', 'alertmanager-resolved'),
        ('masakari-host-stopped', 'masakari-host-started'),
        ('collectd-ovs-link-down', 'collectd-ovs-link-up'),
        ('collectd-ipmi-asserted', 'collectd-ipmi-cleared'),
    ],
)
def test_a_recovery_is_of_the_same_check(fault, recovery):
    (down,), (up,) = reports_in(fault), reports_in(recovery)
    assert down.check == up.check


@pytest.mark.parametrize('variant', VARIANTS)
def test_a_variant_means_the_same(variant):
    for name, expected in MEANINGS.items():
        reports = reports_in(name, VARIANTS[variant](text_of(name)))
        found = [formats.said(report) for report in reports]
        assert json.dumps(found).lower() == json.dumps(expected).lower(), name
