"""Finding the hosts' addresses in Nova, in files and in the DNS."""

import collections
import contextlib
import fnmatch
import logging
import time
from collections.abc import Iterable, Sequence
from pathlib import Path

from doctor.core.config import ConfigError
from doctor.drivers import addresses
from doctor.inventory.model import Host
from doctor.inventory.names import HostNames, in_brief
from doctor.monitor.probes import listing
from doctor.monitor.probes.networks import Network
from doctor.monitor.probes.plan import Plan, Target, Targets

LOG = logging.getLogger(__name__)

_RESOLVE_EVERY = 60


class Planner:
    def __init__(
        self, networks: Sequence[Network], hosts: str = '*', skip: str = ''
    ) -> None:
        self._networks = networks
        self._wanted = listing.words(hosts.lower())
        self._skipped = listing.words(skip.lower())
        if not self._wanted:
            raise ConfigError('probes', 'hosts', 'it is empty; * means all')
        self._files = {p: _File(p) for n in networks for p in n.files}
        for file in self._files.values():
            file.refresh()
            if file.problem:
                raise ConfigError('probes', 'network', file.problem)
        self._resolved: dict[str, list[str]] = {}
        self._resolved_until = 0.0
        self._hosts: Sequence[Host] = ()
        self._plan = Plan({})
        self._warnings: set[str] = set()

    def plan(self, hosts: Sequence[Host]) -> Plan:
        """The same object as before, unless something has changed."""
        changed = [file.refresh() for file in self._files.values()]
        stale = time.monotonic() >= self._resolved_until
        if stale or any(changed) or hosts != self._hosts:
            plan, warnings = self._make(hosts, stale)
            for warning in sorted(warnings - self._warnings):
                LOG.warning('%s', warning)
            if plan != self._plan:
                LOG.info('Probing %d host(s)', len(plan.hosts))
                self._plan = plan
            self._hosts, self._warnings = hosts, warnings
        return self._plan

    def _make(
        self, hosts: Sequence[Host], stale: bool
    ) -> tuple[Plan, set[str]]:
        if not hosts:  # the inspector has yet to hear from Nova
            return Plan({}), set()
        warnings = {
            f'{file.problem}; probes keep to what it last said'
            for file in self._files.values()
            if file.problem
        }
        names, written = HostNames(hosts), {}
        chosen = [host for host in hosts if self._is_chosen(host.name)]
        if not chosen:
            warnings.add('[probes] hosts and skip_hosts leave no host')
        for network in self._networks:
            listed, strangers = self._listed(network, names)
            problem = f'Listed for {network.name}, but not one host of Nova'
            warnings.update(_about(problem, strangers))
            for host in chosen:
                found = listed.get(host.name) or network.derive(host)
                written[network, host.name] = found
        references = (n.references for n in self._networks)
        self._resolve((*written.values(), *references), stale)

        paths: dict[str, dict[str, Targets]] = collections.defaultdict(dict)
        missing = collections.defaultdict(list)
        for (network, name), found in written.items():
            if targets := self._targets(network, found):
                paths[name][network.name] = targets
            else:
                missing[network.name].append(name)
        for name, without in missing.items():
            problem = f'Not probed on {name}, for want of an address'
            warnings.update(_about(problem, without))
        for network in self._networks:
            problem = (
                f'These share an address on {network.name}, where the dead '
                'would seem alive'
            )
            warnings.update(_about(problem, _sharing(paths, network.name)))
        landmarks = {
            network.name: self._targets(network, network.references)
            for network in self._networks
            if network.references
        }
        return Plan(dict(paths), landmarks), warnings

    def _is_chosen(self, host: str) -> bool:
        name = host.lower()
        spellings = name, name.partition('.')[0]
        wanted, skipped = (
            any(fnmatch.filter(spellings, pattern) for pattern in patterns)
            for patterns in (self._wanted, self._skipped)
        )
        return wanted and not skipped

    def _listed(
        self, network: Network, names: HostNames
    ) -> tuple[dict[str, list[str]], list[str]]:
        """Addresses by Nova's names, and the names that mean no one host."""
        listed: dict[str, list[str]] = {}
        strangers = []
        files = (self._files[path].listing for path in network.files)
        for source in network.pairs, *files:
            own: dict[str, list[str]] = collections.defaultdict(list)
            for name, found in source.items():
                match names.candidates(name):
                    case [host]:
                        own[host].extend(found)
                    case _:
                        strangers.append(name)
            listed = own | listed
        return listed, strangers

    def _resolve(self, groups: Iterable[Iterable[str]], stale: bool) -> None:
        """A name that does not resolve keeps the addresses that it had."""
        names = {n for g in groups for n in g if not addresses.literal(n)}
        due = names if stale else names - self._resolved.keys()
        found = addresses.resolve_all(due)
        self._resolved = {
            name: found.get(name) or self._resolved.get(name, [])
            for name in names
        }
        if stale:
            self._resolved_until = time.monotonic() + _RESOLVE_EVERY

    def _targets(self, network: Network, written: Iterable[str]) -> Targets:
        usable = set()
        for name in written:
            for address in self._resolved.get(name, [name]):
                with contextlib.suppress(ValueError):
                    usable.add(listing.address(address))
        return frozenset(Target(a, p) for a in usable for p in network.ports)


class _File:
    """Keeps the last content that made sense."""

    def __init__(self, path: Path) -> None:
        self.listing: listing.Listing = {}
        self.problem = ''
        self._path = path
        self._content: bytes | None = None

    def refresh(self) -> bool:
        before = self.listing, self.problem
        try:
            content = self._path.read_bytes()
            if content != self._content or self.problem:
                self.listing = listing.parse_file(content)
            self._content, self.problem = content, ''
        except OSError as error:
            self.problem = f'{self._path}: {error.strerror}'
        except ValueError as error:
            self.problem = f'{self._path}: {error}'
        return (self.listing, self.problem) != before


def _sharing(paths: dict[str, dict[str, Targets]], network: str) -> list[str]:
    targets = {host: own.get(network, ()) for host, own in paths.items()}
    users = collections.Counter(t for own in targets.values() for t in own)
    return [h for h, own in targets.items() if any(users[t] > 1 for t in own)]


def _about(problem: str, names: Sequence[str]) -> list[str]:
    return [f'{problem}: {in_brief(names)}'] if names else []
