"""The lab's processes: what they are, and how to start, watch and end them."""

import contextlib
import os
import signal
import socket
import subprocess
import textwrap
import urllib.error
import urllib.request
import uuid
from dataclasses import dataclass, field
from pathlib import Path

from .settings import (
    BIN,
    DATA,
    ETC,
    HOME,
    HOSTS,
    LOG,
    PORTS,
    RUN,
    SOURCE,
    VENV,
    LabError,
    wait_for,
)

# With HOME at etc/, oslo.config finds NAME.conf and NAME.conf.d/ by itself.
ENV = {
    'PATH': f'{BIN}:/usr/sbin:/usr/bin:/sbin:/bin',
    'LANG': 'C.UTF-8',
    'HOME': ETC,
    'TMPDIR': DATA / 'tmp',
    'XDG_CACHE_HOME': DATA / 'cache',
    'PYTHONPATH': SOURCE / 'plugins',
    'PYTHONDONTWRITEBYTECODE': '1',
    'SSL_CERT_FILE': os.devnull,  # PyMySQL reads it for every connection
    'OS_NOVA_CONFIG_FILES': f'{VENV}/etc/nova/api-paste.ini;nova.conf',
    'OS_NEUTRON_CONFIG_FILES': 'neutron.conf',
    'OS_NOVA_DISABLE_EVENTLET_PATCHING': '1',
    **{
        f'OS_{name}_CONFIG_DIR': ETC
        for name in ('KEYSTONE', 'PLACEMENT', 'GLANCE', 'NOVA', 'NEUTRON')
    },
}
ERLANG_ENV = {
    'HOME': DATA / 'rabbitmq',
    'ERL_EPMD_PORT': PORTS['epmd'],
    'ERL_FLAGS': (
        '-start_epmd false -kernel inet_dist_use_interface {127,0,0,1}'
    ),
    'RABBITMQ_NODENAME': 'lab@localhost',
    'RABBITMQ_DIST_PORT': PORTS['erlang'],
    'RABBITMQ_CTL_DIST_PORT_MIN': 21680,
    'RABBITMQ_CTL_DIST_PORT_MAX': 21689,
    'RABBITMQ_CONF_ENV_FILE': ETC / 'rabbitmq-env.conf',
    'RABBITMQ_CONFIG_FILE': ETC / 'rabbitmq.conf',
    'RABBITMQ_ADVANCED_CONFIG_FILE': ETC / 'rabbitmq-advanced.config',
    'RABBITMQ_ENABLED_PLUGINS_FILE': ETC / 'rabbitmq-plugins',
    'RABBITMQ_MNESIA_BASE': DATA / 'rabbitmq',
    'RABBITMQ_LOG_BASE': LOG,
    'RABBITMQ_LOGS': '-',
}
RABBITMQ_BIN = Path('/usr/lib/rabbitmq/bin')
NOVA_READY = 'Join ServiceGroup membership'
TEMPORARY = 'temporary-'
USER = ['--user=root'] if os.geteuid() == 0 else []
HTTP = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def environment(extra=None):
    return {key: str(value) for key, value in {**ENV, **(extra or {})}.items()}


def run(*argv, env=None):
    """Run a command in the services' environment and return its output."""
    done = subprocess.run(
        argv,
        cwd=HOME,
        env=environment(env),
        text=True,
        stdin=subprocess.DEVNULL,
        capture_output=True,
    )
    if done.returncode:
        output = (done.stdout + done.stderr)[-3000:]
        raise LabError(f'{" ".join(map(str, argv))} failed:\n{output}')
    return done.stdout


def proc_stat(pid):
    """The fields of /proc/PID/stat from the state on; None if it has ended."""
    try:
        fields = (
            Path(f'/proc/{pid}/stat').read_text().rpartition(')')[2].split()
        )
    except OSError:
        return None
    # A zombie with other threads still exiting has not yet closed its sockets.
    return None if fields[0] == 'Z' and fields[17] == '1' else fields


def group_members(leader):
    stats = (
        proc_stat(entry) for entry in os.listdir('/proc') if entry.isdigit()
    )
    return [stat for stat in stats if stat and int(stat[2]) == leader]


def listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(('127.0.0.1', port)) == 0


