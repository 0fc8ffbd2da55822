"""The default patterns, on what Nova, Ceilometer and Aodh really log."""

import contextlib
import json
import subprocess

import pytest

from tests.lab.labtool import baseline, processes, settings
from tests.support.deployment import BIN

pytestmark = pytest.mark.openstack

QUIET = 'amqp=WARN,sqlalchemy=WARN,stevedore=WARN,keystoneauth=WARN'
LEVELS = f'[DEFAULT]\ndefault_log_levels = {QUIET}'
# As docs/performance.md has it. The lab turns Aodh's usual lines off.
LOGGING = {
    'nova': f'{LEVELS},nova.api.openstack.wsgi=DEBUG\n'
    '[oslo_messaging_notifications]\ndriver = log\n',
    'ceilometer': f'{LEVELS},oslo_messaging._drivers.amqpdriver=DEBUG\n',
    'aodh': f'{LEVELS}\n',
}
WRITERS = 'nova-api', 'ceilometer', 'aodh-listener', 'aodh-notifier'


def restart(writers):
    for writer in writers:
        writer.stop()
    processes.start(writers)


@contextlib.contextmanager
def more_logging(writers):
    name = f'{processes.TEMPORARY}profile.conf'
    files = {settings.ETC / f'{s}.conf.d' / name: LOGGING[s] for s in LOGGING}
    try:
        for file, text in files.items():
            file.write_text(text)
        restart(writers)
        yield
    finally:
        for file in files:
            file.unlink(missing_ok=True)
        restart(writers)


def test_the_conventional_chain_is_profiled_from_its_logs(tmp_path):
    writers = [processes.ALL[name] for name in WRITERS]
    with more_logging(writers):
        baseline.measure(baseline.conventional, 2, rounds=1, parallel=2)
        for writer in writers:
            (tmp_path / writer.log.name).write_text(writer.recent_log())

    done = subprocess.run(
        [BIN / 'doctor', 'profile', '-f', 'json', '--log', tmp_path],
        env={},
        capture_output=True,
        check=True,
    )

    warm_up, measured = json.loads(done.stdout)['faults']
    for fault in warm_up, measured:
        counts = {c['name']: c['count'] for c in fault['checkpoints']}
        assert {name: count for name, count in counts.items() if count} == {
            'marked_host_down': 1,
            'set_server_error': 2,
            'notified_server_error': 2,
            'transformed_event': 2,
            'evaluated_event': 2,
            'fired_alarm': 2,
            'handled_alarm': 2,
        }
        assert (fault['subject'], fault['skews']) == (baseline.HOST, [])
