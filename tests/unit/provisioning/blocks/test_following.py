"""Which blocks a port gets, as Neutron's word of it changes."""

import pytest

from doctor.core import clock
from doctor.drivers.ml2 import Port
from doctor.provisioning.blocks import calls
from doctor.provisioning.blocks.entry import MAX_BLOCKS, Act, Entry, Key, State
from doctor.provisioning.blocks.forms import Report
from doctor.provisioning.blocks.ports.following import follow, note_rebinding
from doctor.provisioning.blocks.ports.rules import Agent, EntityRule, Rules
from doctor.provisioning.blocks.rpc import devices
from tests.support import ml2

ID = '0b5e7c1a-93d4-4f6e-a1b2-c3d4e5f60718'
RULES = Rules(
    60,
    dhcp=True,
    l2=True,
    entities=[
        EntityRule('switch', 60, device_owners=['compute:*'], fatal=True),
        EntityRule('ipam', 60, networks=[ml2.NETWORK], once_bound=False),
    ],
)
AGENTS = [
    Agent('DHCP', 'network1', (), ()),
    Agent('L2', 'compute1', (), ['normal']),
    Agent('L2', 'compute2', (), ['normal']),
]
ALL = {'DHCP', 'L2', 'switch', 'ipam'}


class Held:
    def __init__(self, **fields):
        self.entry = Entry(Key('port', ID))
        self.fields = {'id': ID, 'revision': 0}
        self.change(**fields)

    def change(self, **fields):
        self.fields |= {'revision': self.fields['revision'] + 1, **fields}
        return self.look()

    def look(self, rebound_after=-1, rules=RULES, **stale):
        note_rebinding(self.entry, rebound_after, Act(clock.now()))
        port = Port(**ml2.port(**self.fields | stale))
        needs = list(rules.needs(port, AGENTS))
        follow(self.entry, port, needs, Act(clock.now()))
        return self.waits_for

    def finish(self, *entities):
        for entity in entities:
            self.entry.report(entity, State.DONE, Act(clock.now()))
        return self.waits_for

    @property
    def waits_for(self):
        self.entry.conclude()
        return {block.entity for block in self.entry.open_blocks}


@pytest.mark.parametrize(
    ('fields', 'blocks'),
    [
        ({}, ALL),
        ({'has_dhcp': False}, ALL - {'DHCP'}),
        ({'dhcp_hosts': ['one-that-does-not-report']}, ALL - {'DHCP'}),
        ({'dhcp_hosts': ['NETWORK1'], 'host': 'Compute1'}, ALL),
        ({'host': 'compute9'}, ALL - {'L2'}),
        ({'vnic_type': 'direct'}, ALL - {'L2'}),
        ({'device_owner': 'baremetal:none'}, ALL - {'switch'}),
        ({'network_id': 'other'}, ALL - {'ipam'}),
        ({'vif_type': 'unbound'}, {'binding', 'DHCP', 'ipam'}),
        ({'vif_type': 'binding_failed'}, {'binding', 'DHCP', 'ipam'}),
        ({'held': False}, set()),
    ],
)
def test_the_rules(fields, blocks):
    assert Held(**fields).waits_for == blocks


def test_with_no_rule_a_bound_port_completes_at_once():
    port = Held(held=False)
    assert port.look(rules=Rules(60), held=True) == set()
    assert port.entry.owed == 'release'


@pytest.mark.parametrize(
    ('change', 'again'),
    [
        ({'status': 'BUILD'}, set()),
        ({'host': 'compute2'}, {'L2', 'switch'}),
        ({'profile': 'another'}, {'L2', 'switch'}),
        ({'addresses': ['10.0.0.6']}, {'DHCP', 'switch', 'ipam'}),
        ({'mac_address': 'fa:16:3e:00:00:02'}, {'DHCP', 'switch', 'ipam'}),
        ({'vif_type': 'unbound', 'host': ''}, {'binding'}),
    ],
)
def test_a_change_undoes_only_the_work_that_depends_on_it(change, again):
    port = Held()
    port.finish(*ALL)

    assert port.change(**change) == again
    assert port.entry.owed == (None if again else 'release')


def test_a_block_that_is_no_longer_needed_is_cleared_and_may_return():
    port = Held()
    assert port.look(has_dhcp=False) == ALL - {'DHCP'}
    assert port.look() == ALL
    port.finish(*ALL - {'DHCP'})

    assert port.look(has_dhcp=False) == set()
    assert port.entry.status == 'ACTIVE'


def test_a_binding_that_was_undone_and_made_again_unseen_starts_afresh():
    port = Held(revision=5)
    port.finish('L2', 'DHCP')
    assert port.look(rebound_after=3) == {'switch', 'ipam'}  # the first one

    port.change(revision=9)

    assert port.look(rebound_after=7) == {'L2', 'switch', 'ipam'}
    port.finish('L2')
    assert port.look(rebound_after=7) == {'switch', 'ipam'}


