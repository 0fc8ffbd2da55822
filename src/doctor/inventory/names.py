"""From the name that a monitor uses to Nova's service host."""

import collections
import ipaddress
import re
from collections.abc import Iterable, Sequence

from doctor.inventory.model import Host

_WITH_PORT = re.compile(r'\[(?P<v6>.+)\](:\d+)?|(?P<name>[^:]+):\d+')


class HostNames:
    def __init__(self, hosts: Iterable[Host]) -> None:
        self._hosts: set[str] = set()
        self._by_name: dict[str, set[str]] = collections.defaultdict(set)
        self._by_alias: dict[str, set[str]] = collections.defaultdict(set)
        self._by_first_label: dict[str, set[str]] = collections.defaultdict(
            set
        )
        for host in hosts:
            self._hosts.add(host.name)
            self._by_name[_plain(host.name)].add(host.name)
            for alias in map(_plain, (host.name, *host.aliases)):
                self._by_alias[alias].add(host.name)
                if label := _first_label(alias):
                    self._by_first_label[label].add(host.name)

    def candidates(self, text: str) -> list[str]:
        """The hosts that `text` can mean. Only one candidate is an answer."""
        if text in self._hosts:
            return [text]
        name = _plain(text)
        return sorted(
            self._by_name.get(name)
            or self._by_alias.get(name)
            or self._by_first_label.get(name)
            or self._without_domain(name)
        )

    def _without_domain(self, name: str) -> set[str]:
        label = _first_label(name)
        # Nova knows compute1.east, so compute1.west is some other machine.
        if label is None or label in self._by_first_label:
            return set()
        return self._by_alias.get(label, set())


def in_brief(names: Sequence[str], limit: int = 10) -> str:
    """A list for a message, which a large cloud must not make endless."""
    rest = f' and {len(names) - limit} more' if len(names) > limit else ''
    return ', '.join(names[:limit]) + rest


def _plain(text: str) -> str:
    name = text.strip().casefold()
    if match := _WITH_PORT.fullmatch(name):
        name = match['v6'] or match['name']
    return _address(name) or name.removesuffix('.')


def _first_label(name: str) -> str | None:
    """The short form of a qualified name."""
    label, dot, _ = name.partition('.')
    return label if dot and not _address(name) else None


def _address(name: str) -> str | None:
    try:
        return str(ipaddress.ip_address(name))
    except ValueError:
        return None
