"""Opening and ending sessions, and the command that does the work."""

import json
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
import sqlalchemy as sa
import yaml

from doctor.client import ClientError
from doctor.maintenance import tables
from tests.support.deployment import BIN
from tests.support.maintenance import Run, hear, states_of
from tests.support.waiting import wait_until


def test_a_bad_session_is_refused_with_its_cause(idle):
    idle.doctor.start('api', 'inspector')
    wait_until(idle.operator.hosts)
    good = {'hosts': ['compute1']}

    for body, why in [
        ({'hosts': ['compute1', 'x', 'y']}, "'x' is no compute host; 'y' is"),
        ({'domain': 'rack9'}, "domain: there is none called 'rack9'"),
        (good | {'maintenance_at': '2020-01-01'}, 'is in the past'),
        (good | {'default_action': 'leave'}, 'LEAVE_IN_PLACE is not allowed'),
        (
            good | {'metadata': {'x': 'on Compute2.'}},
            "'Compute2' names a host",
        ),
    ]:
        response = idle.call('admin', 'POST', '/v1/maintenance', json=body)
        assert (response.status_code, why in response.text) == (400, True)
    assert (
        idle.call('tenant-a', 'POST', '/v1/maintenance', json=good).status_code
        == 403
    )
    assert idle.call('admin', 'GET', '/v1/maintenance/x').status_code == 404
    assert idle.operator.maintenance_sessions() == []

    run = Run(idle, all_hosts=True, state='MAINTENANCE', workflow='default')

    page = f'/v1/maintenance/{run.id.upper()}/hosts?marker=compute1&limit=1'
    (second,) = idle.call('admin', 'GET', page).json()['hosts']
    assert (second['host'], run.session()['total']) == ('compute2', 3)


def test_of_many_who_want_a_host_one_gets_it(world_on_each_database):
    world = world_on_each_database
    body = {'hosts': 'compute2, compute1', 'reply_timeout': 600}

    def create(_):
        return world.call('admin', 'POST', '/v1/maintenance', json=body)

    with ThreadPoolExecutor(4) as pool:
        responses = sorted(pool.map(create, range(4)), key=lambda r: not r.ok)

    assert [r.status_code for r in responses] == [200, 409, 409, 409]
    id = responses[0].json()['session_id']
    assert f'compute1 is in session {id}' in responses[1].text
    assert world.call('admin', 'DELETE', f'/v1/maintenance/{id}').ok
    wait_until(lambda: not world.operator.maintenance_sessions(open=True))
    assert create(0).ok


def test_a_session_is_cancelled_at_any_step_and_then_purged(start):
    world = start()
    heard = hear(world, 'tenant-a')
    for state, matches, acted in [
        ('disabling', lambda method, path: method == 'PUT', False),
        ('surveying', lambda method, path: path == '/servers/detail', True),
        ('moving', lambda method, path: method == 'POST', False),
    ]:
        hold = world.hold_nova(matches, acted)
        run = Run(world, 'compute1', 'compute2', default_action='MIGRATE')
        hold.wait_for()
        assert run.states() == [state, 'pending']

        world.operator.cancel_maintenance(run.id, 'wrong night')
        hold.release()

        assert 'wrong night' in run.wait_for_session('CANCELLED')['reason']
        assert run.states() == ['cancelled', 'cancelled']
        assert not world.cloud.service('compute1').disabled
    # The move that had been asked for is seen through, and no other begun.
    (moved,) = world.cloud.migrations()
    assert moved.status == 'confirmed'
    assert states_of(heard).count('PLANNED_MAINTENANCE') == 1
    again = world.operator.cancel_maintenance(run.id, 'twice', force=True)
    assert again == run.session()

    world.doctor.configure(maintenance={'keep_sessions_for': 1})
    world.doctor.restart('maintenance')

    wait_until(lambda: not world.operator.maintenance_sessions())
    with world.doctor.db.read() as connection:
        for table in tables.windows, tables.timeline, tables.project_views:
            assert connection.execute(sa.select(table)).all() == []


