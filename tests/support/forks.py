"""Services as processes that start at once, for tests that kill many.

Each is forked from one that has imported Doctor and done nothing else.
"""

import multiprocessing.context
import os

from doctor.cmd import services
from tests.support.deployment import Processes

_PRELOADED = [
    services.__name__,
    'novaclient.v2.client',
    'oslo_messaging._drivers.impl_rabbit',
    'pymysql',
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


class Forks(Processes):
    def _launch(self, replica):
        multiprocessing.set_forkserver_preload(_PRELOADED)
        service = replica.partition('.')[0]
        self.configure(DEFAULT={'use_stderr': False})
        argv = [
            f'--config-file={self.config_file(replica)}',
            f'--log-file={self.folder / replica}.log',
        ]
        arguments = f'doctor-{service}', [service], argv
        process = _Fork(target=services.serve, args=arguments)
        process.start()
        return process
