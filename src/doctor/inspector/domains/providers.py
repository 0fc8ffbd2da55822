"""Which provider in Placement is which of Nova's hosts."""

import collections
from collections.abc import Iterable, Mapping

from doctor.drivers import addresses
from doctor.drivers.placement import Provider
from doctor.inventory.model import Host


def hypervisor_names(host: Host) -> list[str]:
    # One that is called like its host is not among the aliases.
    names = [alias for alias in host.aliases if not addresses.literal(alias)]
    return names or [host.name]


class HostsByProvider:
    def __init__(self, hosts: Iterable[Host]) -> None:
        self._hosts: set[str] = set()
        self._by_name: dict[str, list[str]] = collections.defaultdict(list)
        for host in hosts:
            self._hosts.add(host.name)
            for name in hypervisor_names(host):
                self._by_name[name].append(host.name)

    def among(
        self, providers: Iterable[Provider], before: Mapping[str, str]
    ) -> dict[str, str]:
        """The hosts, with their providers' ids. Pools and devices are none."""
        names = {provider.id: provider.name for provider in providers}
        # Nova lists the hosts of a cell that is down without hypervisors.
        remembered = {
            host: id
            for host, id in before.items()
            if id in names and host in self._hosts
        }
        return remembered | {
            host: id
            for id, name in names.items()
            for host in self._by_name.get(name, ())
        }
