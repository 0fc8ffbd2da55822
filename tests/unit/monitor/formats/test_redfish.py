import pytest

from tests.support import formats

HOST_DOWN = ('down', 'compute.host.down', 'compute1')
DEGRADED = 'compute.host.degraded'


def read(id, origin=None, *arguments, **options):
    record = {
        'MessageId': id,
        'OriginOfCondition': origin and {'@odata.id': f'/redfish/v1/{origin}'},
        'MessageArgs': list(arguments),
    }
    body = {'Context': 'compute1', 'Events': [record]}
    return formats.reports('redfish', body, **options)[0]


@pytest.mark.parametrize(
    'event',
    [
        ['SYS1001'],
        ['IDRAC.2.8.SYS1001', 'Managers/iDRAC.Embedded.1'],
        ['OpenBMC.0.1.DCPowerOff'],
        ['ResourceEvent.1.3.0.ResourcePoweredOff'],
        ['ResourceEvent.1.3.ResourcePoweredOff', None, 'System.Embedded.1'],
        ['ResourceEvent.1.3.ResourcePoweredOff', 'Systems/1/', '1'],
    ],
)
def test_each_makers_power_off(event):
    assert formats.said(read(*event)) == HOST_DOWN


@pytest.mark.parametrize(
    'part',
    [
        ['Systems/1/Storage/1/Drives/2', 'system'],
        ['Chassis/gpu-tray'],
        [None, 'PSU2'],
        [None, 'SystemFan1'],
        [None, 'HostBusAdapter'],
    ],
)
@pytest.mark.parametrize('key', ['ResourcePoweredOff', 'ResourcePoweredOn'])
def test_the_power_of_a_part_is_not_the_hosts(key, part):
    assert formats.said(read(key, *part)) == 'not_understood'


@pytest.mark.parametrize(
    ('raised', 'cleared', 'part', 'kind'),
    [
        (
            'ResourceStatusChangedWarning',
            'ResourceStatusChangedOK',
            ['Chassis/1/ThermalSubsystem/Fans/3', '3'],
            '.fan',
        ),
        (
            'ResourceErrorsDetected',
            'ResourceErrorsCorrected',
            ['Systems/1/Memory/B1'],
            '.memory',
        ),
        (
            'ResourceStatusChangedCritical',
            'ResourceStatusChangedOK',
            ['Systems/1', 'system'],
            '',
        ),
        (
            'ResourceStatusChangedCritical',
            'ResourceStatusChangedOK',
            [None, 'SystemProcessor1'],
            '.processor',
        ),
        (
            'PowerSupplyFailed',
            'PowerSupplyRestored',
            [None, 2],
            '.power_supply',
        ),
    ],
)
def test_a_part_fails_and_recovers(raised, cleared, part, kind):
    down, up = read(raised, *part), read(cleared, *part)

    assert (down.status, down.type) == ('down', DEGRADED + kind)
    assert (up.status, up.type) == ('up', down.type)
    assert (up.component, up.check) == (down.component, down.check)
    assert down.component


def test_a_makers_own_messages_can_be_configured():
    type = f'{DEGRADED}.power_supply'
    options = {
        'faults': {'IDRAC.2.8.PSU0003': type, 'USR0030': 'info'},
        'recoveries': {'PSU0031': type},
    }

    def said(key, **options):
        return formats.said(read(f'IDRAC.2.9.{key}', None, '1', **options))

    assert said('PSU0003') == 'not_understood'
    assert said('PSU0003', **options) == ('down', type, '1 of compute1')
    assert said('PSU0031', **options) == ('up', type, '1 of compute1')
    assert said('USR0030', **options) == 'no_fault'


def test_the_url_overrules_any_context():
    assert read('SYS1001', host='compute2').hostname == 'compute2'


def test_a_metric_report_is_no_fault_and_its_values_are_not_kept():
    body = {'MetricValues': [{'MetricValue': '41.5'}]}
    (report,) = formats.reports('redfish', body)
    assert formats.said(report) == 'no_fault'
    assert '41.5' not in report.event


def test_a_link_message_names_its_nic():
    link = 'network.link.down'
    report = read('NIC100', None, 'eno1', faults={'NIC100': link})
    assert formats.said(report) == ('down', link, 'eno1 of compute1')
