"""Who hears of a failed link, and which ports are marked."""

import json
import uuid

import pytest

from tests.support.links import Links, ends_in, ports_in
from tests.support.receiver import as_they_happened
from tests.support.waiting import wait_until

RECOVERED = 'doctor.port.cleared', 'recovered'


@pytest.fixture
def links(idle, caplog):
    return Links(idle, caplog)


@pytest.mark.parametrize('database', ['sqlite', 'mysql'])
def test_a_physical_network_fails_and_returns(make_world, caplog, database):
    links = Links(world := make_world(database), caplog).start()
    project = links.listen('tenant-a', 'doctor.fault.*')
    links.listen('tenant-a', '*')
    own = links.ports('compute1', 'tenant-a')
    neutron_answers = links.hold('GET', 'PUT')

    links.report('compute1', physnet='PhysNet1', nic='eno7', cause='rats')

    assert ports_in(links.receiver.wait_for(2, '/tenant-a')) == own
    neutron_answers.set()
    fault = links.wait_for_note('ports_marked 2 port(s)')
    assert links.down() == own
    assert [(p['port_id'], p['mark']) for p in fault['ports']] == [
        (id, 'marked') for id in own
    ]

    links.report('compute1', 'up', nic='eno7')

    links.wait_for_note('ports_restored 2 port(s)')
    links.settle()
    assert links.down() == []
    assert sorted(links.writes()) == sorted(own * 2)
    assert ports_in(links.receiver.at('/tenant-a')) == own
    oks = links.receiver.at('/tenant-a/ok')
    assert (len(oks), ends_in(oks)) == (2, dict.fromkeys(own, RECOVERED))
    assert world.state_of(links.alarms['tenant-a']) == 'ok'
    assert [
        (w.event['event_type'], w.traits['port_ids'], w.traits['fault_id'])
        for w in links.receiver.at(project)
    ] == [
        (f'doctor.fault.{stage}', ','.join(own), fault['id'])
        for stage in ('opened', 'cleared')
    ]
    assert links.receiver.at('/tenant-b') == world.writes() == []
    seen = json.dumps([w.body for w in links.receiver.webhooks]).lower()
    for word in ('compute1', 'physnet', 'eno7', 'rats', 'watch'):
        assert word not in seen


def test_neutron_corrects_a_map_that_is_out_of_date(links):
    links.start()
    cloud = links.cloud
    left, stays = map(cloud.server, links.world.ids('compute1', 'tenant-a'))
    cloud.notifying = False
    cloud.move(left.id, 'compute2')
    missed = cloud.attach_port(stays.id).id
    cloud.notifying = True

    links.report('compute1', physnet='physnet1')

    links.wait_until_down([stays.port.id, missed])
    links.settle()
    told = ports_in(links.receiver.at('/tenant-a'))
    assert told == sorted([left.port.id, stays.port.id, missed])
    assert ends_in(links.receiver.at('/tenant-a/ok')) == {
        left.port.id: ('doctor.port.retracted', 'unaffected')
    }
    assert left.port.id not in links.writes()


def test_the_map_follows_new_ports_and_live_migrations(links):
    links.start()
    cloud = links.cloud
    arrived = cloud.server(links.world.ids('compute2', 'tenant-b')[0])
    cloud.move(arrived.id, 'compute1')
    booted = cloud.boot('tenant-b', 'compute1')
    wait_until(lambda: booted.id in links.world.mapped('compute1'))
    links.settle()
    links.hold('GET')

    links.report('compute1', physnet='physnet2')

    told = ports_in(links.receiver.wait_for(4, '/tenant-b'))
    assert told == links.ports('compute1', 'tenant-b')


def test_it_is_over_for_a_server_that_moves_or_is_deleted(links):
    links.start()
    ids = links.world.ids('compute1', 'tenant-a')
    moved, deleted = map(links.cloud.server, ids)
    links.report('compute1', physnet='physnet1')
    links.wait_for_note('ports_marked')

    links.cloud.move(moved.id, 'compute2')
    links.wait_until_down([deleted.port.id])
    links.cloud.delete(deleted.id)

    assert ends_in(links.receiver.wait_for(2, '/tenant-a/ok')) == {
        moved.port.id: ('doctor.port.cleared', 'moved'),
        deleted.port.id: ('doctor.port.cleared', 'deleted'),
    }
    assert links.fault()['state'] == 'open'

    links.cloud.move(moved.id, 'compute1')

    links.wait_until_down([moved.port.id])
    assert (
        ports_in(links.receiver.wait_for(3, '/tenant-a')[2:]) == links.down()
    )


@pytest.mark.parametrize('first_back', [0, 1])
def test_a_port_stays_down_while_any_fault_covers_it(links, first_back):
    links.start(nic='compute* eth0 physnet1')
    own = links.ports('compute1', 'tenant-a')
    subjects, faults = [{'physnet': 'physnet1'}, {'nic': 'eth0'}], []
    for subject in subjects:
        links.report('compute1', **subject)
        links.wait_until_down(own)
        faults.append(links.wait_for_note('ports_checked')['id'])

    links.report('compute1', 'up', **subjects.pop(first_back))

    links.wait_for_note('still_down', faults[first_back])
    links.settle()
    assert (links.down(), links.receiver.at('/tenant-a/ok')) == (own, [])

    links.report('compute1', 'up', **subjects.pop())

    links.wait_until_down([])
    links.settle()
    assert ports_in(links.receiver.at('/tenant-a')) == own
    assert ports_in(links.receiver.at('/tenant-a/ok')) == own
    assert len(links.writes()) == 4


