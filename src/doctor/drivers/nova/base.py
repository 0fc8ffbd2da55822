"""What the clients of Nova share: the connection, paging and errors."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from http import HTTPStatus
from typing import Any
from urllib.parse import parse_qs, urlsplit

from keystoneauth1.session import Session
from novaclient import client, exceptions
from oslo_config import cfg

from doctor.drivers.errors import NoAnswerError, RefusedError
from doctor.drivers.session import (
    call_lifetime,
    calling,
    endpoint_arguments,
    http_failure,
)
from doctor.inventory.model import Flavor, Server

# From 2.88, listing hypervisors may ask each host for its uptime, and so
# hangs on one that has just died. From 2.95, evacuation stops the server.
MICROVERSION = '2.87'

Json = dict[str, Any]


class NovaApi:
    """Its methods are for subclasses to use, inside `calling_nova`."""

    def __init__(self, session: Session, conf: cfg.ConfigOpts) -> None:
        self.call_lifetime = call_lifetime(session)
        endpoint = endpoint_arguments(conf, 'nova')
        self._client = client.Client(
            MICROVERSION,
            session=session,
            endpoint_type=endpoint.pop('interface'),
            **endpoint,
        )

    def _get(self, path: str, **query: str | int) -> Json:
        body: Json = self._client.client.get(path, params=query)[1]
        return body

    def _list(self, path: str, key: str, **query: str) -> Iterator[Json]:
        # Not the managers' list(): that takes a process-wide lock to write
        # shell completion files under ~/.novaclient.
        while True:
            page = self._get(path, **query)
            yield from page[key]
            marker = _next_marker(page.get(f'{key}_links', []))
            if marker is None:
                return
            query['marker'] = marker

    def _find(self, path: str, id: str) -> Json | None:
        """Get what is at `path`, unless Nova says that `id` is gone."""
        try:
            return self._get(path)
        except exceptions.NotFound as error:
            if id in str(error.message):
                return None
            raise  # a proxy's 404, which says nothing about it

    def _list_servers(
        self, host: str | None, **query: str
    ) -> Iterator[tuple[Server, Json]]:
        query['all_tenants'] = '1'
        if host is not None:
            query['host'] = host
        for item in self._list('/servers/detail', 'servers', **query):
            if _is_down_cell_stub(item):
                continue
            server = _parse_server(item)
            # Nova silently drops a filter that its policy forbids.
            if host is None or server.host == host:
                yield server, item

    def _show_server(self, server_id: str) -> tuple[Server, Json] | None:
        body = self._find(f'/servers/{server_id}', server_id)
        if body is None:
            return None
        if _is_down_cell_stub(body['server']):
            raise NoAnswerError(f'The cell of server {server_id} is down')
        return _parse_server(body['server']), body['server']


@contextmanager
def calling_nova() -> Iterator[None]:
    with calling('Nova'):
        try:
            yield
        except exceptions.ClientException as error:
            raise http_failure('Nova', error.code, error.message) from error


def parse_time(text: str) -> datetime:
    moment = datetime.fromisoformat(text)
    # Nova writes UTC, and only sometimes says so.
    return moment.replace(tzinfo=moment.tzinfo or UTC).astimezone(UTC)


def _next_marker(links: list[Json]) -> str | None:
    # Only the marker: the link itself may name the public endpoint.
    for link in links:
        if link['rel'] == 'next':
            url: str = link['href']
            return parse_qs(urlsplit(url).query)['marker'][0]
    return None


def _is_down_cell_stub(server: Json) -> bool:
    return (
        server['status'] == 'UNKNOWN' and 'OS-EXT-STS:vm_state' not in server
    )


def _parse_server(server: Json) -> Server:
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
        updated_at=parse_time(server['updated']),
    )
