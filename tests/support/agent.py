"""An agent in a process of its own, which reports with the shipped reporters.

Its work is the ids in a file, which it reads at its start, and then those on
its standard input.
"""

import contextlib
import json
import subprocess
import sys
from pathlib import Path

from keystoneauth1.identity.generic import Password
from keystoneauth1.session import Session

from doctor.client import Client
from doctor.client.reporters import DhcpReporter, EntityReporter, L2Reporter
from doctor.client.rpc import RpcClient


class Agent(contextlib.AbstractContextManager):
    def __init__(self, doctor, entity, **settings):
        self._done = doctor.folder / f'{entity}-{settings.get("host")}.done'
        self._done.touch()
        self._settings = settings | {
            'entity': entity,
            'done': str(self._done),
            'bus': [doctor.transport_url, doctor.topic, 2],
            'api': doctor.api,
        }
        self._process = None
        self.start()

    def __exit__(self, *exc_info):
        self.kill()

    def start(self):
        self._process = subprocess.Popen(
            [sys.executable, __file__, json.dumps(self._settings)],
            stdin=subprocess.PIPE,
            text=True,
        )

    def kill(self):
        if self._process:
            with self._process:
                self._process.kill()
        self._process = None

    def finish(self, port_id):
        """The work gets done even while the agent is not running."""
        with self._done.open('a') as done:
            print(port_id, file=done)
        if self._process:
            print(port_id, file=self._process.stdin, flush=True)


def main(entity, done, bus, api, login=None, **agent):
    def finished():
        return dict.fromkeys(Path(done).read_text().split())

    if entity == 'DHCP':
        rpc = RpcClient.from_url(*bus)
        reporter = DhcpReporter(rpc, ready_ports=finished, **agent)
        report = reporter.ready
    elif entity == 'L2':
        rpc = RpcClient.from_url(*bus)
        reporter = L2Reporter(rpc, plugged_devices=finished, **agent)
        report = reporter.up
    else:
        client = Client(Session(Password(**login)), api_url=api)
        reporter = EntityReporter(client, entity, finished)
        report = reporter.complete
    with reporter:
        for line in sys.stdin:
            report(line.strip())


if __name__ == '__main__':
    main(**json.loads(sys.argv[1]))
