"""Whether a BMC is the host's own."""

from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest

from doctor.drivers.bmc import Power, Reading, identify
from doctor.drivers.nova import ComputeService
from doctor.inspector.bmcs.heartbeats import observed
from doctor.inspector.bmcs.trust import BmcStatus, mismatch, why_not_enrol

NOON = datetime(2030, 1, 1, 12, tzinfo=UTC)
GOOD = BmcStatus('c1', 'ipmi', 'SN-1', 'SN-1', Power.ON, NOON)


@pytest.mark.parametrize(
    'placeholder',
    [None, ' ', '0000', '0123456789', 'N/A', 'Default string', 'F' * 32],
)
def test_a_placeholder_names_no_machine(placeholder):
    assert identify(placeholder) is None
    assert identify(placeholder, ' sn-1\0') == 'SN-1'


@pytest.mark.parametrize(
    ('changes', 'serial', 'words'),
    [
        ({}, 'SN-2', 'gives the serial number SN-2, but SN-1 is enrolled'),
        ({}, None, 'gives no serial number, but SN-1 is enrolled'),
        ({'serial_is_configured': True}, 'SN-2', 'change serial there'),
        ({'enrolled_serial': None}, 'SN-1', 'not enrolled yet'),
        ({'twin': 'c2'}, 'SN-1', 'c1 and c2 have the same BMC'),
        ({'disproved_at': NOON}, 'SN-1', "another machine's"),
        ({'unclear': 'two sections'}, 'SN-1', 'two sections'),
    ],
)
def test_a_reading_that_may_be_another_machines(changes, serial, words):
    reading = Reading(Power.OFF, serial)
    assert words in mismatch(replace(GOOD, **changes), reading)


def test_a_fresh_reading_counts_whatever_the_last_check_met():
    for changes in ({}, {'error': 'no answer'}, {'seen_serial': 'SN-2'}):
        status = replace(GOOD, **changes)
        assert mismatch(status, Reading(Power.OFF, 'sn-1')) is None
    assert 'not enrolled' in mismatch(None, Reading(Power.OFF, 'SN-1'))


def test_an_enrolment_needs_a_reading_and_yields_to_the_configuration():
    new = replace(GOOD, seen_serial='SN-2', power=Power.OFF)
    assert why_not_enrol(new, None) is None

    assert 'no answer' in why_not_enrol(replace(new, error='no answer'), None)
    stated = replace(new, serial_is_configured=True)
    assert 'change serial there' in why_not_enrol(stated, None)


def disproves(*records):
    """Each is the second of Nova's last change, and whether forced down."""
    heartbeats = None
    for second, forced_down in records:
        at = NOON + timedelta(seconds=second)
        service = ComputeService(
            'id', 'c1', forced_down, False, None, True, at
        )
        heartbeats = observed(heartbeats, service, at, timedelta(seconds=30))
    return heartbeats.disproves


def test_only_two_heartbeats_in_a_row_disprove_an_off():
    assert disproves((0, False), (10, False), (10, False), (20, False))
    assert not disproves((0, False), (10, False), (10, False))
    assert not disproves((0, False), (10, False), (100, False))
    assert not disproves((0, False), (10, False), (11, True))
