"""From names and URLs to network addresses."""

import contextlib
import ipaddress
import socket
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor

import psutil

from doctor.core import liveness
from doctor.core.database import in_chunks

Address = ipaddress.IPv4Address | ipaddress.IPv6Address

_FAMILIES = (socket.AF_INET, socket.AF_INET6)


def literal(host: str) -> Address | None:
    """None for a name."""
    with contextlib.suppress(ValueError):
        return ipaddress.ip_address(host.strip('[]'))
    return None


@liveness.waiting()
def resolve(host: str) -> list[Address]:
    """It has no timeout but that of the system's resolver."""
    found = socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)
    return [ipaddress.ip_address(entry[4][0]) for entry in found]


@liveness.waiting()
def resolve_all(hosts: Iterable[str]) -> dict[str, list[str]]:
    """A name that does not resolve has no addresses."""

    def entry(host: str) -> tuple[str, list[str]]:
        try:
            return host, sorted(set(map(str, resolve(host))))
        except (OSError, UnicodeError):
            return host, []

    found = {
        host: [str(given)] if (given := literal(host)) else []
        for host in hosts
    }
    names = [host for host, addresses in found.items() if not addresses]
    with ThreadPoolExecutor(16, 'resolver') as pool:
        for some in in_chunks(names):  # each that waits takes 2 KB
            found.update(pool.map(entry, some))
    return found


def of_this_machine() -> list[str]:
    return [
        entry.address
        for interface in psutil.net_if_addrs().values()
        for entry in interface
        if entry.family in _FAMILIES
    ]
