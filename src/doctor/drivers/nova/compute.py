"""Nova: compute services, hosts and servers."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta

from doctor.drivers.errors import NoAnswerError
from doctor.drivers.nova.base import Json, NovaApi, calling_nova, parse_time
from doctor.inventory.model import Host, Server

_PAGE = '250'  # decoding one holds up every other thread
# The reply to a PUT has microseconds, which Nova's database then rounds away.
_RESOLUTION = timedelta(seconds=1)


@dataclass(frozen=True)
class ComputeService:
    id: str
    host: str
    forced_down: bool
    disabled: bool
    disabled_reason: str | None
    up: bool
    updated_at: datetime | None  # moved by heartbeats, and by any change

    @property
    def settings(self) -> tuple[bool, bool, str | None]:
        """A change of these moves `updated_at` as a heartbeat does."""
        return self.forced_down, self.disabled, self.disabled_reason

    def is_updated_after(self, earlier: datetime) -> bool:
        """`earlier` is an `updated_at` of this service too."""
        seen = self.updated_at
        return seen is not None and seen - earlier >= _RESOLUTION


class Nova(NovaApi):
    """Safe to share between threads. No call is ever sent twice."""

    def list_hosts(self) -> list[Host]:
        """List the compute hosts, but not those that front for Ironic."""
        aliases: defaultdict[str, set[str]] = defaultdict(set)
        ironic = set()
        with calling_nova():
            hosts = {service['host'] for service in self._list_services()}
            for node in self._list_nodes():
                host = node['service']['host']
                names = node['hypervisor_hostname'], node['host_ip']
                aliases[host].update(name for name in names if name)
                if node['hypervisor_type'] == 'ironic':
                    ironic.add(host)
            return [
                Host(host, tuple(sorted(aliases[host] - {host})))
                for host in sorted(hosts - ironic)
            ]

    def _list_nodes(self) -> Iterator[Json]:
        """Nova links no page onwards from which it has left a node out."""
        path, query = '/os-hypervisors/detail', {'limit': _PAGE}
        while nodes := self._get(path, **query)['hypervisors']:
            yield from nodes
            query['marker'] = nodes[-1]['id']

    def get_service(self, host: str) -> ComputeService | None:
        with calling_nova():
            for service in self._list_services(host=host):
                if service['host'] != host:
                    continue
                if 'id' not in service:
                    raise NoAnswerError(f'The cell of {host} is down')
                return _parse_service(service)
        return None

    def set_forced_down(
        self, service_id: str, forced_down: bool
    ) -> ComputeService:
        with calling_nova():
            service = self._client.services.force_down(service_id, forced_down)
            return _parse_service(service.to_dict())

    def set_disabled(
        self, service_id: str, reason: str | None
    ) -> ComputeService:
        """Without a reason, enable it."""
        services = self._client.services
        with calling_nova():
            if reason is None:
                service = services.enable(service_id)
            else:
                service = services.disable_log_reason(service_id, reason)
            return _parse_service(service.to_dict())

    def list_servers(self, host: str | None = None) -> Iterator[Server]:
        """Yield the servers of all projects, fetching pages as needed.

        Servers in a cell that is down are missing, so absence from this list
        does not prove deletion.
        """
        with calling_nova():
            for server, _ in self._list_servers(host, limit=_PAGE):
                yield server

    def get_server(self, server_id: str) -> Server | None:
        with calling_nova():
            found = self._show_server(server_id)
            return found[0] if found else None

    def reset_to_error(self, server_id: str) -> None:
        with calling_nova():
            self._client.servers.reset_state(server_id, 'error')

    def hard_reboot(self, server_id: str) -> None:
        with calling_nova():
            self._client.servers.reboot(server_id, 'HARD')

    def stop(self, server_id: str) -> None:
        with calling_nova():
            self._client.servers.stop(server_id)

    def _list_services(self, **query: str) -> list[Json]:
        query['binary'] = 'nova-compute'
        return list(self._list('/os-services', 'services', **query))


def _parse_service(service: Json) -> ComputeService:
    updated_at = service['updated_at']
    return ComputeService(
        id=service['id'],
        host=service['host'],
        forced_down=service['forced_down'],
        disabled=service['status'] == 'disabled',
        disabled_reason=service['disabled_reason'],
        up=service['state'] == 'up',
        updated_at=parse_time(updated_at) if updated_at else None,
    )
