"""/metrics and /healthcheck for a service that has no door."""

import errno
import logging
import socket

from oslo_config import cfg

from doctor.core.config import ConfigError, Sections
from doctor.core.http import app
from doctor.core.http.server import SocketServer, listen
from doctor.core.runtime import Runtime

LOG = logging.getLogger(__name__)

PORTS = {
    'inspector': 12341,
    'notifier': 12342,
    'maintenance': 12343,
    'provisioning': 12344,
}
OPTIONS: Sections = {
    'metrics': [
        cfg.HostAddressOpt(
            'bind_host',
            default='127.0.0.1',
            help='Address on which the services that have no door serve '
            '/metrics and /healthcheck.',
        ),
        *(
            cfg.PortOpt(
                f'{service}_port',
                default=port,
                help=f'Port of doctor-{service}. If it is 0 or taken, a free '
                'one is used and logged.',
            )
            for service, port in PORTS.items()
        ),
    ]
}
_THREADS = 4


class StatusPort:
    def __init__(self, runtime: Runtime, service: str) -> None:
        self._option = f'{service}_port'
        self._wanted: int = runtime.conf.metrics[self._option]
        host = runtime.conf.metrics.bind_host
        try:
            listener = _this_or_any(host, self._wanted)
        except OSError as error:
            problem = (
                f'cannot listen on {host}:{self._wanted}: {error.strerror}'
            )
            names = f'bind_host, {self._option}'
            raise ConfigError('metrics', names, problem) from None
        self._port = listener.getsockname()[1]
        routes = app.create(f'doctor-{service}', runtime, [])
        self._server = SocketServer(routes, listener, _THREADS)

    def start(self) -> None:
        if self._wanted not in (0, self._port):
            LOG.warning(
                'Port %d is taken; give each replica on a machine its own '
                '[metrics] %s',
                self._wanted,
                self._option,
            )
        self._server.start()

    def stop(self) -> None:
        self._server.stop()


def _this_or_any(host: str, port: int) -> socket.socket:
    """Faults must be handled, whoever has the port."""
    try:
        return listen(host, port)
    except OSError as error:
        if error.errno != errno.EADDRINUSE:
            raise
    return listen(host, 0)
