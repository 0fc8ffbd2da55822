"""doctor-provisioning keeps tenants off the servers that others have taken."""

import collections

import pytest
from flask import abort

from doctor.drivers.oneview.claim import LOST_RACE, UNCLEAN
from doctor.provisioning.oneview.checks import REASON
from tests.support import servers
from tests.support.waiting import wait_until

ASIDE = ('maintenance', 'manage')
BACK = ('lift', 'provide')


@pytest.mark.parametrize('database', servers.DATABASES)
def test_a_node_is_set_aside_while_taken_and_then_provided(
    make_site, database
):
    site = make_site(database)
    node, server = site.enroll(name='blade-1')
    site.listen()
    site.wait_for_passes(1)

    profile = site.oneview.take(server)
    site.wait_for(node, *ASIDE)
    assert node['maintenance_reason'] == REASON
    site.oneview.free(server)
    site.wait_for(node, *ASIDE, *BACK)

    events = site.heard(4)
    assert [(type, t['owner'], t.get('old_owner')) for type, t in events] == [
        ('owner_changed', 'oneview', 'free'),
        ('set_aside', 'oneview', None),
        ('owner_changed', 'free', 'oneview'),
        ('provided', 'free', None),
    ]
    traits = events[0][1]
    assert (traits['resource_id'], traits['name']) == (node['uuid'], 'blade-1')
    assert traits['server_profile_uri'] == profile
    assert site.oneview.writes() == []


def test_each_node_is_judged_by_itself(site):
    raced, server = site.enroll(
        'clean failed', driver_internal_info={LOST_RACE: True}
    )
    site.oneview.take(server)
    locked, server = site.enroll(reservation='conductor')
    site.oneview.take(server)
    orphan, server = site.enroll()  # its conductor is down
    site.oneview.take(server)
    site.ironic.hook = lambda call: (
        call[0] == 'PUT' and orphan['uuid'] in call[1] and abort(503)
    )
    untouched = [
        site.enroll('clean failed'),
        site.enroll('manageable'),
        site.enroll(dynamic=False),
        site.enroll(driver='ipmi'),
        site.enroll(driver_info={}),
        site.enroll(driver_info={'server_hardware_uri': 'sold'}),
    ]
    for _, server in untouched:
        site.oneview.take(server)
    unrecorded, server = site.enroll()
    site.oneview.take(server, name=f'Ironic {unrecorded["uuid"]}')
    last, server = site.enroll()
    site.oneview.take(server)

    site.doctor.start('provisioning')
    site.wait_for_passes()

    changed = {id for id, _ in site.ironic.writes}
    assert changed == {raced['uuid'], last['uuid']}
    locked['reservation'] = site.ironic.hook = None
    for node in (raced, locked, orphan, last):
        site.wait_for(node, *ASIDE)


def test_an_operators_maintenance_survives_and_cleaning_follows_it(site):
    node, server = site.enroll()
    theirs = {'maintenance': True, 'maintenance_reason': 'a new fan'}
    site.oneview.take(server)
    # It begins after Doctor has listed the nodes.
    site.ironic.hook = lambda call: (
        node['uuid'] in call[1] and node.update(theirs)
    )
    site.doctor.start('provisioning')
    site.wait_for_passes()
    site.oneview.free(server)
    site.wait_for_passes()
    assert site.ironic.done_to(node) == ['patch']
    assert node['driver_info'][UNCLEAN] is True  # so Ironic will not deploy it

    site.ironic.hook = None
    node.update(maintenance=False, maintenance_reason=None)
    site.wait_for(node, 'patch', *ASIDE, *BACK)


def test_an_operator_can_take_over_a_node_that_is_set_aside(site):
    (renamed, first), (lifted, second) = site.enroll(), site.enroll()
    for server in (first, second):
        site.oneview.take(server)
    site.doctor.start('provisioning')
    site.wait_for(lifted, *ASIDE)

    renamed['maintenance_reason'] = 'a new fan'
    lifted.update(maintenance=False, maintenance_reason=None)
    for server in (first, second):
        site.oneview.free(server)
    site.wait_for_passes()

    assert len(site.ironic.writes) == 4


def test_a_successor_finishes_what_is_half_done(site):
    (taken, first), (freed, second), (moved, _) = (
        site.enroll(),
        site.enroll('manageable', maintenance=True, maintenance_reason=REASON),
        site.enroll('manageable', maintenance=True, maintenance_reason=REASON),
    )
    site.oneview.take(first)
    site.ironic.hook = lambda call: 'provision' in call[1] and abort(504)
    site.doctor.start('provisioning', 'provisioning.2')
    site.wait_for(moved, 'lift')
    site.doctor.stop('provisioning.2', 'provisioning')
    assert site.ironic.done_to(taken) == ['maintenance']
    assert site.ironic.done_to(freed) == ['lift']

    site.ironic.hook = None
    site.ironic.move(moved, 'manageable')  # an operator has inspected it
    site.doctor.start('provisioning.2')

    site.wait_for(taken, *ASIDE)
    site.wait_for(freed, *BACK)
    site.wait_for_passes()
    assert site.ironic.done_to(moved) == ['lift']
    assert site.oneview.profile_on(second) is None


@pytest.mark.parametrize('system', ['oneview', 'ironic'])
def test_an_outage_changes_nothing_and_is_told_once(site, system):
    node, _ = site.enroll(
        'manageable', maintenance=True, maintenance_reason=REASON
    )
    if system == 'oneview':
        site.oneview.stop()
    else:
        site.ironic.hook = lambda call: abort(503)
    site.listen()
    ((type, traits),) = site.heard(1)
    site.doctor.restart('provisioning')
    site.wait_for_passes()
    assert (type, traits['resource_id']) == ('unreachable', system)
    assert system in traits['reason'].lower()
    assert site.ironic.writes == []

    if system == 'oneview':
        site.oneview.start()
    site.ironic.hook = None
    site.wait_for(node, *BACK)

    types = sorted(type for type, _ in site.heard(3))
    assert types == ['provided', 'reachable', 'unreachable']
    site.world.receiver.wait_for(1, '/admin/doctor.oneview.*/ok')


def test_a_tenant_cannot_listen(site):
    site.doctor.start('api')
    with pytest.raises(AssertionError, match='doctor:alarms:host_events'):
        site.world.listen('tenant-a', 'doctor.oneview.*')


def test_a_pass_over_1000_nodes_costs_their_pages(make_site):
    site = make_site(servers=1000, page_size=100)
    aside = {'maintenance': True, 'maintenance_reason': REASON}
    for _ in range(300):
        site.oneview.take(site.enroll('manageable', **aside)[1])
        node, server = site.enroll('active')
        site.oneview.take(server, name=f'Ironic {node["uuid"]}')
    for _ in range(399):
        site.enroll()
    last, server = site.enroll()
    site.oneview.take(server)
    site.configure(periodic_check_interval=3600)

    site.doctor.start('provisioning')
    wait_until(lambda: last['provision_state'] == 'manageable')

    own = f'/v1/nodes/{last["uuid"]}'
    assert collections.Counter(path for _, path in site.ironic.calls) == {
        '/v1/nodes': 11,  # a full page has a next
        own: 2,
        f'{own}/maintenance': 1,
        f'{own}/states/provision': 1,
    }
    assert collections.Counter(call.path for call in site.oneview.calls) == {
        '/rest/login-sessions': 1,
        '/rest/server-hardware': 10,
        '/rest/server-profiles': 7,
    }