def test_a_command_does_the_work_and_is_never_run_twice(
    start, tmp_path, request
):
    log, script = tmp_path / 'log', tmp_path / 'the work'
    script.write_text(
        '#!/bin/sh\n'
        f'echo "$1 $DOCTOR_MAINTENANCE_SESSION_ID" >> {log}\n'
        'case $DOCTOR_HOST in\n'
        '  compute2) echo "no firmware" >&2; exit 7;;\n'
        f'  compute3) while [ -e {log} ]; do sleep .1; done;;\n'
        'esac\n'
    )
    script.chmod(0o700)
    request.addfinalizer(log.unlink)  # which ends the last command
    world = start(command=f"'{script}' --host={{host}}")
    admin = hear(world, 'admin', 'maintenance.host')
    run = Run(world, all_hosts=True, type='reboot', concurrency=3)

    run.wait_for('compute1', 'done')
    run.wait_for('compute2', 'in_maintenance', 'status 7: no firmware')
    run.wait_for('compute3', 'in_maintenance', 'the command runs')
    with pytest.raises(ClientError, match='still runs for compute3'):
        world.operator.maintenance_done(run.id, ['compute3'])
    world.operator.cancel_maintenance(run.id)
    run.wait_for('compute2', 'cancelled')
    assert run.states()[2] == 'in_maintenance'
    world.doctor.restart('maintenance')

    run.wait_for('compute3', 'in_maintenance', 'the command may still run')
    run.wait_for_turns('compute1')
    assert run.session()['ready'] == ['compute3']
    assert world.cloud.service('compute3').disabled
    run.finish('compute3')
    run.wait_for_session('CANCELLED')
    lines = sorted(log.read_text().splitlines())
    assert lines == [f'--host=compute{n} {run.id}' for n in (1, 2, 3)]
    assert states_of(admin).count('COMMAND_FAILED') == 2


def test_a_host_is_no_longer_ready_once_its_session_is_cancelled(world):
    run = Run(world, 'compute1', type='reboot')
    run.wait_for('compute1', 'in_maintenance')
    world.doctor.stop('maintenance')

    assert world.operator.cancel_maintenance(run.id)['ready'] == []


def test_the_commands_see_a_session_through(world, tmp_path):
    users = 'admin', 'tenant-a'
    clouds = {name: {'auth': world.sim.credentials(name)} for name in users}
    (path := tmp_path / 'clouds.yaml').write_text(
        yaml.dump({'clouds': clouds})
    )

    def doctor(user, line):
        done = subprocess.run(
            [BIN / 'doctor', 'maintenance', *line.split(), '-f', 'json'],
            env={'OS_CLIENT_CONFIG_FILE': path, 'OS_CLOUD': user},
            capture_output=True,
            text=True,
        )
        return done.returncode, json.loads(done.stdout or 'null'), done.stderr

    world.cloud.delete(world.ids('compute1', 'tenant-b')[0])
    world.cloud.delete(world.ids('compute1', 'tenant-b')[0])
    status, session, progress = doctor(
        'admin',
        'create compute1,compute2 --type reboot --allow leave,live-migrate '
        '--reply-timeout 10m --wait --timeout 0s',
    )
    id = session['session_id']
    assert (status, f'maintenance_session_id={id}' in progress) == (6, True)
    _, windows, _ = doctor('tenant-a', 'list --open')
    (asked,) = (w for w in windows if w['state'] == 'PLANNED_MAINTENANCE')
    first = asked['instance_ids'][0]
    status, _, why = doctor('tenant-a', f'reply {id} --reason busy')
    assert (status, '--refuse' in why) == (2, True)

    assert doctor('tenant-a', f'reply {id} --server {first}=live')[0] == 0

    status, session, _ = doctor('admin', f'show {id} --wait')
    assert (status, session['ready']) == (0, ['compute1'])
    assert world.actions(first) == ['os-migrateLive']
    with ThreadPoolExecutor(1) as pool:
        waiting = pool.submit(doctor, 'admin', f'done {id} compute1 --wait')
        tenant = world.client('tenant-b')
        wait_until(lambda: tenant.maintenance_window(id)['takes_replies'])
        tenant.refuse_maintenance(id)
        status, session, progress = waiting.result()
    assert (status, session['done']) == (3, 1)
    assert 'compute1 done: the host is enabled' in progress
    assert 'its turn has come' in progress.partition('compute2')[2]
    assert doctor('admin', f'cancel {id} --wait')[0] == 0


def test_the_demo_keeps_the_application_running():
    done = subprocess.run(
        [BIN / 'doctor', 'demo', 'maintenance'], capture_output=True, text=True
    )

    assert (done.returncode, done.stderr) == (0, '')
    assert done.stdout.count('switches over') >= 2
    assert 'MAINTENANCE_DONE: 3 of 3' in done.stdout
    running, looks = done.stdout.rpartition(' at ')[2].split()[:3:2]
    assert running == looks
    assert 'raised 0 faults' in done.stdout
