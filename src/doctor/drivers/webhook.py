"""One POST to a receiver that a tenant chose, and so cannot be trusted.

requests and urllib3 time each read, not the request, so a receiver that drips
its answer could hold them for ever. Here every step shares one deadline.
"""

import contextlib
import functools
import http.client
import socket
import ssl
import urllib.parse
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import urllib3.util

from doctor.drivers.addresses import Address, literal, resolve
from doctor.drivers.deadline import Channel, Deadline, connect

_PORTS = {'http': 80, 'https': 443}
_MAX_REPLY_BYTES = 64 * 1024
# A lookup outlives its request, so a hung name server holds several threads
# for each connection that its project may have.
_MAX_LOOKUPS = 2048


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
    return url


def literal_address(url: urllib3.util.Url) -> Address | None:
    return literal(url.host or '')


def origin(target: str) -> str:
    """The receiver that a URL leads to, whatever its path."""
    url = parse_url(target)
    return f'{url.host}:{_port(url)}'


def _port(url: urllib3.util.Url) -> int:
    return url.port or _PORTS[url.scheme or '']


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

    def post(
        self, target: str, body: bytes, headers: Mapping[str, str]
    ) -> int:
        """Return the status of the answer. Redirects are not followed."""
        url = parse_url(target)
        deadline = Deadline(self._timeout)
        headers = {'Host': url.netloc or '', 'Connection': 'close', **headers}
        if url.auth:
            login = urllib.parse.unquote(url.auth)
            headers |= urllib3.util.make_headers(
                basic_auth=login, basic_auth_encoding='utf-8'
            )
        try:
            with self._connect(url, deadline) as sock:
                return _exchange(
                    Channel(sock, deadline), url.request_uri, body, headers
                )
        except TimeoutError:
            raise WebhookError(f'no answer in {self._timeout:g} s') from None
        except (OSError, UnicodeError) as error:
            raise WebhookError(str(error)) from None
        except http.client.HTTPException:
            raise WebhookError('the answer is not HTTP') from None

    def _connect(
        self, url: urllib3.util.Url, deadline: Deadline
    ) -> socket.socket:
        host = (url.host or '').strip('[]')
        given = literal(host)
        found = [given] if given else self._resolve(host, deadline)
        # What was checked is what is connected to: DNS gets no second say.
        addresses = list(filter(self._may_reach, found))
        if not addresses:
            raise ForbiddenAddressError('webhooks may not reach this address')
        sock = connect(addresses, _port(url), deadline)
        if url.scheme == 'https':
            with sock:  # on success the TLS socket has taken it over
                sock.settimeout(deadline.left())
                return self._tls.wrap_socket(sock, server_hostname=host)
        return sock

    def _resolve(self, host: str, deadline: Deadline) -> list[Address]:
        lookup = self._resolver.submit(resolve, host)
        try:
            return lookup.result(deadline.left())
        finally:
            lookup.cancel()


def _exchange(
    channel: Any, path: str, body: bytes, headers: Mapping[str, str]
) -> int:
    connection = http.client.HTTPConnection('')
    connection.sock = channel
    connection.request('POST', path, body, headers)
    with connection.getresponse() as response:
        while response.status < 200:  # http.client skips only 100 by itself
            response.headers = None  # type: ignore[assignment]
            response.begin()
        # Read and dropped, so that the receiver sees no broken connection.
        with contextlib.suppress(OSError, http.client.HTTPException):
            response.read(_MAX_REPLY_BYTES)
        return response.status
