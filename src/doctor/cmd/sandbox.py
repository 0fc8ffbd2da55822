"""All of Doctor on a simulated cloud, in one process."""

import contextlib
import fcntl
import tempfile
import uuid
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import yaml
from oslo_config import cfg

from doctor import client
from doctor.cmd import options
from doctor.cmd.assembly import SERVICES, Assembly
from doctor.core.database import Transaction
from doctor.core.local_transport import SCHEME
from doctor.core.transport import Transport
from doctor.drivers.notifications import urls
from doctor.monitor import tokens
from doctor.monitor.reports import Fences
from doctor.simulator import Simulator

CLOUDS = ('admin', 'tenant-a', 'tenant-b')
_MONITOR = 'sandbox'

Settings = dict[str, Mapping[str, object]]


@dataclass(frozen=True)
class Addresses:
    api: str
    monitor: str
    monitor_token: str
    simulator: str
    clouds: str


class Sandbox:
    def __init__(
        self,
        state_dir: Path | None,
        hosts: int,
        servers_per_host: int,
        config_files: Sequence[str] = (),
    ) -> None:
        """Start the cloud, and make Doctor ready to run on it."""
        self._config_files = config_files
        with contextlib.ExitStack() as stack:
            self._dir = stack.enter_context(_own_directory(state_dir))
            settings = self._own_settings()
            conf = self._configure(settings)
            Transport(conf)  # checked first, as Nova's defaults to it
            self.simulator = Simulator(
                hosts,
                servers_per_host,
                Transport(
                    conf,
                    'nova',
                    'notification_transport_url',
                    urls(conf, 'nova')[0],
                ).oslo,
                state_file=state_dir and self._dir / 'cloud.json',
            )
            stack.enter_context(self.simulator)
            self.conf = self._configure(
                settings | settings_for(self.simulator)
            )
            self._assembly = Assembly(self.conf, SERVICES)
            self._cloud = stack.pop_all()

    @contextlib.contextmanager
    def running(self) -> Iterator[Addresses]:
        """Run Doctor. The end of the block is the end of the cloud too."""
        urls = self._assembly.urls
        register_doors(self.simulator, urls['api'], urls['monitor'])
        with self._cloud, self._assembly.running():
            yield Addresses(
                api=urls['api'],
                monitor=urls['monitor'],
                monitor_token=self._assembly.runtime.db.write(_new_token),
                simulator=self.simulator.url,
                clouds=str(self._write_clouds()),
            )

    def _own_settings(self) -> Settings:
        return {
            'DEFAULT': {
                'transport_url': f'{SCHEME}:///{uuid.uuid4()}',
                'log_file': self._dir / 'doctor.log',
                'use_stderr': False,
            },
            'database': {'connection': f'sqlite:///{self._dir}/doctor.sqlite'},
            'api': {'bind_port': 0},
            'monitor': {'bind_port': 0},
        }

    def _configure(self, settings: Settings) -> cfg.ConfigOpts:
        """Load the sandbox's settings, with the user's files over them."""
        write_settings(path := self._dir / 'sandbox.conf', settings)
        files = [path, *self._config_files]
        return options.load([f'--config-file={file}' for file in files])

    def _write_clouds(self) -> Path:
        clouds = {n: {'auth': self.simulator.credentials(n)} for n in CLOUDS}
        path = self._dir / 'clouds.yaml'
        path.write_text(yaml.safe_dump({'clouds': clouds}), 'utf-8')
        return path


def settings_for(simulator: Simulator) -> Settings:
    """What Doctor needs to work on a simulator, and to keep up with it."""
    account = {'auth_type': 'password', **simulator.credentials('doctor')}
    return {
        'service_credentials': account,
        'keystone_authtoken': account
        | {'www_authenticate_uri': simulator.auth_url},
        'nova': {'report_interval': 1},
        'inspector': {
            'poll_interval': 0.2,
            'quiet_period': 1,
            'resolve_host_names': False,
        },
        'maintenance': {'poll_interval': 0.2, 'settle_time': 0},
        'notifier': {'allowed_networks': '127.0.0.0/8,::1'},
    }


def register_doors(simulator: Simulator, api: str, monitor: str) -> None:
    simulator.register_endpoint('alarming', api)
    simulator.register_endpoint(client.API_TYPE, api)
    simulator.register_endpoint(client.MONITOR_TYPE, monitor)
    simulator.register_endpoint('instance-ha', f'{monitor}/instance-ha/v1')


def write_settings(path: Path, settings: Settings) -> None:
    """A list is written as a repeated option."""
    lines = []
    for section, values in settings.items():
        lines.append(f'[{section}]')
        for option, value in values.items():
            for each in value if isinstance(value, list) else [value]:
                # To oslo.config a lone dollar sign starts a variable.
                text = str(each).replace('$', '$$').replace('\n', '\n\t')
                lines.append(f'{option} = {text}')
        lines.append('')
    path.write_text('\n'.join(lines), encoding='utf-8')


@contextlib.contextmanager
def _own_directory(path: Path | None) -> Iterator[Path]:
    with contextlib.ExitStack() as stack:
        if path is None:
            scratch = tempfile.TemporaryDirectory(prefix='doctor-')
            path = Path(stack.enter_context(scratch))
        try:
            path.mkdir(mode=0o700, parents=True, exist_ok=True)
            lock = stack.enter_context((path / 'lock').open('w'))
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise cfg.Error(
                f'--state-dir: another sandbox has {path}'
            ) from None
        except OSError as error:
            raise cfg.Error(f'--state-dir: {error}') from None
        yield path.resolve()


def _new_token(tx: Transaction) -> str:
    tokens.remove(tx, _MONITOR)
    return tokens.add(tx, _MONITOR, Fences.STATED)
