"""Nova: compute services, hosts and servers."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from http import HTTPStatus
from typing import Any
from urllib.parse import parse_qs, urlsplit

from keystoneauth1.session import Session
from novaclient import client, exceptions
from oslo_config import cfg

from doctor.drivers.errors import RefusedError, UnavailableError
from doctor.drivers.session import calling, endpoint_arguments, http_failure
from doctor.inventory.model import Flavor, Host, Server

# From 2.88, listing hypervisors may ask each host for its uptime, and so
# hangs on one that has just died. From 2.95, evacuation stops the server.
MICROVERSION = '2.87'

_Json = dict[str, Any]


@dataclass(frozen=True)
class ComputeService:
    id: str
    host: str
    forced_down: bool
    disabled: bool
    disabled_reason: str | None
    up: bool
    updated_at: datetime | None  # moved by heartbeats, and by any change


class Nova:
    """Safe to share between threads. No call is ever sent twice."""

    def __init__(self, session: Session, conf: cfg.ConfigOpts) -> None:
        # How long an unanswered call may still take effect: connecting and
        # reading each have the timeout.
        self.call_lifetime = timedelta(seconds=2 * (session.timeout or 0))
        endpoint = endpoint_arguments(conf, 'nova')
        self._client = client.Client(
            MICROVERSION,
            session=session,
            endpoint_type=endpoint.pop('interface'),
            **endpoint,
        )

    def list_hosts(self) -> list[Host]:
        """List the compute hosts, but not those that front for Ironic."""
        aliases: defaultdict[str, set[str]] = defaultdict(set)
        ironic = set()
        with _calling_nova():
            services = self._list_services()
            for node in self._list('/os-hypervisors/detail', 'hypervisors'):
                host = node['service']['host']
                names = node['hypervisor_hostname'], node['host_ip']
                aliases[host].update(name for name in names if name)
                if node['hypervisor_type'] == 'ironic':
                    ironic.add(host)
            hosts = {service['host'] for service in services} - ironic
            return [
                Host(host, tuple(sorted(aliases[host] - {host})))
                for host in sorted(hosts)
            ]

    def get_service(self, host: str) -> ComputeService | None:
        with _calling_nova():
            for service in self._list_services(host=host):
                if service['host'] != host:
                    continue
                if 'id' not in service:
                    raise UnavailableError(f'The cell of {host} is down')
                return _parse_service(service)
        return None

    def set_forced_down(
        self, service_id: str, forced_down: bool
    ) -> ComputeService:
        with _calling_nova():
            service = self._client.services.force_down(service_id, forced_down)
            return _parse_service(service.to_dict())

    def set_disabled(self, service_id: str, reason: str | None) -> None:
        """Without a reason, enable it."""
        with _calling_nova():
            if reason is None:
                self._client.services.enable(service_id)
            else:
                self._client.services.disable_log_reason(service_id, reason)

    def list_servers(self, host: str | None = None) -> Iterator[Server]:
        """Yield the servers of all projects, fetching pages as needed.

        Servers in a cell that is down are missing, so absence from this list
        does not prove deletion.
        """
        query = {'all_tenants': '1'}
        if host is not None:
            query['host'] = host
        with _calling_nova():
            for item in self._list('/servers/detail', 'servers', **query):
                if _is_down_cell_stub(item):
                    continue
                server = _parse_server(item)
                # Nova silently drops a filter that its policy forbids.
                if host is None or server.host == host:
                    yield server

    def get_server(self, server_id: str) -> Server | None:
        with _calling_nova():
            try:
                item = self._client.servers.get(server_id).to_dict()
            except exceptions.NotFound as error:
                if server_id in str(error.message):
                    return None
                raise  # a proxy's 404, which says nothing about the server
            if _is_down_cell_stub(item):
                raise UnavailableError(
                    f'The cell of server {server_id} is down'
                )
            return _parse_server(item)

    def reset_to_error(self, server_id: str) -> None:
        with _calling_nova():
            self._client.servers.reset_state(server_id, 'error')

    def hard_reboot(self, server_id: str) -> None:
        with _calling_nova():
            self._client.servers.reboot(server_id, 'HARD')

    def stop(self, server_id: str) -> None:
        with _calling_nova():
            self._client.servers.stop(server_id)

    def _list_services(self, **query: str) -> list[_Json]:
        query['binary'] = 'nova-compute'
        return list(self._list('/os-services', 'services', **query))

    def _list(self, path: str, key: str, **query: str) -> Iterator[_Json]:
        # Not the managers' list(): that takes a process-wide lock to write
        # shell completion files under ~/.novaclient.
        while True:
            _, page = self._client.client.get(path, params=query)
            yield from page[key]
            marker = _next_marker(page.get(f'{key}_links', []))
            if marker is None:
                return
            query['marker'] = marker


@contextmanager
def _calling_nova() -> Iterator[None]:
    with calling('Nova'):
        try:
            yield
        except exceptions.ClientException as error:
            raise http_failure('Nova', error.code, error.message) from error


def _next_marker(links: list[_Json]) -> str | None:
    # Only the marker: the link itself may name the public endpoint.
    for link in links:
        if link['rel'] == 'next':
            url: str = link['href']
            return parse_qs(urlsplit(url).query)['marker'][0]
    return None


def _is_down_cell_stub(server: _Json) -> bool:
    return (
        server['status'] == 'UNKNOWN' and 'OS-EXT-STS:vm_state' not in server
    )


def _parse_time(text: str) -> datetime:
    moment = datetime.fromisoformat(text)
    # Nova writes UTC, and only sometimes says so.
    return moment.replace(tzinfo=moment.tzinfo or UTC).astimezone(UTC)


def _parse_service(service: _Json) -> ComputeService:
    updated_at = service['updated_at']
    return ComputeService(
        id=service['id'],
        host=service['host'],
        forced_down=service['forced_down'],
        disabled=service['status'] == 'disabled',
        disabled_reason=service['disabled_reason'],
        up=service['state'] == 'up',
        updated_at=_parse_time(updated_at) if updated_at else None,
    )


def _parse_server(server: _Json) -> Server:
    if 'OS-EXT-SRV-ATTR:host' not in server:
        raise RefusedError(
            'Nova does not show where servers run: the account in '
            '[service_credentials] needs the admin role',
            HTTPStatus.FORBIDDEN.value,
        )
    flavor = server['flavor']
    return Server(
        id=server['id'],
        name=server['name'],
        project_id=server['tenant_id'],
        user_id=server['user_id'],
        host=server['OS-EXT-SRV-ATTR:host'],
        state=server['OS-EXT-STS:vm_state'],
        task=server['OS-EXT-STS:task_state'],
        flavor=Flavor(
            name=flavor['original_name'],
            vcpus=flavor['vcpus'],
            memory_mb=flavor['ram'],
            root_gb=flavor['disk'],
            ephemeral_gb=flavor['ephemeral'],
        ),
        updated_at=_parse_time(server['updated']),
    )
