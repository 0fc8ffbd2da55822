"""A broker and databases of one's own, on loopback, which may be killed."""

import contextlib
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import kombu
import kombu.exceptions
import psutil
import sqlalchemy as sa

from tests.support.servers import free_port
from tests.support.waiting import wait_until


class _Server(contextlib.ExitStack):
    user = None

    def __enter__(self):
        with contextlib.ExitStack() as on_error:
            on_error.push(self)
            made = tempfile.TemporaryDirectory(prefix='doctor-server-')
            self.folder = Path(self.enter_context(made))
            if self.user:
                shutil.chown(self.folder, self.user)
            self.port, self._process = free_port(), None
            self._prepare()
            self.callback(self.kill)
            self.start()
            on_error.pop_all()
        return self

    def start(self):
        self._process = self._spawn(*self._command())
        wait_until(self._is_ready, type(self).__name__, timeout=120)

    def kill(self):
        if process := self._process:
            _kill_family(process)
        self._process = None

    def _spawn(self, *command, **environment):
        with (self.folder / 'output').open('a') as output:
            return subprocess.Popen(
                command,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                cwd=self.folder,
                user=self.user,
                env=os.environ | self._environment() | environment,
            )

    def _run(self, *command):
        assert self._spawn(*command).wait() == 0, self._output()

    def _environment(self):
        return {}

    def _is_ready(self):
        assert self._process.poll() is None, self._output()
        return self._answers()

    def _output(self):
        return (self.folder / 'output').read_text()[-4000:]


def _kill_family(process):
    with contextlib.suppress(psutil.NoSuchProcess):
        parent = psutil.Process(process.pid)
        parent.suspend()  # or it could start another child meanwhile
        family = [parent, *parent.children(recursive=True)]
        for each in family:
            with contextlib.suppress(psutil.NoSuchProcess):
                each.kill()
        wait_until(lambda: not any(map(_lives, family)), 'their end')
    process.wait()


def _lives(process):
    with contextlib.suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False


class RabbitMq(_Server):
    """`home` is a prefix such as conda's; by default it is Debian's."""

    def __init__(self, home=None, quorum=False):
        super().__init__()
        self._quorum = quorum
        self._path = os.environ['PATH']
        self._program = '/usr/lib/rabbitmq/bin/rabbitmq-server'
        if home:
            self._path = f'{home}/bin:{self._path}'
            self._program = f'{home}/lib/rabbitmq/sbin/rabbitmq-server'

    @property
    def url(self):
        query = '?rabbit_quorum_queue=true&rabbit_transient_quorum_queue=true'
        url = f'rabbit://guest:guest@127.0.0.1:{self.port}/'
        return url + query if self._quorum else url

    def _prepare(self):
        self._epmd_port, self._cluster_port = free_port(), free_port()
        files = {
            'rabbitmq.conf': f'listeners.tcp.1 = 127.0.0.1:{self.port}\n',
            'plugins': '[].',
            'env.conf': '',
        }
        for name, text in files.items():
            (self.folder / name).write_text(text)
        epmd = self._spawn('epmd', '-port', str(self._epmd_port))
        self.callback(_kill_family, epmd)

    def _environment(self):
        settings = {
            'NODENAME': f'doctor{self.port}@localhost',
            'DIST_PORT': self._cluster_port,
            'CONFIG_FILE': self.folder / 'rabbitmq.conf',
            'CONF_ENV_FILE': self.folder / 'env.conf',
            'ENABLED_PLUGINS_FILE': self.folder / 'plugins',
            'MNESIA_BASE': self.folder / 'data',
            'LOG_BASE': self.folder / 'log',
            'SERVER_ADDITIONAL_ERL_ARGS': '-start_epmd false +sbwt none '
            '-kernel inet_dist_use_interface {127,0,0,1}',
        }
        return {f'RABBITMQ_{k}': str(v) for k, v in settings.items()} | {
            'HOME': str(self.folder),
            'PATH': self._path,
            'ERL_EPMD_PORT': str(self._epmd_port),
            'ERL_EPMD_ADDRESS': '127.0.0.1',
        }

    def _command(self):
        return [self._program]

    def _answers(self):
        with (
            contextlib.suppress(OSError, kombu.exceptions.OperationalError),
            kombu.Connection('127.0.0.1', port=self.port) as connection,
        ):
            properties = connection.connect().server_properties
            self.version = f'RabbitMQ {properties["version"]}'
            return True


