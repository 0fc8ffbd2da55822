"""The programs, run as a user runs them."""

import functools
import re
import subprocess
from pathlib import Path

from tests.support.commands import run, sandbox
from tests.support.deployment import BIN
from tests.support.servers import free_port
from tests.support.waiting import wait_until


def test_the_demo_plays_to_its_end():
    done = run('doctor', 'demo')

    assert (done.returncode, done.stderr) == (0, '')
    assert (
        done.stdout.count('hears "alarm"')
        == done.stdout.count('hears "ok"')
        == 2
    )
    assert 'compute1 is forced down, 4 servers ERROR' in done.stdout
    assert 'nothing is left to undo' in done.stdout


def test_an_operator_sees_a_fault_through(box, receiver):
    box.subscribe('tenant-a', f'{receiver.url}/a')
    box.power('compute1', 'off')

    assert box.json('fault', 'report', 'COMPUTE1')['host'] == 'compute1'

    receiver.wait_for(1, '/a')
    (fault,) = box.json('fault', 'list', '--open', '--host', 'compute1')
    host = box.json('host', 'list')[0]
    assert (host['state'], host['fault_id']) == ('awaiting_fence', fault['id'])
    assert 'it has no BMC' in host['unprotected_reason']
    confirmed = box.json(
        'fault', 'confirm', fault['id'], '--reason', 'I looked'
    )
    assert confirmed['fenced_by'] == 'user:admin'
    box.wait_for('compute1', 'waits for the host')
    assert (
        'confirms: I looked' in box.doctor('fault', 'show', 'compute1').stdout
    )
    assert box.json('fault', 'clear', 'compute1')['state'] == 'recovering'
    box.power('compute1', 'on')
    box.wait_for('compute1', 'nothing is left to undo')
    assert len(box.json('host', 'show', 'compute1')['servers']) == 2


def test_an_operator_silences_a_host_with_two_warnings(box):
    silence = box.json(
        *('silence', 'add', '--type', '*.fan', '--for', '1h', '--reason', 'x')
    )
    assert [s['id'] for s in box.json('silence', 'list')] == [silence['id']]
    report = (
        'fault',
        'report',
        'compute3',
        '--type',
        'compute.host.degraded.fan',
    )
    for fan in ('FAN1', 'FAN2'):
        box.json(*report, '--component', fan)

    wait_until(
        lambda: len(box.json('fault', 'list', '--state', 'silenced')) > 1
    )
    unclear = box.doctor('fault', 'clear', 'compute3')

    assert unclear.returncode == 1
    assert re.search('several faults: .*FAN2.*FAN1', unclear.stderr)
    assert box.doctor('silence', 'end', silence['id']).returncode == 0


def test_an_operator_finds_what_a_port_waits_for(box):
    for entity in ('switch', 'ipam'):
        box.json('block', 'add', 'p1', entity)
    box.json('block', 'fail', 'p1', 'SWITCH', '--detail', 'no\x1b[2J VLAN')
    assert box.json('block', 'complete', 'p1', 'ipam')['status'] == 'ERROR'

    listed = box.doctor('block', 'list', 'p1').stdout

    assert re.search(r'switch .* failed .* 0:0\d:\d\d .* no\\x1b', listed)
    assert 'ipam' not in listed
    missed = box.doctor('block', 'remove', 'p1', 'switch', '--type', 'disk')
    assert (missed.returncode, 'check --type' in missed.stderr) == (1, True)
    assert box.doctor('block', 'cancel', 'p1').returncode == 0
    assert box.json('agent', 'list') == []


