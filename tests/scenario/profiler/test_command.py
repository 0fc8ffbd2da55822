"""`doctor profile` on log files, with no Doctor and no login."""

import gzip
import json
import lzma
import shutil
from pathlib import Path

import pytest

from tests.support.profiles import REAL_LOGS, costs, document, run
from tests.support.receiver import Receiver
from tests.support.servers import free_port

LOGS = '--log', REAL_LOGS
MANUAL = Path(__file__).parents[3] / 'docs/performance.md'


@pytest.fixture(scope='module')
def clean():
    return document(*LOGS)['percentiles']


def test_the_manual_shows_what_it_prints():
    done = run(*LOGS, '--last', '1')

    assert (done.returncode, done.stderr) == (0, '')
    assert f'```\n{done.stdout}```' in MANUAL.read_text()


def test_a_terminal_without_unicode_gets_the_same_timelines():
    done = run(*LOGS, '--each', PYTHONIOENCODING='ascii')

    assert done.stdout.count('The alarm') == 2
    assert '####' in done.stdout and '\\' not in done.stdout


@pytest.mark.parametrize('columns', [50, 132])
def test_the_drawing_takes_the_terminals_width(columns):
    done = run(*LOGS, '--each', COLUMNS=str(columns))

    assert max(map(len, done.stdout.splitlines())) == columns - 1
    assert '303.0  76.9' in done.stdout


def test_logs_may_be_rotated_packed_piped_or_saved_on_windows(tmp_path, clean):
    nova = (REAL_LOGS / 'nova-api.log').read_bytes().splitlines(True)
    (tmp_path / 'nova.log.2.gz').write_bytes(gzip.compress(b''.join(nova[:9])))
    (tmp_path / 'nova.log.1.xz').write_bytes(lzma.compress(nova[9]))
    (tmp_path / 'nova.log').write_bytes(b'\xff\0\n\n' + b''.join(nova[10:]))
    aodh = ''.join(path.read_text() for path in REAL_LOGS.glob('aodh*'))
    (tmp_path / 'aodh.log').write_text(aodh, 'utf-8-sig', newline='\r\n')
    piped = (REAL_LOGS / 'ceilometer.log').read_text()

    found = document(
        '--log', tmp_path, tmp_path / 'aodh.log', '-', input=piped
    )

    assert found['percentiles'] == clean


def test_a_log_in_another_zone_is_flagged_until_that_is_said(tmp_path, clean):
    shutil.copytree(REAL_LOGS, tmp_path, dirs_exist_ok=True)
    for path in tmp_path.glob('aodh*'):
        path.write_text(path.read_text().replace(' 14:10:', ' 09:10:'))
    logs = '--log', tmp_path

    warned = ' '.join(run(*logs, '--last', '1').stdout.split())
    zoned = document(*logs, '--time-zone', 'aodh*=america/new_york')
    shifted = document(*logs, '--clock-ahead', 'aodh*=-18000 s')

    assert '! Clock skew: evaluated event' in warned
    assert 'Is a time zone wrong?' in warned
    assert zoned['percentiles'] == shifted['percentiles'] == clean


def test_patterns_of_ones_own_complete_the_chain(tmp_path):
    (tmp_path / 'own.log').write_text(
        '2026-12-27T15:10:15.600+01:00 PROBLEM compute3.example.org\n'
        'PROBLEM undated\n'
        '27/Dec/2026:14:10:16.065 +0000 got an alarm\n'
    )
    (tmp_path / 'doctor.conf').write_text(
        '[profiler]\npattern = raw_failure PROBLEM (?P<host>\\S+)$\n'
    )

    done = run(
        *(*LOGS, tmp_path / 'own.log', '-f', 'JSON'),
        *('--config-file', tmp_path / 'doctor.conf'),
        *('--pattern', 'Received Alarm: got an alarm'),
        *('--host', 'COMPUTE3', '--last', '1'),
    )

    (fault,) = json.loads(done.stdout)['faults']
    assert fault['alarms']['last_ms'] == 465
    assert (costs(fault)['inspector'], costs(fault)['network']) == (77, 4)
    assert done.stderr.endswith('the first is line 2.\n')