class _Database(_Server):
    @property
    def urls(self):
        """One for each node."""
        return [self.url]

    def _answers(self):
        engine = sa.create_engine(self.url, poolclass=sa.NullPool)
        with contextlib.suppress(sa.exc.DBAPIError), engine.connect():
            return True


class MariaDb(_Database):
    @property
    def url(self):
        return f'mysql+pymysql://root@127.0.0.1:{self.port}/test'

    def _prepare(self):
        self._run(
            'mariadb-install-db',
            *self._files(),
            '--auth-root-authentication-method=normal',
        )

    def _files(self):
        as_root = ['--user=root'] if os.geteuid() == 0 else []
        return ['--no-defaults', f'--datadir={self.folder}/data', *as_root]

    def _command(self):
        return [
            '/usr/sbin/mariadbd',
            *self._files(),
            f'--socket={self.folder}/socket',
            f'--port={self.port}',
            '--bind-address=127.0.0.1',
            '--max-connections=500',
        ]


class Galera(MariaDb):
    """Two nodes that both take writes. They cannot be restarted."""

    def __init__(self, first=None):
        super().__init__()
        self._first = first
        self._group_port = free_port()

    def __enter__(self):
        super().__enter__()
        with contextlib.ExitStack() as on_error:
            on_error.push(self)
            if self._first is None:
                self._second = self.enter_context(Galera(self))
            on_error.pop_all()
        return self

    @property
    def urls(self):
        return [self.url, self._second.url]

    def _prepare(self):
        super()._prepare()
        if self._first:  # as empty as the first, it needs no copy of it
            uuid, number = self._first._position()
            (self.folder / 'data/grastate.dat').write_text(
                f'version: 2.1\nuuid: {uuid}\nseqno: {number}\n'
            )

    def _position(self):
        engine = sa.create_engine(self.url, poolclass=sa.NullPool)
        with engine.connect() as connection:
            rows = connection.exec_driver_sql('SHOW STATUS').all()
        status = dict(map(tuple, rows))
        return status['wsrep_local_state_uuid'], status['wsrep_last_committed']

    def _command(self):
        peer = f'127.0.0.1:{self._first._group_port}' if self._first else ''
        return [
            *super()._command(),
            '--wsrep-on',
            '--wsrep-provider=/usr/lib/galera/libgalera_smm.so',
            f'--wsrep-cluster-address=gcomm://{peer}',
            '--wsrep-node-address=127.0.0.1',
            '--wsrep-sst-method=skip',
            '--wsrep-provider-options='
            f'gmcast.listen_addr=tcp://127.0.0.1:{self._group_port};'
            f'ist.recv_addr=127.0.0.1:{free_port()}',
            '--binlog-format=ROW',
            '--innodb-autoinc-lock-mode=2',
        ]


class PostgreSql(_Database):
    user = 'postgres' if os.geteuid() == 0 else None  # it refuses root

    @property
    def url(self):
        return f'postgresql+psycopg://doctor@127.0.0.1:{self.port}/postgres'

    def _prepare(self):
        self._bin = max(Path('/usr/lib/postgresql').glob('*/bin'))
        self._run(self._bin / 'initdb', '-Udoctor', '-EUTF8', '-N', 'data')

    def _command(self):
        where = ['-h127.0.0.1', f'-p{self.port}', f'-k{self.folder}']
        return [self._bin / 'postgres', '-Ddata', '-N500', *where]
