import pytest

from tests.support import servers
from tests.support.simulated_bmcs import (
    bmc_sections,
    bmc_status,
    commands_to,
    start_with_bmcs,
)


def results(found):
    return {k: v.result for k, v in found.items() if k.startswith('bmc')}


def test_each_is_read_and_none_is_enrolled(idle, check):
    found = check(idle, **bmc_sections(idle.sim, 'compute1', 'compute2'))

    assert results(found) == {
        'bmc compute1': 'ok',
        'bmc compute2': 'ok',
        'bmc': 'warning',
    }
    assert 'SN-COMPUTE1' in found['bmc compute1'].detail
    assert found['bmc'].detail.endswith('compute3')
    assert bmc_status(idle, 'compute1') is None
    assert commands_to(idle, 'compute1') == []


@pytest.mark.parametrize(
    ('option', 'value', 'fix'),
    [
        ('password', 'hunter2', 'password'),
        ('address', 'http://127.0.0.1:PORT', 'address'),
        ('serial', 'SN-OTHER', 'change serial'),
    ],
)
def test_one_wrong_section_spoils_no_other(idle, check, option, value, fix):
    sections = bmc_sections(idle.sim)
    value = value.replace('PORT', str(servers.free_port()))
    sections['bmc:compute2'][option] = value

    found = check(idle, **sections)

    assert list(results(found).values()) == ['ok', 'failed', 'ok']
    assert fix in found['bmc compute2'].fix


def test_sections_that_are_mixed_up(idle, check):
    sections = bmc_sections(idle.sim)
    sections['bmc:compute2'] = sections['bmc:compute1']
    sections['bmc:compute9'] = sections.pop('bmc:compute3')

    found = check(idle, **sections)

    assert 'same BMC' in found['bmc compute1'].detail
    assert 'same BMC' in found['bmc compute2'].detail
    assert found['bmc compute9'].fix == 'rename or remove [bmc:compute9]'


def test_a_machine_other_than_the_enrolled_one(idle, check):
    start_with_bmcs(idle)
    idle.sim.bmcs['compute1'].serial = 'SN-NEW'
    idle.sim.bmcs['compute2'].says = 'Off'

    found = check(idle)

    assert list(results(found).values()) == ['failed', 'warning', 'ok']
    assert 'doctor host enrol compute1' in found['bmc compute1'].fix


@pytest.mark.parametrize(
    'trouble',
    [
        {'database': {'connection': 'sqlite://'}},
        {'service_credentials': {'password': 'hunter2'}},
    ],
)
def test_what_cannot_be_compared_is_not_called_ok(idle, check, trouble):
    idle.sim.bmcs['compute3'].says = 'Paused'

    found = check(idle, **bmc_sections(idle.sim), **trouble)

    assert list(results(found).values()) == ['unknown', 'unknown', 'failed']
