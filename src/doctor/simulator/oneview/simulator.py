"""The appliance as its users see it: start it, take servers, make trouble."""

import io
import ssl
import threading
from collections.abc import Iterable
from typing import Any, Self
from wsgiref.types import StartResponse, WSGIEnvironment

from werkzeug import Request, Response, serving

from doctor.simulator.gate import MAX_RECORDED_CALLS, Call, Hook
from doctor.simulator.oneview import api, ilo
from doctor.simulator.oneview.appliance import TEMPLATE, Appliance, Habits


class OneViewSimulator:
    """OneView under /rest and the iLOs under /redfish, on one loopback port.

    `hook` works as that of `Simulator.intercept_nova`. If it raises
    ConnectionError, the connection is dropped. A stopped simulator can be
    started again, on the same port.
    """

    username = api.USERNAME
    password = api.PASSWORD
    template = TEMPLATE

    def __init__(
        self,
        tls: ssl.SSLContext,
        servers: int = 4,
        page_size: int = 32,
        habits: Habits | None = None,
    ) -> None:
        self.appliance = Appliance(servers, habits or Habits())
        self.servers = list(self.appliance.servers)  # their URIs
        self.sessions: set[str] = set()
        self.calls: list[Call] = []
        self.hook: Hook | None = None
        self._tls = tls
        self._port = 0
        self._rest = api.create_app(self.appliance, self.sessions, page_size)
        self._redfish = ilo.create_app(self.appliance)
        self._server: serving.BaseWSGIServer | None = None

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *exc_info: object) -> None:
        self.stop()

    def start(self) -> None:
        # Not waitress, which has no TLS.
        self._server = server = serving.make_server(
            '127.0.0.1',
            self._port,
            self._serve,
            threaded=True,
            request_handler=_Quiet,
            ssl_context=self._tls,
        )
        self._port = server.port
        threading.Thread(
            target=server.serve_forever,
            args=[0.02],
            name='simulator-oneview',
            daemon=True,
        ).start()

    def stop(self) -> None:
        if self._server:
            self._server.shutdown()
            self._server.server_close()
            self._server = None

    @property
    def url(self) -> str:
        return f'https://127.0.0.1:{self._port}'

    def take(
        self, server_uri: str, name: str | None = None, on: bool = True
    ) -> str:
        """Apply a profile as another user would, and return its URI."""
        with self.appliance.lock:
            server = self.appliance.servers[server_uri]
            if server['state'] != 'NoProfileApplied':
                raise ValueError(f'{server["name"]} is not free')
            server['powerState'] = 'Off'
            draft = {
                'name': name or f'payroll on {server["name"]}',
                'serverHardwareUri': server_uri,
            }
            task = self.appliance.apply(draft)
            self.appliance.run_tasks()
            server['powerState'] = 'On' if on else 'Off'
            return str(task['associatedResource']['resourceUri'])

    def free(self, server_uri: str) -> None:
        with self.appliance.lock:
            server = self.appliance.servers[server_uri]
            server['powerState'] = 'Off'
            self.appliance.remove(server['serverProfileUri'])
            self.appliance.run_tasks()

    def _serve(
        self, environ: WSGIEnvironment, start_response: StartResponse
    ) -> Iterable[bytes]:
        request = Request(environ)
        data = request.get_data()
        call = Call(
            request.method, request.path, request.get_json(True, silent=True)
        )
        self.calls.append(call)
        del self.calls[:-MAX_RECORDED_CALLS]
        app = self._redfish if call.path.startswith('/redfish') else self._rest

        def proceed() -> Response:
            fresh = environ | {'wsgi.input': io.BytesIO(data)}
            with self.appliance.lock:
                self.appliance.run_tasks()
                return Response.from_app(app, fresh, buffered=True)

        hook = self.hook
        answer = hook(*call, proceed) if hook else proceed()
        if isinstance(answer, int):
            answer = Response('<h1>A proxy has failed</h1>', answer)
        return answer(environ, start_response)


class _Quiet(serving.WSGIRequestHandler):
    def log(self, type: str, message: str, *args: Any) -> None:
        """The calls are recorded instead."""

    def connection_dropped(self, error: Any, environ: Any = None) -> None:
        self.close_connection = True