@pytest.mark.parametrize(
    ('arguments', 'cause'),
    [
        (['--log', 'nowhere.log'], 'cannot read nowhere.log: No such file'),
        (['--log', MANUAL], 'the logs have no line of a fault'),
        ([MANUAL, *LOGS], 'is a file; write --log before it'),
        (['--host', 'compute9'], 'no fault of compute9; they name compute3'),
        (['--pattern', 'fired_alrm x'], 'did you mean fired_alarm?'),
        (['--pattern', 'fenced ('], 'for fenced: missing )'),
        (['--pattern', 'fenced (?P<vm>.)'], "has a group 'vm'"),
        (['--time-zone', 'Mars/Tharsis'], 'is no time zone'),
        (['--clock-ahead', '\x1b[2J=5'], '\\x1b[2J is none of the logs'),
        (['--report-field', 'pod=x'], 'with one of pod_name,'),
        (['--config-file', 'nowhere.conf'], 'nowhere.conf'),
    ],
)
def test_a_mistake_is_named_in_one_line(arguments, cause):
    done = run(*([] if '--log' in arguments else LOGS), *arguments)

    assert (done.returncode, done.stdout) == (1, '')
    assert cause in done.stderr and done.stderr.count('\n') == 1


def test_a_damaged_archive_is_named(tmp_path):
    whole = gzip.compress((REAL_LOGS / 'nova-api.log').read_bytes())
    (tmp_path / 'cut.gz').write_bytes(whole[:-20])
    (tmp_path / 'plain.gz').write_text('not packed')

    cut, plain = (run('--log', tmp_path / n) for n in ('cut.gz', 'plain.gz'))

    assert cut.returncode == 0 and 'cut.gz is cut short' in cut.stderr
    assert plain.returncode == 1 and 'Not a gzipped file' in plain.stderr


@pytest.mark.parametrize(('limit', 'verdict'), [(1, 'PASS'), (0.39, 'FAIL')])
def test_the_result_is_posted_as_testapi_takes_it(tmp_path, limit, verdict):
    (tmp_path / 'doctor.conf').write_text(
        f'[profiler]\nreport_limit = {limit}\nreport_token = s3cret\n'
        'report_field = pod_name=old\nreport_field = installer = kolla\n'
    )
    with Receiver() as database:
        done = run(
            *(*LOGS, '-f', 'json', '--config-file', tmp_path / 'doctor.conf'),
            *('--report-to', f'{database.url}/api/v1/results'),
            *(
                '--report-field',
                'pod_name=pod1',
                '--report-field',
                'version=1',
            ),
        )

    (posted,) = database.at('/api/v1/results')
    assert (done.returncode, done.stderr) == (0, f'Stored as a {verdict}.\n')
    assert posted.headers['X-Auth-Token'] == 's3cret'
    assert posted.body == {
        'pod_name': 'pod1',
        'project_name': 'doctor',
        'case_name': 'doctor-notification',
        'installer': 'kolla',
        'version': '1',
        'scenario': None,
        'build_tag': None,
        'start_date': '2026-12-27 14:10:13',
        'stop_date': '2026-12-27 14:10:16',
        'criteria': verdict,
        'details': {'limit_ms': 1000 * limit} | json.loads(done.stdout),
    }


@pytest.mark.parametrize('status', [302, 403, None])
def test_a_result_that_is_not_stored_is_an_error_but_is_printed(status):
    with Receiver() as database:
        database.answer = lambda request: status
        closed = f'http://me:s3cret@127.0.0.1:{free_port()}/'
        done = run(*LOGS, '--report-to', database.url if status else closed)

    assert done.returncode == 1 and 'last alarm' in done.stdout
    assert (f'answered {status}' if status else 'not reached') in done.stderr
    assert 's3cret' not in done.stderr
