"""The programs, run as a user runs them, and `doctor sandbox` to run on."""

import contextlib
import json
import subprocess

import openstack.config
import requests

from tests.support.deployment import BIN
from tests.support.waiting import wait_until
from tests.support.world import alarm_body


def run(program, *arguments, **environment):
    return subprocess.run(
        [BIN / program, *arguments],
        env=environment,
        capture_output=True,
        text=True,
    )


class Sandbox(dict):
    def doctor(self, *arguments, cloud='admin'):
        clouds = self['clouds']
        return run(
            'doctor',
            *arguments,
            '--os-cloud',
            cloud,
            OS_CLIENT_CONFIG_FILE=clouds,
        )

    def json(self, *arguments, cloud='admin'):
        done = self.doctor(*arguments, '-f', 'json', cloud=cloud)
        assert (done.returncode, done.stderr) == (0, '')
        return json.loads(done.stdout)

    def cloud(self, name):
        clouds = openstack.config.OpenStackConfig(
            config_files=[self['clouds']], load_envvars=False
        )
        return clouds.get_one(name).get_session()

    def subscribe(self, project, url, **fields):
        self.cloud(project).post(
            '/v2/alarms',
            endpoint_filter={'service_type': 'alarming'},
            json=alarm_body(url, **fields),
        )

    def power(self, host, state):
        url = f'{self["simulator"]}/hosts/{host}'
        requests.put(url, json={'power': state}).raise_for_status()

    def wait_for(self, host, reason):
        wait_until(
            lambda: reason in self.json('fault', 'show', host)['reason']
        )


@contextlib.contextmanager
def sandbox(*arguments):
    command = [BIN / 'doctor', 'sandbox', '-f', 'json', *arguments]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        try:
            yield Sandbox(json.loads(process.stdout.readline()))
        finally:
            process.terminate()
        assert (process.stdout.read(), process.wait()) == (b'', 0)
