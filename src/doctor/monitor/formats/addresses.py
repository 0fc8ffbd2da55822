"""Hosts that monitors name by an address which Nova does not know."""

import ipaddress
import re
from collections.abc import Iterable
from dataclasses import replace

from doctor.core.config import ConfigError
from doctor.inventory.model import Host
from doctor.inventory.names import HostNames
from doctor.monitor.reports import Report


class AddressBook:
    def __init__(self, rows: Iterable[str]) -> None:
        self._hosts: dict[str, str] = {}
        for line in filter(None, '\n'.join(rows).splitlines()):
            try:
                self._add(*re.findall(r'[^\s,;]+', line.partition('#')[0]))
            except ValueError as error:
                problem = f'{line!r}: {error}'
                raise ConfigError('monitor', 'host_address', problem) from None
        self._spellings = HostNames(map(Host, self._hosts))

    def named(self, report: Report) -> Report:
        match self._spellings.candidates(report.hostname or ''):
            case [address]:
                return replace(report, hostname=self._hosts[address])
        return report

    def _add(self, host: str = '', *addresses: str) -> None:
        if host and not addresses:
            raise ValueError('expected HOST ADDRESS...')
        for address in map(str, map(ipaddress.ip_address, addresses)):
            if self._hosts.setdefault(address, host) != host:
                raise ValueError(f"{address} is {self._hosts[address]}'s")
