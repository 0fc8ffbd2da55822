"""The HTTP under sushy.

sushy's own connector repeats commands, times each read and not the call, and
sends the password to whatever URL a reply names.
"""

import contextlib
import functools
import http.client
import json
import socket
import ssl
import urllib.parse
from typing import Any, NamedTuple

from doctor.drivers.addresses import resolve
from doctor.drivers.bmc.base import BmcError, no_answer
from doctor.drivers.bmc.settings import Settings
from doctor.drivers.deadline import Channel, Deadline, connect

_PORTS = {'http': 80, 'https': 443}
_MAX_REPLY_BYTES = 1024 * 1024
_MAX_REDIRECTS = 3
_REDIRECTS = {'GET': (301, 302, 303, 307, 308), 'POST': (307, 308)}
_FIXES = {
    401: 'check username and password',
    403: "check the account's privileges",
    404: 'check address and system',
}


@functools.cache  # reading the authorities is slow, and BMCs are many
def tls_context(ca_file: str | None, insecure: bool) -> ssl.SSLContext:
    context = ssl.create_default_context(cafile=ca_file)
    if insecure:
        context.check_hostname = False
        context.verify_mode = ssl.CERT_NONE
    return context


class Reply(NamedTuple):
    """As much of a response of `requests` as sushy uses."""

    status_code: int
    headers: http.client.HTTPMessage
    content: bytes

    def json(self) -> dict[str, Any]:
        """Never raises: sushy would log the body."""
        with contextlib.suppress(ValueError):
            if isinstance(document := json.loads(self.content), dict):
                return document
        return {}


class Connector:
    """Good for one call of the driver, whose time starts when it is made."""

    def __init__(self, settings: Settings, tls: ssl.SSLContext | None) -> None:
        self._settings = settings
        self._tls = tls
        self._deadline = Deadline(settings.timeout)
        self._scheme = 'https' if tls else 'http'
        self._host = host = settings.address.host
        self._port = settings.address.port or _PORTS[self._scheme]
        self._netloc = f'[{host}]' if ':' in host else host
        if self._port != _PORTS[self._scheme]:
            self._netloc += f':{self._port}'

    def get(self, path: str) -> Reply:
        reply = self._request('GET', path, None)
        if not reply.json():
            raise BmcError('the answer is not Redfish; check address')
        return reply

    def post(self, path: str, data: object) -> Reply:
        return self._request('POST', path, json.dumps(data).encode())

    def _request(self, method: str, link: str, body: bytes | None) -> Reply:
        for _ in range(_MAX_REDIRECTS + 1):
            reply = self._send(method, self._own_path(link), body)
            if reply.status_code not in _REDIRECTS[method]:
                break
            link = reply.headers.get('Location', '')
        if not 200 <= reply.status_code < 300:
            raise BmcError(_refusal(reply))
        return reply

    def _own_path(self, link: str) -> str:
        base = f'{self._scheme}://{self._netloc}/'
        url = urllib.parse.urlsplit(urllib.parse.urljoin(base, link))
        origin = url.scheme, url.hostname, url.port or _PORTS.get(url.scheme)
        if origin != (self._scheme, self._host, self._port):
            raise BmcError(
                f'it refers to {url.scheme}://{url.hostname}:{origin[2]}, '
                'where the password is not sent; if that is the BMC, make it '
                'the address'
            )
        return f'{url.path}?{url.query}' if url.query else url.path

    def _send(self, method: str, path: str, body: bytes | None) -> Reply:
        headers = {
            'Host': self._netloc,
            'Authorization': f'Basic {self._settings.basic_token}',
            'Accept': 'application/json',
            'OData-Version': '4.0',
            'Connection': 'close',
        }
        if body:
            headers['Content-Type'] = 'application/json'
        connection = http.client.HTTPConnection('')
        try:
            with self._connect() as sock:
                connection.sock = Channel(sock, self._deadline)
                connection.request(method, path, body, headers)
                with connection.getresponse() as response:
                    content = response.read(_MAX_REPLY_BYTES)
                    return Reply(response.status, response.headers, content)
        except TimeoutError:
            raise no_answer(self._settings) from None
        except ssl.SSLCertVerificationError as error:
            raise BmcError(
                f'its certificate is not trusted ({error.verify_message}); '
                'set ca_file, and an address that the certificate names'
            ) from None
        except OSError as error:
            raise BmcError(f'{error}; check address and the network') from None
        except http.client.HTTPException:
            raise BmcError('the answer is not HTTP; check address') from None

    def _connect(self) -> socket.socket:
        sock, _ = connect(resolve(self._host), self._port, self._deadline)
        if self._tls is None:
            return sock
        with sock:  # on success the TLS socket has taken it over
            sock.settimeout(self._deadline.left())
            return self._tls.wrap_socket(sock, server_hostname=self._host)


def _refusal(reply: Reply) -> str:
    match reply.json():
        case {'error': {'@Message.ExtendedInfo': [{'Message': words}, *_]}}:
            said = f' ({words})'
        case {'error': {'message': words}}:
            said = f' ({words})'
        case _:
            said = ''
    fix = _FIXES.get(reply.status_code, "see the BMC's own log")
    return f'it answers HTTP {reply.status_code}{said}; {fix}'
