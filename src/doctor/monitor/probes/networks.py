"""The networks that the configuration describes. No I/O."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from doctor.core.config import ConfigError
from doctor.drivers.addresses import literal
from doctor.inventory.model import Host
from doctor.monitor.probes import listing

ICMP = 0  # in place of a TCP port

_NAME = re.compile(r'[\w.-]{1,64}')
_EXAMPLE = Host('compute1.example.org', ('192.0.2.1',))


@dataclass(eq=False)
class Network:
    name: str
    ports: set[int] = field(default_factory=set)
    # Where a host's addresses come from; the first that has any decides.
    pairs: listing.Listing = field(default_factory=dict)
    files: list[Path] = field(default_factory=list)
    template: str = ''
    from_nova: bool = False
    references: list[str] = field(default_factory=list)
    decisive: bool = False

    def derive(self, host: Host) -> list[str]:
        """The addresses of a host that no list mentions."""
        if self.template and (filled := _fill(self.template, host)):
            return [filled]
        return _known_to_nova(host) if self.from_nova else []


def parse(
    rows: Iterable[str], references: Iterable[str] = (), decisive: str = ''
) -> list[Network]:
    networks: dict[str, Network] = {}
    option = 'network'
    try:
        for name, *cells in _rows(rows):
            if not _NAME.fullmatch(name) or name in ('icmp', 'tcp'):
                raise ValueError(f"expected a network's name, not {name!r}")
            for cell in cells or ['']:
                _take(networks.setdefault(name, Network(name)), cell)
        for network in networks.values():
            _require_complete(network)
        option = 'reference'
        for name, *cells in _rows(references):
            network = _find(networks, name)
            if not cells:
                raise ValueError(f'expected addresses after {name}')
            network.references += map(listing.address, cells)
        option = 'decisive_networks'
        for name in listing.words(decisive.lower()):
            _find(networks, name).decisive = True
    except ValueError as error:
        raise ConfigError('probes', option, error) from None
    return list(networks.values())


def _rows(values: Iterable[str]) -> Iterator[list[str]]:
    """Each line is a row, unless it plainly goes on with the one before."""
    for value in values:
        rows: list[list[str]] = []
        for _, line in listing.lines(value):
            first, *rest = listing.words(re.sub(r'\s*=\s*', '=', line))
            name = first.lower().removesuffix(':')
            if rows and (literal(first) or not _NAME.fullmatch(name)):
                rows[-1] += first, *rest
            else:
                rows.append([name, *rest])
        yield from rows


def _take(network: Network, cell: str) -> None:
    word = cell.lower()
    if word == 'icmp':
        network.ports.add(ICMP)
    elif word == 'nova':
        network.from_nova = True
    elif match := re.fullmatch(r'tcp(?:[:/](.*))?', word):
        network.ports.add(_port(match[1] or ''))
    elif cell.startswith('/'):
        network.files.append(Path(cell))
    elif '=' in cell:
        listing.add(network.pairs, cell)
    elif '{' in cell:
        if network.template:
            raise ValueError(f'{network.name} has two templates')
        network.template = _template(word)
    elif cell:
        raise ValueError(
            f'{cell!r} is none of icmp, tcp:PORT, nova, HOST=ADDRESS, a '
            'template with {host}, or the absolute path of a file'
        )


def _port(text: str) -> int:
    if not (text.isdecimal() and 0 < int(text) < 65536):
        raise ValueError('tcp needs a port from 1 to 65535, as in tcp:22')
    return int(text)


def _template(text: str) -> str:
    example = _fill(text, _EXAMPLE)
    if not example:
        raise ValueError(
            f'{text}: a template may hold {{host}}, {{short}} and {{octet1}} '
            'to {octet4}'
        )
    listing.address(example)
    return text


def _fill(template: str, host: Host) -> str:
    """Empty if the host lacks something that the template asks for."""
    fields = {'host': host.name, 'short': host.name.partition('.')[0]}
    ipv4 = next((a for a in _known_to_nova(host) if ':' not in a), None)
    for number, octet in enumerate(ipv4.split('.') if ipv4 else (), 1):
        fields[f'octet{number}'] = octet
    filled = re.sub(r'\{(\w+)\}', lambda m: fields.get(m[1], '{'), template)
    return '' if '{' in filled else filled


def _known_to_nova(host: Host) -> list[str]:
    return [name for name in (*host.aliases, host.name) if literal(name)]


def _require_complete(network: Network) -> None:
    if not network.ports:
        raise ValueError(f'{network.name} needs a method: icmp or tcp:PORT')
    listed = network.pairs or network.files
    if not (listed or network.template or network.from_nova):
        raise ValueError(
            f'{network.name} needs addresses: nova, a template, '
            'HOST=ADDRESS or a file'
        )


def _find(networks: dict[str, Network], name: str) -> Network:
    if name not in networks:
        known = ', '.join(networks) or 'none'
        raise ValueError(f'no network is called {name!r}; there are: {known}')
    return networks[name]
