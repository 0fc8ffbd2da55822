"""Services as processes that start at once.

Each is forked from one that has imported Doctor and done nothing else.
"""

import multiprocessing.context
import os
import sys

from doctor.cmd import services
from doctor.cmd.assembly import SERVICES
from tests.support.deployment import Processes

_PRELOADED = [
    __name__,
    'keystoneauth1.loading._plugins.identity.generic',
    'novaclient.v2.client',
    'oslo_messaging._drivers.impl_rabbit',
    'psycopg',
    'pymysql',
    'sqlalchemy.dialects.mysql',
    'sqlalchemy.dialects.postgresql',
]


class _Fork(multiprocessing.context.ForkServerProcess):
    """With as much of Popen as `Processes` uses."""

    def poll(self):
        return self.exitcode

    def wait(self, timeout=None):
        self.join(timeout)
        return self.exitcode

    def send_signal(self, number):
        os.kill(self.pid, number)


def _serve(service, config_file, log_file):
    with log_file.open('a') as log:
        for stream in sys.stdout, sys.stderr:
            os.dup2(log.fileno(), stream.fileno())
    argv = [f'--config-file={config_file}']
    if service == 'serve':
        services.serve('doctor', SERVICES, argv)
    else:
        services.serve(f'doctor-{service}', [service], argv)


class Forks(Processes):
    def _launch(self, replica):
        multiprocessing.set_forkserver_preload(_PRELOADED)
        service = replica.partition('.')[0]
        files = self.config_file(replica), self.folder / f'{replica}.log'
        process = _Fork(target=_serve, args=(service, *files))
        process.start()
        return process