@dataclass
class Process:
    name: str
    argv: list
    port: int = 0  # ready once this port accepts connections,
    http: bool = False  # and answers HTTP,
    banner: str = ''  # and this text is in the log
    env: dict = field(default_factory=dict)
    log_offset: int = 0

    @property
    def pid_file(self):
        return RUN / f'{self.name}.pid'

    @property
    def log(self):
        return LOG / f'{self.name}.log'

    @property
    def pid(self):
        """The pid, if still ours: the start time guards against reuse."""
        try:
            pid, started = self.pid_file.read_text().split()
        except FileNotFoundError:
            return None
        stat = proc_stat(pid)
        return int(pid) if stat and stat[19] == started else None

    def rss_mib(self):
        pages = sum(int(stat[21]) for stat in group_members(self.pid))
        return pages * os.sysconf('SC_PAGE_SIZE') // 2**20

    def start(self):
        if self.pid:
            return
        if self.port and listening(self.port):
            raise LabError(
                f'port {self.port} ({self.name}) is taken; is another lab up?'
            )
        with self.log.open('ab') as log:
            self.log_offset = log.tell()
            child = subprocess.Popen(
                [str(arg) for arg in self.argv],
                cwd=HOME,
                env=environment(self.env),
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        stat = proc_stat(child.pid)
        self.pid_file.write_text(f'{child.pid} {stat[19] if stat else 0}\n')

    def recent_log(self):
        with self.log.open('rb') as log:
            log.seek(self.log_offset)
            return log.read().decode(errors='replace')

    def ready(self):
        if not self.pid:
            ending = self.recent_log()[-3000:]
            raise LabError(f'{self.name} exited; {self.log} ends:\n{ending}')
        if self.port and not listening(self.port):
            return False
        if self.http:
            try:
                HTTP.open(f'http://127.0.0.1:{self.port}/', timeout=5).close()
            except urllib.error.HTTPError as error:
                return error.code < 500
            except OSError:
                return False
        return not self.banner or self.banner in self.recent_log()

    def stop(self, graceful=False):
        """End it and its workers; unless graceful, as a crash would."""
        pid = self.pid
        if not pid:
            return
        if graceful:
            os.kill(pid, signal.SIGTERM)
            with contextlib.suppress(LabError):
                wait_for(
                    lambda: not self.pid, self.name, timeout=20, interval=0.05
                )
        with contextlib.suppress(ProcessLookupError):
            os.killpg(pid, signal.SIGKILL)
        wait_for(
            lambda: not group_members(pid),
            f'{self.name} to end',
            interval=0.02,
        )


def api(name, service, module, workers=1, threads=8):
    argv = [
        BIN / 'python',
        '-m',
        'lab_wsgi',
        module,
        PORTS[service],
        workers,
        threads,
    ]
    return Process(name, argv, PORTS[service], http=True)


def compute(host):
    env = {'OS_DEFAULT__HOST': host, 'OS_DEFAULT__STATE_PATH': DATA / host}
    return Process(host, ['nova-compute'], env=env, banner=NOVA_READY)


INFRASTRUCTURE = [
    Process(
        'mariadb',
        ['mariadbd', f'--defaults-file={ETC}/mariadb.cnf', *USER],
        PORTS['mariadb'],
    ),
    Process(
        'memcached',
        [
            'memcached',
            '-l',
            '127.0.0.1',
            '-p',
            PORTS['memcached'],
            '-U',
            0,
            '-c',
            4096,
            *USER,
        ],
        PORTS['memcached'],
    ),
    Process(
        'epmd',
        ['epmd', '-address', '127.0.0.1', '-port', PORTS['epmd']],
        PORTS['epmd'],
    ),
    Process(
        'rabbitmq',
        [RABBITMQ_BIN / 'rabbitmq-server'],
        PORTS['rabbitmq'],
        env=ERLANG_ENV,
    ),
]
APIS = [
    # Keystone's first requests fail with 500 if one worker runs two at once.
    api('keystone', 'keystone', 'keystone.wsgi.api', workers=2, threads=1),
    api('placement', 'placement', 'placement.wsgi.api'),
    api('glance', 'glance', 'glance.wsgi.api'),
    api('neutron', 'neutron', 'neutron.wsgi.api', workers=2),
    api('nova-api', 'nova', 'nova.wsgi.osapi_compute', workers=2),
]
CONTROLLERS = [
    Process('nova-conductor', ['nova-conductor'], banner=NOVA_READY),
    Process('nova-scheduler', ['nova-scheduler'], banner=NOVA_READY),
]
COMPUTES = [compute(host) for host in HOSTS]
TELEMETRY = [
    api('aodh-api', 'aodh', 'aodh.wsgi.api'),
    Process('aodh-listener', ['aodh-listener']),
    Process('aodh-notifier', ['aodh-notifier']),
    Process('ceilometer', ['ceilometer-agent-notification']),
]
IRONIC = Process('ironic', ['ironic'], PORTS['ironic'], http=True)
NEUTRON_CONFIG = [
    f'--config-file={ETC}/neutron.conf',
    f'--config-dir={ETC}/neutron.conf.d',
]
NEUTRON_RPC = Process(
    'neutron-rpc',
    ['neutron-rpc-server', *NEUTRON_CONFIG],
    banner='Serving Doctor on topic',  # it has no other use here
)
OPTIONAL = [*TELEMETRY, IRONIC, NEUTRON_RPC]
ALL = {
    p.name: p
    for p in INFRASTRUCTURE + APIS + CONTROLLERS + COMPUTES + OPTIONAL
}


def start(processes):
    """Start the processes side by side and wait until all are ready."""
    for process in processes:
        process.start()
    for process in processes:
        wait_for(process.ready, f'{process.name} (see {process.log})')


@contextlib.contextmanager
def configured(**additions):
    """Run processes with more settings: configured(neutron='[ml2]\\n...').

    Afterwards each is as it was, be that running or not.
    """
    chosen = [ALL[name] for name in additions]
    were_running = [process for process in chosen if process.pid]
    files = {
        ETC / f'{name}.conf.d' / f'{TEMPORARY}{uuid.uuid4().hex}.conf': text
        for name, text in additions.items()
    }
    try:
        for path, text in files.items():
            path.write_text(textwrap.dedent(text))
        for process in chosen:
            process.stop()
        start(chosen)
        yield
    finally:
        for path in files:
            path.unlink(missing_ok=True)
        for process in chosen:
            process.stop()
            process.pid_file.unlink(missing_ok=True)
        start(were_running)


def stop_all():
    for process in reversed(ALL.values()):
        process.stop(graceful=process in INFRASTRUCTURE)
        process.pid_file.unlink(missing_ok=True)
    # Left by a test that was killed.
    for path in ETC.glob(f'*.conf.d/{TEMPORARY}*'):
        path.unlink()


def rabbitmqctl(*args):
    return run(RABBITMQ_BIN / 'rabbitmqctl', '-q', *args, env=ERLANG_ENV)
