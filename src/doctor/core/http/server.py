"""Serving a door with waitress."""

import ipaddress
import logging
import socket
import threading
import time
from typing import Any

import flask
import waitress.server
import waitress.wasyncore
from oslo_config import cfg

from doctor.core import liveness
from doctor.core.config import ConfigError
from doctor.core.http import inputs

LOG = logging.getLogger(__name__)

_DRAIN_TIMEOUT = 30
_THREADS = 32


def listen_options(port: int) -> list[cfg.Opt]:
    return [
        cfg.HostAddressOpt(
            'bind_host', default='127.0.0.1', help='Address to listen on.'
        ),
        cfg.PortOpt(
            'bind_port', default=port, help='Port to listen on; 0 picks one.'
        ),
        cfg.IPOpt(
            'trusted_proxy',
            help='Address of a TLS proxy, whose X-Forwarded-Proto and '
            'X-Forwarded-For are believed.',
        ),
    ]


class SocketServer:
    def __init__(
        self,
        app: flask.Flask,
        listener: socket.socket,
        threads: int,
        trusted_proxy: str | None = None,
    ) -> None:
        self._name = app.name
        host, port = listener.getsockname()[:2]
        self.url = f'http://{f"[{host}]" if ":" in host else host}:{port}'
        self._channels: dict[int, Any] = {}
        self._waitress: Any = waitress.server.create_server(
            # It has the whole request by then, so no client can hold it up.
            liveness.working('answering a request')(app.wsgi_app),
            self._channels,
            sockets=[listener],
            threads=threads,
            connection_limit=900,
            asyncore_use_poll=True,
            ident='doctor',
            # Smaller excesses reach the application, which explains in JSON.
            max_request_body_size=16 * inputs.MAX_BODY_BYTES,
            **_trust_in(trusted_proxy),
        )
        self._thread = threading.Thread(
            target=self._serve, name=app.name, daemon=True
        )

    def start(self) -> None:
        self._thread.start()
        LOG.info('%s listens on %s', self._name, self.url)

    def stop(self) -> None:
        """Refuse new connections, and answer the requests that have begun."""
        if self._thread.is_alive():
            # Sockets may be closed only by the thread that polls them.
            self._waitress.trigger.pull_trigger(self._close_listener)
            deadline = time.monotonic() + _DRAIN_TIMEOUT
            while time.monotonic() < deadline:
                self._waitress.trigger.pull_trigger(self._close_idle)
                self._thread.join(0.02)
                if not self._waitress.active_channels:
                    break
        self._waitress.task_dispatcher.shutdown()
        if self._thread.is_alive():
            self._waitress.trigger.pull_trigger(self._close)
            self._thread.join(5)

    def _serve(self) -> None:
        with liveness.vital(self._name):
            self._waitress.run()

    def _close_listener(self) -> None:
        # Its own `close` would take the trigger along.
        waitress.wasyncore.dispatcher.close(self._waitress)

    def _close_idle(self) -> None:
        for channel in self._waitress.active_channels.values():
            with channel.requests_lock:
                if channel.request is None and not channel.requests:
                    channel.close_when_flushed = True

    def _close(self) -> None:
        waitress.wasyncore.close_all(self._channels)


class Server(SocketServer):
    """Of a door, where its section's `listen_options` say."""

    def __init__(
        self, app: flask.Flask, conf: cfg.ConfigOpts, section: str
    ) -> None:
        options = conf[section]
        host, port = options.bind_host, options.bind_port
        try:
            listener = listen(host, port)
        except OSError as error:
            problem = f'cannot listen on {host}:{port}: {error.strerror}'
            names = 'bind_host, bind_port'
            raise ConfigError(section, names, problem) from None
        super().__init__(app, listener, _THREADS, options.trusted_proxy)


def listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ':' in host else socket.AF_INET
    return socket.create_server((host, port), family=family)


def _trust_in(proxy: str | None) -> dict[str, Any]:
    if proxy is None:
        return {}
    return {
        # Waitress compares it with the peer's address as text.
        'trusted_proxy': str(ipaddress.ip_address(proxy)),
        'trusted_proxy_headers': {'x-forwarded-proto', 'x-forwarded-for'},
    }
