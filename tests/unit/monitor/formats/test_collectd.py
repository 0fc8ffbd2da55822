import pytest

from doctor.monitor.formats import batch
from tests.support import formats


@pytest.fixture
def read(sample):
    def read(name, labels=(), notes=(), **options):
        (item,) = sample(f'monitors/collectd-{name}.json')
        item['labels'].update(labels)
        item['annotations'].update(notes)
        return formats.reports('collectd', [item], **options)[0]

    return read


def test_a_servers_port_is_named_by_its_id(read):
    report = read('ovs-vm-port-down')
    assert report.ports == ('7e6d5c4b-3a29-4180-b7c6-d5e4f3a2b1c0',)


@pytest.mark.parametrize(
    ('name', 'labels', 'notes', 'outcome'),
    [
        ('ovs-link-down', {'ovs_events': None}, {}, 'not_understood'),
        ('ovs-link-down', {'severity': 'UNKNOWN'}, {}, 'not_understood'),
        ('ovs-link-down', {'alertname': 'collectd_df'}, {}, 'not_understood'),
        ('ipmi-asserted', {}, {'assert': None}, 'not_understood'),
        ('ipmi-asserted', {}, {'offset': '1'}, 'not_understood'),
        ('ipmi-asserted', {}, {'severity': 'upper non-critical'}, 'no_fault'),
    ],
)
def test_what_is_neither_up_nor_down(read, name, labels, notes, outcome):
    assert formats.said(read(name, labels, notes)) == outcome


def test_a_threshold_clears_only_itself(read):
    critical = read('ipmi-asserted')
    worse = read('ipmi-cleared', notes={'severity': 'upper non-recoverable'})
    assert (worse.status, worse.component) == ('up', critical.component)
    assert worse.check != critical.check


def test_the_main_branchs_layout_of_a_bmc_event(read):
    old, new = read('ipmi-cleared'), read('ipmi-cleared', {'severity': None})
    assert (formats.said(new), new.check) == (formats.said(old), old.check)


def test_collectds_own_threshold_on_a_sensor(read):
    labels = {'alertname': 'collectd_ipmi_fanspeed', 'ipmi': 'FAN1'}
    notes = {'assert': None, 'CurrentValue': '0'}
    fan = ('compute.host.degraded.fan', 'FAN1 of compute4')
    for severity, status in ('FAILURE', 'down'), ('OKAY', 'up'):
        report = read('ipmi-asserted', labels | {'severity': severity}, notes)
        assert formats.said(report) == (status, *fan)


def test_corrected_memory_errors_have_a_type_of_their_own(read):
    labels = {'type': 'corrected_memory_errors', 'severity': 'WARNING'}
    said = formats.said(read('mcelog-uncorrected', labels))
    assert said[:2] == ('down', 'compute.host.degraded.memory.corrected')


def test_another_plugin_is_given_a_type(read):
    labels = {'alertname': 'collectd_md_disks', 'md': '0'}
    disk = 'compute.host.degraded.disk'

    configured = read('ovs-db-lost', labels, types={'collectd_md_disks': disk})
    stated = read('ovs-db-lost', labels, {'doctor_type': disk})

    assert formats.said(configured) == ('down', disk, '0 of compute2')
    assert formats.said(stated) == formats.said(configured)


def test_metrics_are_refused_with_the_remedy():
    metric = {'values': [0.1], 'host': 'compute1', 'plugin': 'load'}
    read = batch.read(formats.format_of('collectd'), [metric])
    assert 'Metrics false' in read.complaint()


def test_either_type_of_link_fault_names_the_nic(read):
    type = 'compute.host.nic.error'
    report = read('ovs-link-down', notes={'doctor_type': type})
    assert formats.said(report) == ('down', type, 'dpdk0 of compute1')


def test_one_plugin_instance_does_not_take_back_anothers_word(read):
    notes = {'doctor_type': 'compute.host.down'}
    down = read('ovs-link-down', notes=notes)
    other = read('ovs-link-up', {'ovs_events': 'dpdk1'}, notes)
    assert down.check != other.check
