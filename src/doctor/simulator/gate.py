"""The way in to Nova, where calls are recorded, delayed and intercepted."""

import io
import threading
from collections.abc import Callable, Iterable
from http import HTTPStatus
from typing import Any, NamedTuple
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from werkzeug import Request, Response

from doctor.simulator.api import nova

MAX_RECORDED_CALLS = 10_000

Hook = Callable[[str, str, Any, Callable[[], Response]], Response | int]


class Call(NamedTuple):
    method: str
    path: str  # such as '/servers/detail': no version and no query
    body: Any  # the decoded JSON, or None


class Gate:
    """WSGI middleware."""

    def __init__(self, app: WSGIApplication) -> None:
        self.delay = 0.0
        self.hook: Hook | None = None
        # A list, because a deque cannot be read while it grows.
        self.calls: list[Call] = []
        self.closed = threading.Event()
        self._app = app

    def __call__(
        self, environ: WSGIEnvironment, start_response: StartResponse
    ) -> Iterable[bytes]:
        answer = self._answer(Request(environ))
        if isinstance(answer, int):
            answer = nova.error_response(answer, HTTPStatus(answer).phrase)
        return answer(environ, start_response)

    def _answer(self, request: Request) -> Response | int:
        data = request.get_data()
        call = Call(
            request.method,
            request.path.removeprefix(nova.PREFIX) or '/',
            request.get_json(force=True, silent=True),
        )
        self.calls.append(call)
        del self.calls[:-MAX_RECORDED_CALLS]

        def proceed() -> Response:
            environ = request.environ | {'wsgi.input': io.BytesIO(data)}
            return Response.from_app(self._app, environ, buffered=True)

        if self.closed.wait(self.delay):
            return HTTPStatus.SERVICE_UNAVAILABLE
        hook = self.hook
        return hook(*call, proceed) if hook else proceed()
