import json
import subprocess
from datetime import UTC, datetime, timedelta

import pytest
import sqlalchemy as sa

from doctor.cmd.assembly import SERVICES
from doctor.simulator.api import nova as simulated_nova
from tests.support import servers
from tests.support.deployment import BIN


def has(finding, result, fix=''):
    return finding.result == result and fix in finding.fix


def test_the_command_fails_until_all_is_mended(make_cluster):
    world = make_cluster('sqlite')

    def run(*arguments):
        file = world.doctor.config_file()
        command = [BIN / 'doctor', 'check', '--config-file', file, *arguments]
        done = subprocess.run(command, capture_output=True, text=True)
        assert done.stderr == ''
        return done.returncode, done.stdout

    world.cloud.boot('tenant-a', 'compute1')
    code, output = run('--listen=0', '-f', 'json')
    results = {row['check']: row['result'] for row in json.loads(output)}
    assert code == 0, output
    assert {k: v for k, v in results.items() if v != 'ok'} == {
        'nova notifications': 'unknown',
        'bmc': 'warning',
    }
    assert not world.writes()

    world.doctor.configure(service_credentials={'password': 'hunter2'})
    code, output = run('--listen=0')
    assert code == 1
    assert '[service_credentials]' in output and 'hunter2' not in output


def test_a_file_that_cannot_be_read_is_a_finding(tmp_path):
    (file := tmp_path / 'doctor.conf').write_text('[bmc]\npassword hunter2')
    command = [BIN / 'doctor', 'check', '--config-file', file, '-f', 'json']

    done = subprocess.run(command, capture_output=True, text=True)

    (row,) = json.loads(done.stdout)
    assert (done.returncode, row['result']) == (1, 'failed')
    assert 'line 2' in row['detail'] and 'hunter2' not in row['detail']


@pytest.mark.parametrize('kind', ['mysql', 'postgresql'])
def test_a_database_server(idle, check, kind):
    def finding(url):
        text = url.render_as_string(hide_password=False)
        return check(idle, database={'connection': text})['database']

    with servers.scratch_database(servers.url_of(kind)) as text:
        url = sa.make_url(text)
        assert has(finding(url), 'failed', 'doctor-manage db upgrade')
        engine = sa.create_engine(url, poolclass=sa.NullPool)
        assert sa.inspect(engine).get_table_names() == []

    closed = url.set(port=servers.free_port(), password='hunter2')
    for bad in (url, closed):
        assert has(finding(bad), 'failed', '[database] connection')


@pytest.mark.parametrize(
    ('version', 'result', 'fix'),
    [('0001', 'warning', 'doctor serve'), ('9999', 'failed', 'newer Doctor')],
)
def test_another_schema(idle, check, version, result, fix):
    assert has(check(idle)['database'], 'ok')
    change = sa.text(f"UPDATE alembic_version SET version_num = '{version}'")
    idle.doctor.db.write(lambda tx: tx.execute(change))

    assert has(check(idle)['database'], result, fix)


def test_sqlite_is_not_created(idle, check, tmp_path):
    def finding(name):
        url = f'sqlite:///{tmp_path}/{name}'
        return check(idle, database={'connection': url})['database']

    (tmp_path / 'notes').write_text('These are notes, and not a database.')

    assert has(finding('new'), 'warning', 'doctor serve')
    assert has(finding('nowhere/new'), 'failed')
    assert has(finding('notes'), 'failed')
    assert not (tmp_path / 'new').exists()


@pytest.mark.parametrize(
    ('change', 'fix'),
    [
        ({'password': 'hunter2'}, 'user, password'),
        ({'auth_url': 'http://me:hunter2@127.0.0.1:PORT'}, 'auth_url'),
        ({'auth_url': 'keystone'}, 'auth_url'),
        ({'auth_type': 'guess'}, 'configuration'),
        ({'project_name': '', 'project_domain_name': ''}, 'project_name'),
    ],
)
def test_accounts_that_cannot_work(idle, check, change, fix):
    port = str(servers.free_port())
    change = {k: v.replace('PORT', port) for k, v in change.items()}

    found = check(idle, service_credentials=change, keystone_authtoken=change)

    assert has(found['service account'], 'failed', fix)
    assert has(found['token account'], 'failed', fix)
    assert has(found['nova version'], 'unknown', 'service account')


def test_an_account_without_the_roles(idle, check):
    member = idle.sim.credentials('tenant-a')

    found = check(idle, service_credentials=member, keystone_authtoken=member)

    grant = 'openstack role add --project tenant-a --user user-a'
    assert has(found['service account'], 'failed', f'{grant} admin')
    assert has(found['token account'], 'failed', f'{grant} service')
    assert has(found['nova access'], 'failed', 'policy')
    assert has(found['placement'], 'failed', 'policy')


def test_a_policy_that_hides_migrations(idle, check):
    idle.sim.intercept_nova(
        lambda method, path, body, proceed: (
            403 if path == '/os-migrations' else proceed()
        )
    )

    found = check(idle)

    assert has(found['service account'], 'ok')
    assert has(found['nova access'], 'failed', "Nova's policy")


@pytest.mark.parametrize(
    ('newest', 'result'), [('2.9', 'failed'), ('2.87', 'ok'), ('2.104', 'ok')]
)
def test_the_version_of_nova(idle, check, monkeypatch, newest, result):
    monkeypatch.setattr(simulated_nova, 'MAX_MICROVERSION', newest)

    found = check(idle)['nova version']

    assert found.result == result and newest in found.detail


@pytest.mark.parametrize(
    ('service', 'name'),
    [('nova', 'nova version'), ('neutron', 'neutron'), ('placement',) * 2],
)
def test_a_service_out_of_reach(idle, check, service, name):
    closed = f'http://127.0.0.1:{servers.free_port()}'

    found = check(idle, **{service: {'endpoint_override': closed}})

    assert has(found[name], 'failed', f'[{service}]')


@pytest.mark.parametrize(('minutes', 'word'), [(5, 'ahead'), (-5, 'behind')])
def test_a_clock_out_of_step(idle, check, minutes, word):
    def misdate(method, path, body, proceed):
        response = proceed()
        response.date = datetime.now(UTC) + timedelta(minutes=minutes)
        return response

    idle.sim.intercept_nova(misdate)

    found = check(idle)['nova clock']

    assert found.result == 'failed' and word in found.detail


def test_neutron_needs_its_extension_only_to_mark_ports(idle, check):
    idle.cloud.has_data_plane_status = False

    assert has(check(idle)['neutron'], 'failed', 'extension_drivers')
    assert has(check(idle, links={'mark_ports': False})['neutron'], 'ok')


def test_what_only_a_service_would_refuse(world, check, tmp_path):
    found = check(
        world,
        builders=SERVICES,
        rules={'rule': 'compute.host.down host'},
        database={'connection': f'sqlite:///{tmp_path}/new'},
    )

    assert [name for name in found if 'doctor' in name] == ['doctor-monitor']
    assert '[rules] rule' in found['doctor-monitor'].detail
    assert not (tmp_path / 'new').exists()
