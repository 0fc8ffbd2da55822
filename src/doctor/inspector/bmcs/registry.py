"""The BMCs that the configuration names, and whose they are."""

import collections
import hashlib
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

import sqlalchemy as sa
from oslo_config import cfg

from doctor.core.config import ConfigError
from doctor.drivers.bmc import Address, Bmc, SettingError, Settings, identify
from doctor.drivers.bmc.loading import load
from doctor.inspector.bmcs import options
from doctor.inventory import queries as inventory
from doctor.inventory.model import Host
from doctor.inventory.names import HostNames

_USUAL_PORTS = (80, 443, 623)


class Entry(NamedTuple):
    """One `[bmc:HOST]` section."""

    name: str  # HOST, as it is written
    bmc: Bmc
    serial: str | None  # if the section states it

    @property
    def section(self) -> str:
        return f'[{options.PREFIX}{self.name}]'

    @property
    def target(self) -> str:
        """The same for two entries that surely lead to one machine."""
        settings = self.bmc.settings
        host, port, _, path = settings.address
        system = (settings.system or path).rstrip('/').rpartition('/')[2]
        place = host, None if port in _USUAL_PORTS else port, system
        return hashlib.sha256(repr(place).encode()).hexdigest()


class Assignment(NamedTuple):
    entries: Mapping[str, Entry]  # by Nova's service host
    # For hosts that may be meant: one of the entries, and why it is not used.
    unclear: Mapping[str, tuple[Entry, str]]
    strays: list[Entry]  # Nova has no such host


class Bmcs:
    """Checks every section when made, and calls no BMC."""

    def __init__(self, conf: cfg.ConfigOpts) -> None:
        self._entries = [
            _entry(conf, section, name)
            for section, name in options.host_sections(conf).items()
        ]
        self._latest: tuple[object, Assignment] = None, self.assign(())

    def __iter__(self) -> Iterator[Entry]:
        return iter(self._entries)

    def of(self, connection: sa.Connection, host: str) -> Bmc | None:
        """None too if it is not clear which is the host's."""
        entry = self.assignment(connection).entries.get(host)
        return entry.bmc if entry else None

    def assignment(self, connection: sa.Connection) -> Assignment:
        """Among the stored hosts. The same object until they change."""
        if not self._entries:
            return self._latest[1]
        latest, version = self._latest, inventory.hosts_version(connection)
        if version != latest[0]:
            hosts = inventory.hosts(connection)
            self._latest = latest = version, self.assign(hosts)
        return latest[1]

    def assign(self, hosts: Iterable[Host]) -> Assignment:
        names = HostNames(hosts)
        claims = collections.defaultdict(list)
        unclear: dict[str, tuple[Entry, str]] = {}
        strays = []
        for entry in self._entries:
            match names.candidates(entry.name):
                case []:
                    strays.append(entry)
                case [host]:
                    claims[host].append(entry)
                case several:
                    why = (
                        f'{entry.section} could be {" or ".join(several[:5])}'
                        "; give it the host's full name"
                    )
                    unclear |= dict.fromkeys(several, (entry, why))
        entries = {}
        for host, (first, *others) in claims.items():
            if others:
                why = (
                    f'{first.section} and {others[0].section} are both for '
                    f'{host}; remove one'
                )
                unclear[host] = first, why
            else:
                entries[host] = first
                unclear.pop(host, None)
        return Assignment(entries, unclear, strays)


def _entry(conf: cfg.ConfigOpts, section: str, name: str) -> Entry:
    own = conf[section]

    def is_shared(option: str) -> bool:
        return option in conf.bmc and own[option] is None

    def value(option: str) -> Any:
        return (conf.bmc if is_shared(option) else own)[option]

    try:
        if not own.address:
            raise SettingError('address', 'it is required')
        serial = identify(own.serial)
        if own.serial and not serial:
            raise SettingError('serial', 'many machines have this placeholder')
        settings = Settings(
            driver=value('driver').lower(),
            address=Address.parse(own.address),
            username=value('username') or '',
            password=value('password') or '',
            timeout=value('timeout') or conf.bmc.timeout,
            system=own.system or None,
            ca_file=value('ca_file') or None,
            insecure=value('insecure'),
            cipher_suite=value('cipher_suite'),
        )
        return Entry(name, load(settings), serial)
    except SettingError as error:
        inherited = is_shared(error.option) and conf.bmc[error.option]
        where = 'bmc' if inherited else f'{options.PREFIX}{name}'
        raise ConfigError(where, error.option, error) from None