def test_a_bond_is_down_only_with_all_its_members(links):
    links.start(nic='Compute* bond0 physnet1', bond='* bond0 = eth0, ETH1')
    admin = links.listen('admin', 'doctor.host.link.opened')
    project = links.listen('tenant-a', 'doctor.fault.opened')
    own = links.ports('compute1', 'tenant-a')

    links.report('compute1', nic='eth0', physnet='physnet1')

    links.settle()
    assert links.fault()['reason'] == 'only a warning: bond0 still has eth1'
    assert links.receiver.at('/tenant-a') == links.writes() == []

    links.report('compute1', nic='eth1')

    links.wait_until_down(own)
    severities = [
        w.traits['severity'] for w in links.receiver.wait_for(2, admin)
    ]
    assert severities == ['moderate', 'critical']

    links.report('compute1', 'up', nic='eth0')

    links.wait_until_down([])
    links.settle()
    assert links.fault()['reason'] == 'only a warning: bond0 still has eth0'
    assert ports_in(links.receiver.at('/tenant-a/ok')) == own
    assert len(links.receiver.at(project)) == 1


def test_members_that_fail_in_turn_do_not_take_their_bond_down(links):
    links.world.doctor.configure(inspector={'quiet_period': 600})
    links.start(nic='* bond0 physnet1', bond='* bond0 eth0 eth1')
    links.report('compute1', nic='eth0')
    links.report('compute1', 'up', nic='eth0')

    links.report('compute1', nic='eth1')

    assert links.wait_for_note('bond0 still has eth0')['ports'] == []

    links.report('compute1', nic='eth0')

    links.wait_until_down(links.ports('compute1', 'tenant-a'))


def test_a_nic_that_nothing_maps_is_a_warning(links):
    links.start()

    links.report('compute1', nic='eth9')

    fault = links.wait_for_note('what eth9 carries')
    assert (fault['state'], fault['ports']) == ('open', [])
    assert fault['reason'].startswith('only a warning')


def test_a_suspicion_sets_nothing(links):
    links.start()
    path = links.listen('tenant-a', 'doctor.port.*')
    own = links.ports('compute1', 'tenant-a')

    links.report('compute1', 'suspected', physnet='physnet1')
    links.wait_for_note('ports_checked')
    links.report('compute1', 'up', physnet='physnet1')

    told = as_they_happened(links.receiver.wait_for(4, path))
    assert [w.event['event_type'] for w in told] == [
        *['doctor.port.suspected'] * 2,
        *['doctor.port.retracted'] * 2,
    ]
    assert links.receiver.at('/tenant-a') == links.writes() == []

    links.report('compute1', 'suspected', physnet='physnet1')
    links.report('compute1', physnet='physnet1')

    links.wait_until_down(own)
    assert ports_in(links.receiver.wait_for(2, '/tenant-a')) == own


def test_a_silence_holds_it_back_and_an_operator_ends_it(links):
    links.start()
    operator, own = links.world.operator, links.ports('compute1', 'tenant-a')
    silence = operator.silence('cabling', 600, host='compute1')

    links.report('compute1', physnet='physnet1')

    links.settle()
    assert links.receiver.at('/tenant-a') == links.writes() == []

    operator.end_silence(silence['id'])
    links.wait_until_down(own)
    operator.clear(links.fault()['id'])

    links.wait_until_down([])
    assert ports_in(links.receiver.wait_for(2, '/tenant-a/ok')) == own


def test_a_racks_ports_are_told_under_the_racks_fault(links):
    links.start()
    world, hosts = links.world, ['compute1', 'compute2']
    world.operator.create_domain('rack1', kind='rack', hosts=hosts)
    for host in hosts:
        links.cloud.set_power(host, on=False)
    world.say('domain.down', 'down', domain='rack1')
    fault_id = links.fault()['id']

    world.operator.confirm(fault_id)

    links.wait_until_down([port for h in hosts for port in links.ports(h)])
    webhooks = links.receiver.wait_for(4, '/tenant-a')
    assert {w.traits['fault_id'] for w in webhooks} == {fault_id}


def test_a_list_of_ports_shrinks_until_the_fault_is_over(links):
    links.start()
    back, moves = (links.cloud.servers(h)[0] for h in ('compute1', 'compute2'))
    ports = [back.port.id, moves.port.id]

    links.report(None, ports=[*ports, str(uuid.uuid4()), '../networks'])
    links.wait_until_down(ports)
    links.report(None, 'up', ports=ports[:1])
    links.wait_until_down(ports[1:])
    links.cloud.move(moves.id, 'compute3')

    assert links.wait_for_note('is not on the host')['state'] == 'cleared'
    links.wait_until_down([])
    assert ends_in(links.receiver.wait_for(2, '/tenant-a/ok')) == {
        back.port.id: RECOVERED,
        moves.port.id: ('doctor.port.cleared', 'moved'),
    }
    assert not any('..' in path for _, path in links.calls)


