"""The names by which an L2 agent knows a port. No I/O."""

import re
from collections.abc import Iterable
from typing import Literal, NamedTuple

from doctor.drivers.ml2 import Port

_MAC = re.compile(r'[0-9a-f]{2}([:-][0-9a-f]{2}){5}')
# An interface's name has room for the first 11 characters of an id.
_ID = re.compile(r'(?:tap|qvo|qvb|qr-|qg-|sg-)?([0-9a-f]{8}-[0-9a-f-]{2,27})')


class Device(NamedTuple):
    kind: Literal['id', 'mac']
    text: str  # an id may be cut short


def parse(name: object) -> Device | None:
    if isinstance(name, list) and len(name) == 2:  # a MAC and a PCI slot
        name = name[0]
    text = name.strip().lower() if isinstance(name, str) else ''
    if _MAC.fullmatch(text):
        return Device('mac', text.replace('-', ':'))
    match = _ID.fullmatch(text)
    return Device('id', match[1]) if match else None


def find(device: Device, host: str, ports: Iterable[Port]) -> str | None:
    """The port's id, unless none on that host fits, or several do."""
    ids = {
        port.id
        for port in ports
        if port.host == host
        and (
            port.mac_address == device.text
            if device.kind == 'mac'
            else port.id.startswith(device.text)
        )
    }
    return ids.pop() if len(ids) == 1 else None
