"""Doctor's services, as threads of the test or as processes of their own."""

import contextlib
import functools
import signal
import subprocess
import sys
import tempfile
import uuid
from pathlib import Path

from doctor.cmd import options
from doctor.cmd.assembly import SERVICES
from doctor.cmd.sandbox import write_settings
from doctor.core import migrations
from doctor.core.database import Database
from doctor.core.runtime import Runtime, running
from doctor.monitor import tokens
from doctor.monitor.reports import Fences
from tests.support import servers
from tests.support.waiting import wait_until

BIN = Path(sys.executable).parent


@functools.cache
def _empty_sqlite():
    """Hundreds of tests would each run the migrations."""
    with tempfile.TemporaryDirectory() as folder:
        db = Database(f'sqlite:///{folder}/empty')
        migrations.upgrade(db)
        db.close()
        return Path(folder, 'empty').read_bytes()


class Deployment:
    """A replica is named like its service, or as `inspector.2`."""

    def __init__(self, folder, database_url, transport_url, schema=True):
        self.folder = folder
        self.transport_url = transport_url
        self.db = Database(database_url)
        self._id = uuid.uuid4().hex[:8]
        self.topic = f'doctor-provisioning-{self._id}'
        self.settings = {
            'provisioning': {'topic': self.topic},
            'DEFAULT': {'transport_url': transport_url},
            'database': {'connection': database_url},
            'api': {'bind_port': servers.free_port()},
            'monitor': {'bind_port': servers.free_port()},
        }
        self.api = f'http://127.0.0.1:{self.settings["api"]["bind_port"]}'
        self.monitor = (
            f'http://127.0.0.1:{self.settings["monitor"]["bind_port"]}'
        )
        self.running = {}
        if schema and self.db.is_sqlite:
            Path(self.db.engine.url.database).write_bytes(_empty_sqlite())
        elif schema:
            migrations.upgrade(self.db)

    def __enter__(self):
        return self

    def __exit__(self, *exc_info):
        self.stop(*reversed(self.running))
        self.db.close()

    def configure(self, **sections):
        """Takes effect on the services that start afterwards."""
        for section, values in sections.items():
            self.settings[section] = self.settings.get(section, {}) | values

    def config_file(self, replica='manage'):
        self.configure(DEFAULT={'host': self._host(replica)})
        write_settings(path := self.folder / f'{replica}.conf', self.settings)
        return path

    def add_monitor(self, name, fences=Fences.STATED, hosts=()):
        return self.db.write(lambda tx: tokens.add(tx, name, fences, hosts))

    def restart(self, *replicas):
        self.stop(*replicas)
        self.start(*replicas)

    def _host(self, replica):
        return f'{replica}.{self._id}'


class Threads(Deployment):
    def start(self, *replicas):
        for replica in replicas or SERVICES:
            conf = options.load([f'--config-file={self.config_file(replica)}'])
            runtime = Runtime(conf)
            parts = SERVICES[replica.partition('.')[0]](runtime)
            self.running[replica] = stack = contextlib.ExitStack()
            stack.enter_context(running([runtime, *parts]))

    def stop(self, *replicas):
        for replica in replicas:
            self.running.pop(replica).close()


class Processes(Deployment):
    def __exit__(self, *exc_info):
        self.kill(*self.running)
        super().__exit__(*exc_info)
        logs = sorted(self.folder.glob('*.log'))
        for log in logs:  # pytest shows this when a test fails
            print(f'--- {log.name}\n{log.read_text()[-6000:]}')
        if self.transport_url.startswith('rabbit'):
            pools = [
                f'{pool}.{self._host(log.stem)}'
                for pool in ('doctor-inspector', 'doctor-inspector-ports')
                for log in logs
            ]
            own = ['doctor.inspector.info', 'doctor.notifier.info']
            own += ['doctor.maintenance.info']
            own += ['doctor-notifier.nova', 'doctor-notifier.neutron']
            own += [self.topic, f'{self.topic}-ml2']
            own += [f'{self.topic}.{self._host(log.stem)}' for log in logs]
            servers.delete_queues(self.transport_url, *own, *pools)

    def start(self, *replicas, timeout=90):
        """`serve` stands for `doctor serve`."""
        replicas = replicas or SERVICES
        starts = {r: self.log(r).count(' is ready') for r in replicas}
        for replica in replicas:
            self.running[replica] = self._launch(replica)
        wait_until(
            lambda: all(self._is_ready(r, starts[r]) for r in replicas),
            f'{", ".join(replicas)} to be ready',
            timeout,
        )

    def stop(self, *replicas):
        for replica in replicas:
            self.running[replica].terminate()
        for replica in replicas:
            assert self.running[replica].wait(30) == 0, self.log(replica)
            del self.running[replica]

    def kill(self, *replicas):
        for replica in replicas:
            process = self.running.pop(replica)
            process.kill()
            process.wait()

    def freeze(self, replica):
        self.running[replica].send_signal(signal.SIGSTOP)

    def thaw(self, replica):
        self.running[replica].send_signal(signal.SIGCONT)

    def log(self, replica):
        path = self.folder / f'{replica}.log'
        return path.read_text() if path.exists() else ''

    def _launch(self, replica):
        service = replica.partition('.')[0]
        program = [BIN / f'doctor-{service}']
        if service == 'serve':
            program = [BIN / 'doctor', 'serve']
        with (self.folder / f'{replica}.log').open('a') as log:
            return subprocess.Popen(
                [*program, '--config-file', self.config_file(replica)],
                stdout=log,
                stderr=log,
            )

    def _is_ready(self, replica, earlier_starts):
        log = self.log(replica)
        assert self.running[replica].poll() is None, log
        return log.count(' is ready') > earlier_starts