def test_a_hosts_report_counts_only_for_its_own_ports(links):
    links.start()
    here, there = (links.ports(h)[0] for h in ('compute1', 'compute2'))

    links.report('compute1', ports=[here, there])

    fault = links.wait_for_note('ports_marked')
    assert (
        [port['port_id'] for port in fault['ports']] == links.down() == [here]
    )


def test_a_dead_hosts_ports_are_down_from_its_fence_to_its_return(links):
    links.start()
    world, own = links.world, links.ports('compute1', 'tenant-a')
    project = links.listen('tenant-a', 'doctor.fault.opened')
    world.fail('compute1', fenced=False)
    fault = world.wait_for_fault('compute1', 'awaiting_fence')
    world.wait_for_looks()
    assert links.receiver.at('/tenant-a') == links.writes() == []

    world.operator.confirm(fault['id'])

    links.wait_until_down(links.ports('compute1'))
    world.report('compute1', 'up')
    world.wait_for_fault('compute1', 'recovering')
    world.wait_for_looks()
    assert links.down() == links.ports('compute1')

    world.mend('compute1')

    links.wait_until_down([])
    links.settle()
    webhooks = links.receiver.at('/tenant-a')
    assert (
        ports_in(webhooks)
        == ports_in(links.receiver.at('/tenant-a/ok'))
        == own
    )
    assert {w.traits['fault_id'] for w in webhooks} == {fault['id']}
    assert len(links.receiver.at(project)) == 1


def test_trunks_segments_and_sriov_are_told_apart(links):
    cloud, (server, _) = links.cloud, links.world.ids('compute1', 'tenant-a')
    cloud.add_agent('compute1', {'bridge_mappings': {'near': 'br-near'}})
    cloud.add_agent('compute1', {'device_mappings': {'near': ['ens1']}})
    cloud.add_agent('compute1', {'interface_mappings': {'near': 'eth4'}})
    several = cloud.create_network('far', 'near')
    routed = cloud.create_network('near', 'far', routed=True)
    subport = cloud.create_port('tenant-a', network_id=several.id).id
    cloud.attach_port(server, subport_ids=(subport,))
    near, _ = (
        cloud.attach_port(
            server, network_id=routed.id, subnet_id=routed.subnet_id(n)
        ).id
        for n in (0, 1)
    )
    profile = {'physical_network': 'near'}
    direct = cloud.attach_port(server, vnic_type='direct', profile=profile).id
    links.start()

    links.report('compute1', nic='eth4')

    assert len(links.wait_for_note('ports_marked')['ports']) == 2
    assert links.down() == sorted([subport, near])

    links.report('compute1', nic='ens1')

    links.wait_until_down([subport, near, direct])


def test_later_reports_of_a_nic_add_what_it_carries(links):
    links.start()
    links.report('compute1', nic='eno7')

    links.report('compute1', nic='eno7', physnet='physnet1')
    links.report('compute1', nic='eno7', physnet='physnet2')

    links.wait_until_down(links.ports('compute1'))
    links.report('compute1', 'up', nic='eno7')
    links.wait_until_down([])
    assert len(links.world.operator.faults()) == 1


def test_the_end_of_a_warning_about_ports_does_not_end_their_failure(links):
    world = links.world
    world.doctor.configure(rules={'rule': 'link.errors link low warn'})
    links.start()
    own = links.ports('compute1', 'tenant-a')
    links.report(None, ports=own)

    world.say('link.errors', 'up', ports=own)

    world.wait_for_messages()
    assert links.fault()['state'] == 'open'


def test_a_port_is_down_until_each_check_of_it_is_up(links):
    links.start()
    first, second = own = links.ports('compute1', 'tenant-a')
    for check in ('carrier', 'bfd'):
        links.report(None, ports=own, check_id=check)
    links.wait_until_down(own)

    links.report(None, 'up', ports=own, check_id='carrier')
    assert links.fault()['state'] == 'open'
    links.report(None, 'up', ports=[first], check_id='bfd')

    links.wait_until_down([second])


def test_a_ports_id_may_lack_its_dashes(links):
    links.start()
    port, _ = links.ports('compute1', 'tenant-a')

    links.report(None, ports=[uuid.UUID(port).hex.upper()])

    links.wait_until_down([port])


def test_a_port_that_cannot_be_one_does_not_jam_the_bus(make_world, caplog):
    links = Links(make_world('postgresql'), caplog).start()

    links.report(None, ports=['İ' * 64])  # longer in lower case

    links.wait_for_note('each of its ports is deleted')


def test_a_network_without_ports_is_said_to_have_none(links):
    links.start()

    links.report('compute1', physnet='physnet9')

    fault = links.wait_for_note('no port bound on physnet9')
    assert 'no port bound on physnet9' in fault['reason']
    assert (fault['severity'], fault['ports']) == ('critical', [])