def test_a_rebinding_stops_a_release_and_outdates_earlier_looks():
    port = Held(revision=5)
    port.finish(*ALL)

    assert port.look(rebound_after=5) == {'binding'}
    assert port.entry.owed is None
    assert port.change(revision=7) == {'L2', 'switch'}


def test_a_rebinding_that_was_seen_half_done_asks_for_nothing_twice():
    port = Held(revision=5)
    port.change(vif_type='unbound', host='')
    port.look(rebound_after=6)
    port.change(revision=8, vif_type='ovs', host='compute1')
    port.finish(*ALL)

    assert port.look(rebound_after=6) == set()


def test_an_overtaken_look_changes_nothing():
    port = Held(revision=5)
    assert port.look(revision=4, held=False) == ALL
    port.finish(*ALL)
    port.entry.hold = port.entry.hold.ended_at(5)

    assert port.look() == set()
    assert port.change() == ALL  # held anew


def test_a_port_that_neutron_has_let_go_is_cancelled():
    port = Held()

    assert port.change(held=False) == set()
    assert (port.entry.status, port.entry.news) == ('CANCELLED', [])


def test_a_port_that_failed_to_bind_is_told_cancelled_even_once_unbound():
    port = Held(vif_type='binding_failed')
    port.change(vif_type='unbound', host='')

    port.entry.delete(Act(clock.now()))

    assert [news.what for news in port.entry.news] == ['failed', 'cancelled']


def test_generations_do_not_recur_after_a_port_has_been_forgotten():
    old = Held(revision=2).entry.block('switch').generation
    moved = Held(revision=5, host='compute2').entry

    late = moved.report('switch', State.DONE, Act(clock.now()), old)

    assert late == 'stale'


def test_the_rules_hold_a_port_that_has_all_the_entities_it_may():
    port = Held(vif_type='unbound')
    for number in range(MAX_BLOCKS - len(port.entry.blocks)):
        port.entry.add(str(number), Act(clock.now()), None)

    assert port.change(vif_type='ovs') >= ALL


def test_a_report_is_not_compared_with_a_hold_that_is_over():
    port = Held()
    port.change(held=False, addresses=['10.0.0.6'])
    port.entry.add('audit', act := Act(clock.now()), None)
    report = Report(
        object_type='port',
        object_id=ID,
        entity='audit',
        addresses=['10.0.0.6'],
    )

    assert calls.report(port.entry, 'complete', report, act) == 'lifted'


def test_only_a_fatal_entitys_trouble_puts_the_port_in_error():
    port = Held()
    port.entry.report('ipam', State.FAILED, Act(clock.now()))
    assert port.entry.owed is None

    port.entry.expire(clock.after(61))

    assert port.entry.owed == 'error'
    port.change(status='ERROR')
    assert port.entry.owed is None


@pytest.mark.parametrize(
    ('claim', 'outcome'),
    [
        ({'host': ' COMPUTE1'}, 'lifted'),
        ({'host': 'compute2'}, 'stale'),
        ({'addresses': ['FD00:0:0::5', '10.0.0.5']}, 'lifted'),
        ({'addresses': ['10.0.0.5']}, 'stale'),
    ],
)
def test_a_report_must_be_about_the_port_as_it_is(claim, outcome):
    entry = Held(addresses=['10.0.0.5', 'fd00::5']).entry
    report = Report(object_type='port', object_id=ID, entity='l2', **claim)

    assert calls.report(entry, 'complete', report, Act(clock.now())) == outcome


def test_an_unplugged_port_waits_for_its_own_host_again():
    port = Held()
    port.finish('L2')
    calls.unplug(port.entry, 'compute2', Act(clock.now()), 60)
    assert 'L2' not in port.waits_for

    calls.unplug(port.entry, 'compute1', Act(clock.now()), 60)

    assert 'L2' in port.waits_for


@pytest.mark.parametrize(
    ('name', 'found'),
    [
        (ID.upper(), ID),
        (ID[:11], ID),
        (f'tap{ID[:11]}', ID),
        ('FA-16-3E-00-00-01', ID),
        (['fa:16:3e:00:00:01', '0000:03:10.1'], ID),
        ('fa:16:3e:00:00:02', None),  # two have it
        ('fa:16:3e:00:00:03', None),  # on another host
    ],
)
def test_devices_are_found_by_any_of_their_names(name, found):
    ports = [
        ml2.port(id=ID),
        *(ml2.port(mac_address='fa:16:3e:00:00:02') for _ in range(2)),
        ml2.port(mac_address='fa:16:3e:00:00:03', host='compute2'),
    ]
    ports = [Port(**port) for port in ports]

    assert devices.find(devices.parse(name), 'compute1', ports) == found
