"""Serve a WSGI module on loopback.

Usage: python -m lab_wsgi MODULE PORT WORKERS THREADS
"""

import importlib
import sys

from gunicorn.app.base import BaseApplication

module, port, workers, threads = sys.argv[1:]
# OpenStack's WSGI modules parse the command line as their own.
del sys.argv[1:]


class Server(BaseApplication):
    def load_config(self):
        settings = {
            'bind': f'127.0.0.1:{port}',
            'workers': workers,
            'threads': threads,
            'worker_class': 'gthread',
            'timeout': 300,
            'keepalive': 120,
            'control_socket_disable': True,
            # Nova asks Neutron about 150 servers at a time.
            'limit_request_line': 8190,
        }
        for name, value in settings.items():
            self.cfg.set(name, value)

    def load(self):
        application = importlib.import_module(module).application
        # These load their policy on first use, without a lock. Threads that
        # race the load are denied: Neutron answers them with an empty list.
        project = module.partition('.')[0]
        if project in ('neutron', 'nova'):
            importlib.import_module(f'{project}.policy').init()
        return application


Server().run()
