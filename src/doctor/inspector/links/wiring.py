"""The tables that say what each NIC carries, and which are bonded. No I/O."""

import fnmatch
import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from doctor.core.config import ConfigError


class _Row(NamedTuple):
    hosts: str
    name: str
    items: frozenset[str]


class HostWiring(NamedTuple):
    """All names are in lower case."""

    paths: Mapping[str, frozenset[str]]  # by NIC or bond
    members: Mapping[str, frozenset[str]]  # by bond

    def bond_of(self, nic: str) -> str | None:
        bonds = (bond for bond in self.members if nic in self.members[bond])
        return next(bonds, None)

    def carried_by(self, nic: str) -> frozenset[str]:
        """With what its VLAN interfaces carry, such as `bond0.100`."""
        return frozenset(
            path
            for name, paths in self.paths.items()
            if name == nic or name.startswith(f'{nic}.')
            for path in paths
        )


class Wiring:
    def __init__(
        self, nics: Iterable[str] = (), bonds: Iterable[str] = ()
    ) -> None:
        self._nics = _parse('nic', nics, 'HOSTS NIC NETWORK...')
        self._bonds = _parse('bond', bonds, 'HOSTS BOND MEMBER...')
        for bond in self._bonds:
            if bond.name in bond.items:
                problem = f'{bond.name} cannot be its own member'
                raise ConfigError('links', 'bond', problem)

    def of(self, host: str) -> HostWiring:
        return HostWiring(_for(host, self._nics), _for(host, self._bonds))


def _for(host: str, rows: list[_Row]) -> dict[str, frozenset[str]]:
    names = host.casefold(), host.casefold().partition('.')[0]
    found: dict[str, frozenset[str]] = {}
    for row in rows:
        if any(fnmatch.fnmatchcase(name, row.hosts) for name in names):
            found.setdefault(row.name, row.items)
    return found


def _parse(option: str, values: Iterable[str], form: str) -> list[_Row]:
    rows = []
    for line in (line for value in values for line in value.splitlines()):
        text = line.partition('#')[0].casefold()
        if not (cells := re.findall(r'[^\s,;|:=\'"]+', text)):
            continue
        # A second pattern would be taken for the NIC, and silently fit none.
        if len(cells) < 3 or re.search(r'[*?\[]', ' '.join(cells[1:])):
            problem = f'{line.strip()!r}: expected {form}, with one pattern'
            raise ConfigError('links', option, problem)
        rows.append(_Row(cells[0], cells[1], frozenset(cells[2:])))
    return rows
