"""Formats, long lists, progress, and ending early."""

import json
import os
import pty
import signal
import subprocess
from datetime import UTC, datetime, timedelta

import pytest
import requests
import yaml

from doctor.client import Client
from doctor.client.ledger import block
from tests.support.deployment import BIN
from tests.support.world import event


def start(box, *words, **streams):
    login = {'OS_CLIENT_CONFIG_FILE': box['clouds'], 'OS_CLOUD': 'admin'}
    # A test run in the background would pass on its deafness to Ctrl-C.
    program = 'env', '--default-signal=INT', BIN / 'doctor'
    return subprocess.Popen([*program, *words], env=login, **streams)


@pytest.fixture(scope='module')
def session(box):
    """It will not begin while the tests last."""
    made = box.json('maintenance', 'create', 'compute4', '--in', '1d')
    return made['session_id']


@pytest.mark.parametrize('words', [('list',), ('show', 'compute1')])
def test_yaml_and_json_hold_the_same(doctor, words):
    as_json = json.loads(doctor('host', *words, '-f', 'JSON').stdout)

    assert as_json
    assert (
        yaml.safe_load(doctor('host', *words, '-f', 'yaml').stdout) == as_json
    )


def test_values_are_fit_for_a_script(doctor):
    def values(*words):
        return doctor('host', 'list', '-f', 'value', *words).stdout

    last = '--sort-column', 'name', '--sort-descending'
    assert (
        values('-c', 'name', '--limit', '2', *last) == 'compute2\ncompute1\n'
    )
    aliases = values('-c', 'aliases', '--limit', '1')
    assert aliases == '127.1.0.1,compute1.example.org\n'


def test_a_drill_is_given_as_values(doctor):
    done = doctor('verify', '--limit', '30', '-f', 'value', '-c', 'passed')

    assert done.stdout == 'True\n'


def test_further_columns_are_there_when_asked_for(doctor):
    def columns(*words):
        return set(
            json.loads(doctor('host', 'list', '-fjson', *words).stdout)[0]
        )

    assert columns('--long') > columns()
    assert columns('-c', 'other_fault_ids') == {'other_fault_ids'}


def test_a_list_goes_on_to_its_last_page(box, doctor):
    client, names = Client(box.cloud('admin')), [f'd{n}' for n in range(1100)]
    for start in range(0, len(names), 100):
        some = names[start : start + 100]
        client.change_blocks('add', [block(id, 'disk', 'e') for id in some])

    for command in 'list', 'objects':
        done = doctor('block', command, '-f', 'value', '-c', 'object_id')
        assert sorted(done.stdout.split()) == sorted(names)


@pytest.mark.parametrize('format', ['table', 'value', 'csv', 'json', 'yaml'])
def test_a_monitors_text_cannot_steer_the_terminal(box, doctor, format):
    requests.post(
        f'{box["monitor"]}/v1/events',
        json=event('\x1b[2J\x9b\u202e\rnobody'),
        auth=('', box['monitor_token']),
    )

    shown = doctor('report', 'list', '--long', '-f', format).stdout

    assert 'nobody' in shown
    assert shown.replace('\n', '').isprintable()


def test_an_error_cannot_steer_the_terminal(doctor):
    said = doctor('port', 'show', '\x1b[2J').stderr

    assert r'\x1b[2' in said and '\x1b' not in said


def test_text_stays_text_for_a_shell(doctor):
    reason = r'$(echo a) `echo b` \" $HOME'
    done = doctor(
        *('silence', 'add', '--type', 'x', '--for', '1m', '--reason', reason),
        *('-f', 'shell', '-c', 'reason'),
    )

    script = done.stdout + 'printf %s "$reason"'
    assert subprocess.check_output(['sh', '-c', script], text=True) == reason


def test_a_terminal_sees_a_wait_tick_and_ctrl_c_end_it(box, session):
    ours, theirs = pty.openpty()
    words = 'maintenance', 'show', session, '--wait'
    with start(box, *words, stderr=theirs, stdout=subprocess.PIPE) as waiting:
        os.close(theirs)
        seen = b''
        try:
            while b'0 of 1 hosts done' not in seen:
                seen += os.read(ours, 4096)
        finally:
            waiting.send_signal(signal.SIGINT)
        assert (waiting.wait(), waiting.stdout.read()) == (130, b'')
    with pytest.raises(OSError):  # how a terminal ends
        while True:
            seen += os.read(ours, 4096)
    os.close(ours)

    assert b'\n' not in seen
    assert seen.endswith(b'\r\x1b[K')


@pytest.mark.parametrize('spelling', ['%d %b %Y %H:%M', '%Y/%m/%d %H:%M UTC'])
def test_a_session_starts_at_a_date_in_any_spelling(box, spelling):
    at = datetime.now(UTC) + timedelta(days=30)

    made = box.json(
        'maintenance', 'create', 'compute1', '--at', at.strftime(spelling)
    )

    box.json('maintenance', 'cancel', made['session_id'])
    assert made['maintenance_at'].startswith(f'{at:%Y-%m-%dT%H:%M}')


def test_a_log_gets_whole_lines_of_progress(doctor):
    words = 'maintenance', 'create', '--in', '1d', '--wait', '--timeout', '2s'

    done = doctor(*words, 'compute3', '-f', 'json')

    id = json.loads(done.stdout)['session_id']
    assert done.returncode == 6
    assert done.stderr.startswith(f'maintenance_session_id={id}\n')
    assert done.stderr.replace('\n', '').isprintable()
    assert doctor(*words, 'compute2', '--quiet').stderr == ''


@pytest.mark.parametrize('words', [('host', 'list'), ('--help',)])
def test_a_closed_pipe_is_quiet(box, words):
    reader, writer = os.pipe()
    os.close(reader)

    with start(box, *words, stdout=writer, stderr=subprocess.PIPE) as done:
        os.close(writer)
        assert (done.stderr.read(), done.wait()) == (b'', 141)
