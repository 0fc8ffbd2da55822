"""Answering and making oslo.messaging calls."""

import functools
import inspect
import logging
import threading
import types
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import Future
from typing import Any, ParamSpec, TypeVar

import oslo_messaging
import sqlalchemy as sa
from oslo_config import cfg

from doctor.core import bus, liveness, local_transport
from doctor.core.http.errors import BadRequestError
from doctor.core.loop import Connector, OutageError, log_failure
from doctor.core.transport import open_transport

LOG = logging.getLogger(__name__)

P = ParamSpec('P')
T = TypeVar('T')
Context = Mapping[str, Any]

_SERVER_THREADS = 8
# Fewer than a door has threads: a hung broker must not take them all.
_CONCURRENT_CALLS = 16


class NoAnswerError(OutageError):
    """The call may or may not have been carried out."""


def transport(conf: cfg.ConfigOpts, section: str) -> Any:
    """None for the in-process bus, which nobody else could reach."""
    if conf[section].rpc_transport_url.startswith(local_transport.SCHEME):
        return None
    return open_transport(
        oslo_messaging.get_rpc_transport, conf, section, 'rpc_transport_url'
    )


def exposed(method: Callable[P, T]) -> Callable[P, T]:
    """Let it be called. Only built-in errors cross the bus as themselves.

    A ValueError says that the call is wrong, and a ConnectionError that it is
    to be repeated.
    """
    signature = inspect.signature(method)

    @functools.wraps(method)
    @liveness.working('answering a call')
    def answer(*args: P.args, **kwargs: P.kwargs) -> T:
        try:
            signature.bind(*args, **kwargs)
        except TypeError as error:
            raise ValueError(f'{method.__name__}: {error}') from None
        try:
            return method(*args, **kwargs)
        except BadRequestError as error:
            raise ValueError(str(error)) from None
        except NoAnswerError as error:
            raise ConnectionError(str(error)) from None
        except (sa.exc.OperationalError, sa.exc.TimeoutError) as error:
            log_failure(method.__name__, error)
            raise ConnectionError('the database is unavailable') from None

    expecting = oslo_messaging.expected_exceptions(ValueError, ConnectionError)
    wrapped: Callable[P, T] = oslo_messaging.expose(expecting(answer))
    return wrapped


class Server:
    """It connects in the background, as a service must start regardless."""

    def __init__(
        self,
        transport: Any,
        topic: str,
        host: str,
        version: str,
        endpoints: Iterable[object],
    ) -> None:
        methods = {
            name: getattr(endpoint, name)
            for endpoint in endpoints
            for name, member in vars(type(endpoint)).items()
            if getattr(member, 'exposed', False)
        }
        self._endpoint = types.SimpleNamespace(
            target=oslo_messaging.Target(version=version), **methods
        )
        self._transport = transport
        self._target = oslo_messaging.Target(bus.EXCHANGE, topic, server=host)
        self._server: Any = None
        self._connected = threading.Event()
        self._connector = Connector(
            f'serving {topic}', self._connect, interval=2
        )

    def start(self) -> None:
        self._connector.start()
        with liveness.waiting():
            connected = self._connected.wait(2)
        if not connected:
            LOG.warning('Not yet serving %s; still trying', self._target.topic)

    def stop(self) -> None:
        # An idle server takes five seconds to notice; nobody waits for it.
        threading.Thread(target=self._disconnect, daemon=True).start()

    def _connect(self) -> None:
        if self._server:
            return  # from here on oslo.messaging reconnects by itself
        server = oslo_messaging.get_rpc_server(
            self._transport, self._target, [self._endpoint]
        )
        server.start(override_pool_size=_SERVER_THREADS)
        self._server = server
        self._connected.set()

    def _disconnect(self) -> None:
        self._connector.stop()
        if self._server:
            self._server.stop()
            self._server.wait()


class Client:
    def __init__(
        self, transport: Any, topic: str, timeout: float, callee: str
    ) -> None:
        target = oslo_messaging.Target(bus.EXCHANGE, topic)
        self._client = oslo_messaging.get_rpc_client(
            transport, target, timeout=timeout, retry=0
        )
        self._timeout = timeout
        self._callee = callee
        self._slots = threading.Semaphore(_CONCURRENT_CALLS)

    def call(self, method: str, **arguments: object) -> Any:
        """oslo's timeout covers only the wait for the answer; this, all."""
        answer: Future[Any] = Future()

        def ask() -> None:
            try:
                answer.set_result(self._client.call({}, method, **arguments))
            except Exception as error:
                answer.set_exception(error)
            finally:
                self._slots.release()

        if not self._slots.acquire(blocking=False):
            raise NoAnswerError(f'too many calls wait for {self._callee}')
        threading.Thread(target=ask, daemon=True).start()
        try:
            with liveness.waiting():
                return answer.result(self._timeout)
        except (TimeoutError, oslo_messaging.MessagingTimeout):
            problem = f'gave no answer in {self._timeout:g} s'
        except Exception as error:  # the broker's, or any from the far side
            first_line = str(error).partition('\n')[0]
            problem = f'cannot be asked: {first_line:.200}'
        raise NoAnswerError(f'{self._callee} {problem}')
