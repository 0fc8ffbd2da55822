"""`doctor oneview list` and `doctor oneview migrate`."""

import itertools

import pytest
from flask import abort

from doctor.cmd import options
from doctor.drivers.oneview.claim import DYNAMIC, RECORD
from doctor.provisioning.oneview.fleet import Fleet
from doctor.provisioning.oneview.migration import Migration


def permanent(site, state='available', on=False, **fields):
    node, server = site.enroll(state, dynamic=None, **fields)
    return node, site.oneview.take(server, on=on)


@pytest.fixture
def migrate(site):
    """One node, in this process."""
    fleet = Fleet(options.load([f'--config-file={site.doctor.config_file()}']))

    def migrate(node):
        (seen,) = fleet.survey([fleet.ironic.get_node(node['uuid'])])
        return Migration(fleet, dry_run=False).move(seen)

    migrate.fleet = fleet
    return migrate


def test_list_shows_each_owner(site):
    free, _ = site.enroll(name='blade-1')
    taken, server = site.enroll()
    profile = site.oneview.take(server)
    ours, _ = permanent(site)
    stray, _ = site.enroll(driver_info={})
    site.enroll()
    ids = [node['uuid'].upper() for node in (taken, ours, stray)]

    rows = site.run('list', 'blade-1', *ids)

    assert {id: row['owner'] for id, row in rows.items()} == {
        free['uuid']: 'free',
        taken['uuid']: 'oneview',
        ours['uuid']: 'ironic',
        stray['uuid']: 'unknown',
    }
    assert rows[taken['uuid']]['profile'] == profile
    assert 'server_hardware_uri must be set' in rows[stray['uuid']]['remark']
    assert not site.oneview.sessions


def test_migrate_does_what_its_dry_run_showed(site, migrate):
    busy, kept = permanent(site, 'active', on=True, instance_uuid='vm')
    idle, removed = permanent(site)
    resting, kept_for_now = permanent(site, 'manageable')
    bare, _ = site.enroll(dynamic=False)
    shared, server = site.enroll()
    site.oneview.take(server)
    left = [
        permanent(site, 'deploy wait'),
        permanent(site, maintenance=True, maintenance_reason='a new fan'),
        permanent(site, on=True),
        permanent(site),
    ]
    other = {'serverProfileTemplateUri': '/rest/server-profile-templates/erp'}
    site.oneview.appliance.profiles[left[-1][1]].update(other)
    no_template, _ = permanent(site, properties={})
    before = site.oneview.profiles()

    dry = site.run('migrate', '--dry-run', status=1)
    assert site.ironic.writes == site.oneview.writes() == []
    nodes = site.ironic.nodes
    done = {id: migrate(node).action for id, node in nodes.items()}

    assert done == {id: row['action'] for id, row in dry.items()}
    assert done == {
        busy['uuid']: 'record profile',
        idle['uuid']: 'remove profile',
        resting['uuid']: 'record profile',
        bare['uuid']: 'set flag',
        shared['uuid']: 'none',
        **{node['uuid']: 'skip' for node, _ in left},
        no_template['uuid']: 'failed',
    }
    moved = [busy, idle, resting, bare]
    assert {id for id, _ in site.ironic.writes} == {n['uuid'] for n in moved}
    assert [
        (n['driver_info'][DYNAMIC], n['driver_info'].get(RECORD))
        for n in moved
    ] == [(True, kept), (True, None), (True, kept_for_now), (True, None)]
    assert site.oneview.writes() == [('DELETE', removed)]
    assert site.oneview.profiles() == before - {removed}
    assert not idle['maintenance']

    site.ironic.writes.clear()
    assert {migrate(node).action for node in moved} == {'none'}
    assert site.ironic.writes == []


def test_a_migration_that_is_cut_short_anywhere_can_be_repeated(site, migrate):
    for cut in itertools.count():
        node, _ = permanent(site)
        site.ironic.writes.clear()
        site.ironic.hook = lambda call, cut=cut: (
            call[0] != 'GET' and len(site.ironic.writes) == cut and abort(504)
        )
        first = migrate(node)
        site.ironic.hook = None
        (seen,) = migrate.fleet.survey(migrate.fleet.nodes()[-1:])
        assert seen.holding.owner != 'oneview'

        migrate(node)

        assert site.oneview.profiles() == set()
        assert not node['maintenance']
        assert node['driver_info'][DYNAMIC] is True
        assert RECORD not in node['driver_info']
        if first.action != 'failed':
            break
    assert cut == 4


def test_a_migration_that_goes_on_spares_a_server_taken_since(site, migrate):
    node, _ = permanent(site)
    server = node['driver_info']['server_hardware_uri']
    site.ironic.hook = lambda call: call[0] == 'PATCH' and abort(409)
    assert migrate(node).action == 'failed'
    site.ironic.hook = None
    site.oneview.free(server)
    site.oneview.take(server)

    assert 'the server is on' in migrate(node).reason

    assert site.oneview.writes() == []
    assert node['maintenance']


def test_a_node_that_a_tenant_gets_meanwhile_keeps_its_profile(site, migrate):
    node, profile = permanent(site)
    site.ironic.hook = lambda call: (
        call[0] == 'PUT' and node.update(instance_uuid='vm')
    )

    assert 'came into use' in migrate(node).reason

    assert site.oneview.writes() == []
    assert node['driver_info'][RECORD] == profile
    assert not node['maintenance']


def test_an_outage_costs_one_line(site):
    permanent(site)
    site.oneview.stop()

    (line,) = site.run('migrate', status=1).splitlines()

    assert line.startswith('doctor: OneView is out of reach')
    assert site.ironic.writes == []
