import pytest

from doctor.monitor.reports import Fences
from tests.support import formats


@pytest.fixture
def read(sample):
    def read(name, payload=(), **options):
        body = sample(f'monitors/masakari-{name}.json')
        body['notification']['payload'].update(payload)
        return formats.reports('masakari', body, **options)[0]

    return read


@pytest.mark.parametrize(
    ('name', 'fences', 'status'),
    [
        ('host-stopped', Fences.STATED, 'fenced'),
        ('host-stopped', Fences.NEVER, 'down'),
        ('host-unknown', Fences.STATED, 'down'),
        ('host-minimal', Fences.STATED, 'down'),
        ('host-started', Fences.STATED, 'up'),
    ],
)
def test_normal_can_be_made_a_proof(read, name, fences, status):
    report = read(name, normal_means_fenced=True)
    assert formats.said(report, fences).status == status


@pytest.mark.parametrize(
    ('event', 'detail', 'expected'),
    [
        ('IO_ERROR', 'IO_ERROR_REPORT', 'down'),
        ('QEMU_GUEST_AGENT_ERROR', 'STOPPED_FAILED', 'down'),
        ('LIFECYCLE', 'STARTED_BOOTED', 'up'),
        ('LIFECYCLE', 'STOPPED_DESTROYED', 'no_fault'),
        ('REBOOT', 'UNKNOWN', 'no_fault'),
        ('WATCHDOG', 'WATCHDOG_RESET', 'not_understood'),
        ('LIFECYCLE', None, 'not_understood'),
    ],
)
def test_what_befalls_a_server(read, event, detail, expected):
    payload = {'event': event, 'vir_domain_event': detail}
    said = formats.said(read('vm-crashed', payload))
    assert getattr(said, 'status', said) == expected


@pytest.mark.parametrize('name', ['host-stopped', 'process'])
def test_another_event_is_neither_up_nor_down(read, name):
    assert formats.said(read(name, {'event': 'PAUSED'})) == 'not_understood'
