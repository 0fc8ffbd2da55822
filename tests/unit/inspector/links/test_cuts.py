"""Which of a host's ports a report about a link cuts off."""

import pytest

from doctor.core.config import ConfigError
from doctor.inspector.links.cuts import Level, cut_of
from doctor.inspector.links.wiring import Wiring
from doctor.inventory.port_map import Placed
from doctor.inventory.ports import Uplinks
from doctor.inventory.subjects import Subject
from tests.support.links import port

WIRING = Wiring(
    [
        'other* eth0 left',
        'node* eth0 overlay',
        '* eth0 right',
        '* bond0.7 left',
    ],
    ['* bond0 eth1 ens1'],
)
UPLINKS = Uplinks(
    direct_nics=frozenset(
        {('left', 'ens1'), ('left', 'ens2'), ('solo', 'ens3')}
    )
)
PORTS = {
    'tunnelled': (port(), 'overlay'),
    'left': (port(), 'left'),
    'right': (port(), 'right'),
    'left-vf1': (port(vnic_type='direct', nic_mac='aa01'), 'left'),
    'left-vf2': (port(vnic_type='direct', nic_mac='aa02'), 'left'),
    'solo-vf': (port(vnic_type='direct'), 'solo'),
}


def cut(failed=None, **subject):
    wiring = WIRING.of('Node1.example.org')
    found = cut_of(
        Subject(**subject), Level.DOWN, wiring, UPLINKS, failed or {}
    )
    levels = {
        name: found.level_for(Placed(each, each, 'node1', path))
        for name, (each, path) in PORTS.items()
    }
    marks = {Level.DOWN: '', Level.SUSPECTED: '?'}
    names = ' '.join(n + marks[levels[n]] for n in levels if levels[n])
    return names, found.caveat


@pytest.mark.parametrize(
    ('subject', 'ports', 'caveat'),
    [
        ({'physnet': 'LEFT'}, 'left left-vf1 left-vf2', ''),
        ({'physnet': 'overlay'}, 'tunnelled', ''),
        ({'nic': 'ETH0'}, 'tunnelled', ''),
        ({'nic': 'eth9', 'physnet': 'right'}, 'right', ''),
        ({'nic': 'ens3', 'physnet': 'solo'}, 'solo-vf', ''),
        ({'nic': 'ens2', 'mac': 'AA-02', 'physnet': 'left'}, 'left-vf2', ''),
        ({'nic': 'ens2'}, '', 'lacks the `mac`'),
        ({'mac': 'aa:02'}, 'left-vf2', 'says what aa:02 carries'),
        ({'nic': 'eth1', 'physnet': 'left'}, '', 'bond0 still has ens1'),
        ({'nic': 'ens1', 'mac': 'aa:01'}, 'left-vf1', 'bond0 still has eth1'),
        ({'nic': 'bond0', 'mac': 'aa:01'}, 'left left-vf1', ''),
        ({'nic': 'eth9'}, '', 'says what eth9 carries'),
        ({}, '', 'names no port'),
    ],
)
def test_what_a_report_cuts_off(subject, ports, caveat):
    found, why = cut(**subject)

    assert found == ports
    assert caveat in why if caveat else not why


def test_a_bond_is_as_well_as_its_best_member():
    assert cut({'ens1': Level.DOWN}, nic='eth1') == ('left', '')
    assert cut({'ens1': Level.SUSPECTED}, nic='eth1') == ('left?', '')


@pytest.mark.parametrize(
    'row',
    [
        'node? eth0 left right',
        'NODE1: Eth0 = Left, Right  # the rack',
        '\n* eth1 other\n*\teth0 | "left";right,',
    ],
)
def test_a_row_as_people_type_it(row):
    assert Wiring([row]).of('node1').carried_by('eth0') == {'left', 'right'}


@pytest.mark.parametrize(
    ('option', 'row'),
    [
        ('nic', 'eth0 left'),
        ('nic', 'a*, b* eth0 left'),
        ('bond', '* bond0'),
        ('bond', '* bond0 bond0 eth0'),
    ],
)
def test_a_bad_row_names_its_option(option, row):
    with pytest.raises(ConfigError, match=rf'^\[links\] {option}: .*$'):
        Wiring(**{f'{option}s': [row]})