def test_an_owner_tests_a_receiver_and_replays_what_failed(box, receiver):
    owner = functools.partial(box.json, cloud='tenant-b')
    box.subscribe('tenant-b', f'{receiver.url}/b', name='mine', enabled=False)
    receiver.answer = lambda webhook: 500

    refused = box.doctor('alarm', 'test', 'mine', cloud='tenant-b')

    assert refused.returncode == 1
    assert 'the receiver answered 500' in refused.stdout
    (failed,) = owner(
        'delivery', 'list', '--alarm', 'mine', '--state', 'failed'
    )
    receiver.answer = lambda webhook: 200
    owner('delivery', 'replay', '--failed-of', 'mine')
    assert receiver.wait_for(2, '/b')[1].id == failed['id']
    assert owner('alarm', 'test', 'mine', '--quiet')[0]['state'] == 'delivered'
    log = owner('delivery', 'show', failed['id'])['log']
    assert [attempt['status'] for attempt in log] == [500, 200]


def test_the_receiver_in_the_manual_verifies_signatures(box, tmp_path):
    owner = functools.partial(box.json, cloud='tenant-b')
    page = (Path(__file__).parents[3] / 'docs/alarms.md').read_text()
    code = page.split('```python')[1].partition('```')[0]
    (tmp_path / 'receiver.py').write_text(code)
    port = free_port()
    url = f'http://127.0.0.1:{port}/doctor'
    box.subscribe('tenant-b', url, name='manual', enabled=False)

    with subprocess.Popen(
        [BIN / 'flask', '--app', 'receiver', 'run', '--port', str(port)],
        cwd=tmp_path,
        env={'DOCTOR_SECRET': owner('secret', 'show')['secret']},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    ) as receiver:
        try:
            assert any('Running on' in line for line in receiver.stdout)
            (signed,) = owner('alarm', 'test', 'manual', '--quiet')
            owner('secret', 'rotate', '--overlap', '0')
            strange = box.doctor('alarm', 'test', 'manual', cloud='tenant-b')
        finally:
            receiver.terminate()
        printed = receiver.stdout.read()

    assert signed['state'] == 'delivered'
    assert 'the receiver answered 401' in strange.stdout
    assert printed.count('doctor.alarm.test') == 1


def test_a_monitor_reports_with_its_token_alone(box):
    done = run(
        *('doctor', 'fault', 'report', 'compute2'),
        DOCTOR_MONITOR_URL=box['monitor'],
        DOCTOR_MONITOR_TOKEN=box['monitor_token'],
    )

    assert done.returncode == 0
    assert (
        box.json('report', 'list', '--host', 'compute2')[0]['sender']
        == 'sandbox'
    )


def test_a_sandbox_goes_on_from_its_state_directory(tmp_path):
    (conf := tmp_path / 'mine.conf').write_text(
        '[inspector]\nreset_servers=no'
    )
    arguments = '--state-dir', tmp_path / 'state', '--config-file', conf
    with sandbox(*arguments) as first:
        first.power('compute1', 'off')
        first.json('fault', 'report', 'compute1', '--fenced')
        first.wait_for('compute1', 'reset_servers is off')
        saved = tmp_path / 'state/cloud.json'  # in case of a crash
        wait_until(
            lambda: (
                saved.exists() and '"forced_down":true' in saved.read_text()
            )
        )
        assert 'another sandbox' in run('doctor', 'sandbox', *arguments).stderr

    with sandbox(*arguments) as second:
        assert second.json('fault', 'show', 'compute1')['state'] == 'fenced'
        second.power('compute1', 'on')
        second.wait_for('compute1', 'nothing is left to undo')


def test_doctor_manage(tmp_path):
    conf = tmp_path / 'doctor.conf'
    conf.write_text(f'[database]\nconnection = sqlite:///{tmp_path}/db')

    def manage(command):
        return run('doctor-manage', *command.split(), '--config-file', conf)

    assert 'db upgrade' in manage('monitor add rack').stderr
    assert manage('db upgrade').returncode == 0
    token = manage(
        'monitor add rack --fences Always --hosts a,b --hosts c'
    ).stdout
    assert token.startswith('doctor_')
    assert token.strip().encode() not in (tmp_path / 'db').read_bytes()
    assert 'exists' in manage('monitor add rack').stderr
    assert (
        manage('monitor list').stdout == 'rack\tfences=always\thosts=a,b,c\n'
    )
    assert manage('monitor remove rack').returncode == 0
    assert 'no monitor rack' in manage('monitor remove rack').stderr
