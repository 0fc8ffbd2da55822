"""Where the receiver listens, and the URL by which the notifier reaches it."""

import ipaddress
import socket
from typing import NamedTuple

import urllib3.util

from doctor.client import ClientError
from doctor.verification.receiver import Receiver


class Place(NamedTuple):
    host: str = ''  # none: this machine's address towards the monitor
    port: int = 0  # none: any that is free

    @classmethod
    def parse(cls, text: str) -> 'Place':
        """ADDRESS, ADDRESS:PORT or :PORT, with IPv6 in brackets or alone."""
        text = text.strip()
        if text.count(':') > 1 and not text.startswith('['):
            return cls(str(ipaddress.IPv6Address(text)))
        url = urllib3.util.parse_url(f'//{text}')
        if not text or url.path or url.auth or url.query or url.fragment:
            raise ValueError(text)
        return cls((url.host or '').strip('[]'), url.port or 0)


def listen(place: Place, monitor_url: str) -> Receiver:
    host = place.host or _address_towards(monitor_url)
    try:
        return Receiver(host, place.port)
    except (OSError, UnicodeError) as error:
        raise ClientError(
            f'cannot listen on {_netloc(host, place.port)}: {error}; give '
            '--listen an address of this machine, and a free port'
        ) from None


def url_of(receiver: Receiver, monitor_url: str) -> str:
    host, port = receiver.socket.getsockname()[:2]
    if ipaddress.ip_address(host).is_unspecified:
        host = _address_towards(monitor_url)
    return f'http://{_netloc(host, port)}'


def _netloc(host: str, port: int) -> str:
    return (f'[{host}]' if ':' in host else host) + f':{port}' * bool(port)


def _address_towards(url: str) -> str:
    try:
        host = (urllib3.util.parse_url(url).host or '').strip('[]')
        found = socket.getaddrinfo(host, 80, type=socket.SOCK_DGRAM)
        # A name may have an IPv6 address to which there is no route.
        family, kind, _, _, address = min(found, key=lambda each: each[0])
        with socket.socket(family, kind) as probe:
            probe.connect(address)  # finds the route, and sends nothing
            return str(probe.getsockname()[0])
    except (OSError, ValueError) as error:
        raise ClientError(
            f'cannot find the way to doctor-monitor at {url}: {error}'
        ) from None
