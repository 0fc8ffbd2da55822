"""Serving a door with waitress."""

import logging
import socket
import threading
from typing import Any

import flask
import waitress.server
import waitress.wasyncore
from oslo_config import cfg

from doctor.core.config import ConfigError
from doctor.core.http import inputs

LOG = logging.getLogger(__name__)


def listen_options(port: int) -> list[cfg.Opt]:
    return [
        cfg.HostAddressOpt(
            'bind_host', default='127.0.0.1', help='Address to listen on.'
        ),
        cfg.PortOpt(
            'bind_port', default=port, help='Port to listen on; 0 picks one.'
        ),
    ]


class Server:
    def __init__(
        self, app: flask.Flask, conf: cfg.ConfigOpts, section: str
    ) -> None:
        self._name = app.name
        listener = _bind(conf[section], section)
        host, port = listener.getsockname()[:2]
        self.url = f'http://{f"[{host}]" if ":" in host else host}:{port}'
        self._channels: dict[int, Any] = {}
        self._waitress: Any = waitress.server.create_server(
            app,
            self._channels,
            sockets=[listener],
            threads=32,
            connection_limit=900,
            asyncore_use_poll=True,
            ident='doctor',
            # Smaller excesses reach the application, which explains in JSON.
            max_request_body_size=16 * inputs.MAX_BODY_BYTES,
        )
        self._thread = threading.Thread(
            target=self._waitress.run, name=app.name, daemon=True
        )

    def start(self) -> None:
        self._thread.start()
        LOG.info('%s listens on %s', self._name, self.url)

    def stop(self) -> None:
        self._waitress.task_dispatcher.shutdown()
        if self._thread.is_alive():
            # Sockets may be closed only by the thread that polls them.
            self._waitress.trigger.pull_trigger(self._close)
            self._thread.join(5)

    def _close(self) -> None:
        waitress.wasyncore.close_all(self._channels)


def _bind(options: Any, section: str) -> socket.socket:
    host, port = options.bind_host, options.bind_port
    family = socket.AF_INET6 if ':' in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family)
    except OSError as error:
        problem = f'cannot listen on {host}:{port}: {error.strerror}'
        raise ConfigError(section, 'bind_host, bind_port', problem) from None
