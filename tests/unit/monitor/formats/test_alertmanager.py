import json
import subprocess

import pytest
import yaml

from tests.support import formats, senders


def group(status='firing', **labels):
    labels = {'instance': 'compute1:9100'} | labels
    return {'alerts': [{'status': status, 'labels': labels}]}


def meaning(body, **options):
    (said,) = formats.meaning('alertmanager', body, **options)
    return said


@pytest.mark.parametrize(
    ('labels', 'expected'),
    [
        ({'alertname': 'InstanceDown'}, 'not_understood'),
        ({'alertname': 'compute.host.down'}, 'not_understood'),
        ({'alertname': 'Watchdog'}, 'no_fault'),
        (
            {'alertname': 'HostDown', 'hostname': '', 'node': 'compute2'},
            ('down', 'compute.host.down', 'compute2'),
        ),
        (
            {'alertname': 'HostDown', 'doctor_type': 'compute.host.degraded'},
            ('down', 'compute.host.degraded', 'compute1'),
        ),
        (
            {'alertname': 'DomainDown', 'domain': 'r1', 'instance': 'pdu:80'},
            ('down', 'domain.down', 'domain r1'),
        ),
        (
            {'alertname': 'LinkDown', 'port_id': 'p', 'device': 'tap0'},
            ('down', 'network.link.down', '1 port(s) of compute1'),
        ),
        ({'alertname': 'LinkDown', 'ifName': 'eth0'}, 'not_understood'),
        (
            {
                'alertname': 'ServerCrashed',
                'server_id': senders.CRASHED_SERVER,
            },
            (
                'down',
                'compute.instance.crashed',
                f'server {senders.CRASHED_SERVER} of compute1',
            ),
        ),
    ],
)
def test_what_the_labels_say(labels, expected):
    assert meaning(group(**labels)) == expected


def test_configured_names_add_to_the_built_in_ones():
    options = {
        'types': {'Gone': 'Compute.Host.Down', 'NodeDown': 'info'},
        'host_labels': ['Machine', 'instance'],
    }

    def said(name):
        return meaning(group(alertname=name, machine='compute3'), **options)

    down = ('down', 'compute.host.down', 'compute3')
    assert said('Gone') == said('HostDown') == down
    assert said('NodeDown') == 'no_fault'


def test_another_status_is_neither_up_nor_down():
    assert meaning(group('pending', alertname='HostDown')) == 'not_understood'


def test_without_a_fingerprint_the_labels_tell_alerts_apart():
    def check(status, job):
        body = group(status, alertname='HostDown', job=job)
        return formats.reports('alertmanager', body)[0].check

    assert check('firing', 'a') == check('resolved', 'a')
    assert check('firing', 'a') != check('resolved', 'b')


def test_alerts_that_were_cut_off_are_counted(sample):
    body = sample('monitors/alertmanager-mixed.json')
    last = formats.reports('alertmanager', body)[-1]
    assert 'left out 2 alert(s)' in last.unclear


SERIES = {
    'up{job="node",host="compute1"}': '0',
    'probe_success{job="ping",host="compute1"}': '0',
    # Only the exporter is dead.
    'up{job="node",host="compute2"}': '0',
    'probe_success{job="ping",host="compute2"}': '1',
    'node_systemd_unit_state{host="compute3",state="active",'
    'name="nova-compute.service"}': '0',
    'node_network_up{host="compute3",device="bond0"}': '0',
    'node_network_up{host="compute3",device="unused0"}': '0',
    'node_edac_uncorrectable_errors_total{host="compute4",'
    'controller="0"}': '0+1',
    'node_hwmon_temp_celsius{host="compute4",chip="c",sensor="t1"}': '99',
    'node_hwmon_temp_crit_celsius{host="compute4",chip="c",sensor="t1"}': '95',
    'node_filesystem_readonly{host="compute4",mountpoint="/",'
    'device="sda"}': '1',
}
DEGRADED = 'compute.host.degraded'
ALERTS = [
    (
        'alertname=HostDown host=compute1 job=node',
        ('compute.host.down', 'compute1'),
    ),
    (
        'alertname=ProcessDown host=compute3 state=active '
        'name=nova-compute.service',
        ('compute.process.down', 'nova-compute.service of compute3'),
    ),
    (
        'alertname=LinkDown host=compute3 device=bond0 physnet=physnet1',
        ('network.link.down', 'bond0 of physnet1 of compute3'),
    ),
    (
        'alertname=HostMemoryErrors host=compute4 controller=0 component=mc0',
        (f'{DEGRADED}.memory', 'mc0 of compute4'),
    ),
    (
        'alertname=HostTooHot host=compute4 chip=c sensor=t1 component=c/t1',
        (f'{DEGRADED}.temperature', 'c/t1 of compute4'),
    ),
    (
        'alertname=RootFilesystemReadOnly host=compute4 mountpoint=/ '
        f'device=sda component=sda doctor_type={DEGRADED}.disk',
        (f'{DEGRADED}.disk', 'sda of compute4'),
    ),
]


def test_prometheus_makes_alerts_that_doctor_knows_of_the_recipe(tmp_path):
    firing = []
    for text, (type, subject) in ALERTS:
        labels = dict(pair.split('=') for pair in text.split())
        assert meaning(group(**labels)) == ('down', type, subject)
        labels |= {'alertstate': 'firing', 'notify': 'doctor'}
        pairs = ','.join(f'{k}={json.dumps(v)}' for k, v in labels.items())
        firing.append({'labels': f'ALERTS{{{pairs}}}', 'value': 1})
    test = {
        'interval': '1m',
        'input_series': [
            {'series': name, 'values': f'{values}x3'}
            for name, values in SERIES.items()
        ],
        'promql_expr_test': [
            {'expr': 'ALERTS', 'eval_time': '3m', 'exp_samples': firing}
        ],
    }
    rules = str(senders.RECIPES / 'alertmanager/rules.yml')
    (path := tmp_path / 'test.yml').write_text(
        yaml.safe_dump({'rule_files': [rules], 'tests': [test]})
    )

    promtool = senders.program('promtool', 'prometheus')
    assert subprocess.call([promtool, 'test', 'rules', path]) == 0
