"""One POST to a receiver that a tenant chose, and so cannot be trusted.

requests and urllib3 time each read, not the request, so a receiver that drips
its answer could hold them for ever. Here every step shares one deadline.
"""

import contextlib
import functools
import ssl
import urllib.parse
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import urllib3.util

from doctor.drivers.addresses import Address, literal, resolve
from doctor.drivers.deadline import Deadline, connect
from doctor.drivers.webhook import http_exchange
from doctor.drivers.webhook.connections import Connection, Connections, Origin

_PORTS = {'http': 80, 'https': 443}
# A lookup outlives its request, so a hung name server holds several threads
# for each connection that its project may have.
_MAX_LOOKUPS = 2048
# A server's answers when it takes a body, left unread, for the next request.
_GARBLED = {400, 414, 501, 505}


class WebhookError(Exception):
    """Its text never quotes the URL, which may hold a secret."""


class ForbiddenAddressError(WebhookError):
    """The URL leads only to addresses that webhooks may not reach."""


@functools.lru_cache(maxsize=1024)
def parse_url(text: str) -> urllib3.util.Url:
    try:
        url = urllib3.util.parse_url(text)
    except ValueError:
        raise ValueError('not a valid URL') from None
    if url.scheme not in _PORTS or not url.host:
        raise ValueError('must be an http:// or https:// URL')
    if not url.host.isprintable():  # the rest has been escaped
        raise ValueError('not a valid URL')
    return url


def literal_address(url: urllib3.util.Url) -> Address | None:
    return literal(url.host or '')


@functools.lru_cache(maxsize=1024)
def origin(target: str) -> str:
    """The receiver that a URL leads to, whatever its path."""
    url = parse_url(target)
    return f'{url.host}:{_port(url)}'


def _port(url: urllib3.util.Url) -> int:
    return url.port or _PORTS[url.scheme or '']


class _Target(NamedTuple):
    origin: Origin
    path: str
    headers: Mapping[str, str]


@functools.lru_cache(maxsize=1024)
def _target(text: str) -> _Target:
    url = parse_url(text)
    headers = {'Host': url.netloc or ''}
    if url.auth:
        login = urllib.parse.unquote(url.auth)
        headers |= urllib3.util.make_headers(
            basic_auth=login, basic_auth_encoding='utf-8'
        )
    host = (url.host or '').strip('[]')
    where = Origin(url.scheme or '', host, _port(url))
    return _Target(where, url.request_uri, headers)


class Webhooks:
    def __init__(
        self,
        timeout: float,
        may_reach: Callable[[Address], bool],
        ca_file: str | None = None,
    ) -> None:
        self._timeout = timeout
        self._may_reach = may_reach
        self._tls = ssl.create_default_context(cafile=ca_file)
        self._resolver = ThreadPoolExecutor(_MAX_LOOKUPS, 'resolver')
        self._connections = Connections()

    def start(self) -> None:
        self._connections.start()

    def stop(self) -> None:
        self._connections.stop()

    def post(self, url: str, body: bytes, headers: Mapping[str, str]) -> int:
        """Return the status of the answer. Redirects are not followed."""
        target = _target(url)
        headers = {**target.headers, **headers}
        request = http_exchange.post(target.path, headers, body)
        try:
            return self._send(target.origin, request, Deadline(self._timeout))
        except TimeoutError:
            raise WebhookError(f'no answer in {self._timeout:g} s') from None
        except (OSError, UnicodeError) as error:
            raise WebhookError(str(error)) from None
        except http_exchange.NotHttpError:
            raise WebhookError('the answer is not HTTP') from None

    def _send(self, to: Origin, request: bytes, deadline: Deadline) -> int:
        connection, answer = self._connections.begin(to), None
        try:
            if connection:
                if answer := self._reuse(to, connection, request, deadline):
                    return answer.status
                connection.sock.close()
            connection = self._connect(to, deadline)
            answer = http_exchange.exchange(connection.sock, request, deadline)
            self._connections.keep_session(to, connection)
            return answer.status
        finally:
            # Who refuses a request may not have read all of it.
            is_clean = answer and answer.leaves_open and answer.status < 300
            if connection and not is_clean:
                connection.sock.close()
                connection = None
            self._connections.end(to, connection)

    def _reuse(
        self,
        to: Origin,
        connection: Connection,
        request: bytes,
        deadline: Deadline,
    ) -> http_exchange.Answer | None:
        """None if the request must go on a new connection."""
        if not self._may_reach(connection.address):
            return None
        try:
            with contextlib.suppress(http_exchange.NotHttpError):
                answer = http_exchange.exchange(
                    connection.sock, request, deadline
                )
                if answer.status not in _GARBLED:
                    return answer
            self._connections.grow_wary(to)
        except http_exchange.HungUpError:
            pass  # the receiver has closed it just now
        return None

    def _connect(self, to: Origin, deadline: Deadline) -> Connection:
        given = literal(to.host)
        found = [given] if given else self._resolve(to.host, deadline)
        # What was checked is what is connected to: DNS gets no second say.
        addresses = list(filter(self._may_reach, found))
        if not addresses:
            raise ForbiddenAddressError('webhooks may not reach this address')
        sock, address = connect(addresses, to.port, deadline)
        if to.scheme == 'http':
            return Connection(sock, address)
        with sock:  # on success the TLS socket has taken it over
            sock.settimeout(deadline.left())
            secured = self._tls.wrap_socket(
                sock,
                server_hostname=to.host,
                session=self._connections.session(to),
            )
        # Now, since OpenSSL will not say once the receiver has hung up.
        ends = str((secured.getpeercert() or {})['notAfter'])
        return Connection(secured, address, ssl.cert_time_to_seconds(ends))

    def _resolve(self, host: str, deadline: Deadline) -> list[Address]:
        lookup = self._resolver.submit(resolve, host)
        try:
            return lookup.result(deadline.left())
        finally:
            lookup.cancel()
