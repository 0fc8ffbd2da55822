"""The appliance as its users see it: start it, take servers, make trouble."""

import io
import ssl
from typing import Self

from werkzeug import Request, Response

from doctor.simulator.gate import MAX_RECORDED_CALLS, Call, Hook
from doctor.simulator.oneview import api, https, ilo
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
        self._server: https.Server | None = None

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *exc_info: object) -> None:
        self.stop()

    def start(self) -> None:
        self._server = https.Server(self._answer, self._tls, self._port)
        self._port = self._server.server_port

    def stop(self) -> None:
        if self._server:
            self._server.close()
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

    def _answer(self, request: Request) -> Response:
        data = request.get_data()
        call = Call(
            request.method, request.path, request.get_json(True, silent=True)
        )
        self.calls.append(call)
        del self.calls[:-MAX_RECORDED_CALLS]
        app = self._redfish if call.path.startswith('/redfish') else self._rest

        def proceed() -> Response:
            fresh = request.environ | {'wsgi.input': io.BytesIO(data)}
            with self.appliance.lock:
                self.appliance.run_tasks()
                return Response.from_app(app, fresh, buffered=True)

        hook = self.hook
        answer = hook(*call, proceed) if hook else proceed()
        if isinstance(answer, int):
            answer = Response('<h1>A proxy has failed</h1>', answer)
        return answer
