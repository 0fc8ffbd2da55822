"""`doctor-manage db purge` and `upgrade check`, on a database with a past."""

import json
import subprocess

import pytest
import sqlalchemy as sa

from doctor.core import bus, migrations
from tests.support.deployment import BIN
from tests.upgrade.restored import aged


def manage(doctor, *command):
    return subprocess.run(
        [
            BIN / 'doctor-manage',
            *command,
            '--config-file',
            doctor.config_file(),
        ],
        capture_output=True,
        text=True,
    )


def purge(world, *arguments):
    done = manage(world.doctor, 'db', 'purge', *arguments)
    assert done.returncode == 0, done.stderr
    lines = (line.split(None, 1) for line in done.stdout.splitlines()[1:])
    return {what: int(count) for count, what in lines}


def test_purge_takes_what_has_ended_and_leaves_no_orphan(
    database_url, tmp_path
):
    with aged(tmp_path, database_url, days=100) as world:
        rows, before = world.archive.rows, world.counts()
        told = purge(world, '--older-than', '3', 'months', '--dry-run')
        assert world.counts() == before

        assert purge(world, '--older-than', '90d') == told

        faults = {id for (id,) in world.rows('faults', 'id')}
        assert {f['id'] for f in rows['faults'] if f['open_key']} <= faults
        assert 0 < told['faults'] == before['faults'] - len(faults)
        for table in 'fault_timeline', 'fault_servers', 'evacuations':
            owners = {id for (id,) in world.rows(table, 'fault_id')}
            assert owners == faults & {row['fault_id'] for row in rows[table]}
        assert world.rows('maintenance_sessions', 'ended_at') == [(None,)]
        pending = sum(d['state'] == 'pending' for d in rows['deliveries'])
        states = world.rows('deliveries', 'state')
        assert 0 < pending == states.count(('pending',))
        after = world.counts()
        assert after['reports'] == 0
        for table in 'alarms', 'domains', 'hosts', 'monitors':
            assert after[table] == before[table]


def test_purge_spares_what_is_newer(tmp_path):
    with aged(tmp_path, f'sqlite:///{tmp_path}/db', days=80) as world:
        before = world.counts()
        assert set(purge(world, '--before', '90').values()) == {0}
        assert world.counts() == before


def test_purge_spares_the_last_hour_whatever_it_is_told(tmp_path):
    with aged(tmp_path, f'sqlite:///{tmp_path}/db', days=0.01) as world:
        before = world.counts()
        done = manage(world.doctor, 'db', 'purge', '--before', '1s')
        assert 'always kept' in done.stdout
        assert world.counts() == before


@pytest.fixture
def check(tmp_path):
    with aged(tmp_path, f'sqlite:///{tmp_path}/db', days=1) as world:

        def check():
            done = manage(world.doctor, 'upgrade', 'check', '--json')
            rows = json.loads(done.stdout)
            remarks = {r['check']: r for r in rows if r['result'] != 'ok'}
            return done.returncode, remarks

        check.world = world
        yield check


def test_upgrade_check_warns_of_what_can_be_lived_with(check, tmp_path):
    (policy := tmp_path / 'policy.yaml').write_text('"doctor:gone": "!"')
    check.world.doctor.configure(oslo_policy={'policy_file': policy})
    older = sa.text('UPDATE alembic_version SET version_num = :v')
    older = older.bindparams(v=migrations.versions()[1])
    check.world.doctor.db.write(lambda tx: tx.execute(older))

    code, remarks = check()

    assert code == 1
    assert 'doctor:gone' in remarks['policy']['detail']
    assert 'db upgrade' in remarks['database']['fix']
    assert '1 maintenance session(s)' in remarks['work under way']['detail']


def test_upgrade_check_fails_on_a_message_that_would_be_lost(check):
    strange = bus.messages.update().values(type='from.the.future')
    check.world.doctor.db.write(lambda tx: tx.execute(strange))

    code, remarks = check()

    assert code == 2
    assert 'from.the.future' in remarks['messages']['detail']
