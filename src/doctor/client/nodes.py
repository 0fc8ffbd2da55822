"""Bare-metal nodes: their events, and their waits."""

from collections.abc import Sequence
from typing import Literal

from doctor.client.connection import (
    Connection,
    Json,
    segment,
)

_NODES = '/v1/provisioning/nodes'


class NodeCalls(Connection):
    def send_events(self, events: Sequence[Json]) -> list[Json]:
        """Send events as Neutron does. Each has an `outcome` in the reply."""
        reply = self._monitor.call(
            'POST',
            '/baremetal/v1/events',
            json={'events': list(events)},
            headers={'X-OpenStack-Ironic-API-Version': '1.54'},
        )
        return list(reply['events'])

    def nodes(
        self,
        *,
        state: str | None = None,
        waiting: bool | None = None,
        limit: int | None = None,
    ) -> list[Json]:
        return self._api.collect(
            _NODES, 'id', limit, state=state, waiting=waiting
        )

    def node(self, id_or_name: str) -> Json:
        return self._api.call('GET', f'{_NODES}/{segment("node", id_or_name)}')

    def describe_node(
        self, node_id: str, ports: Sequence[Json], name: str | None = None
    ) -> Json:
        """Name all of a node's ports, so that its events are known."""
        body = {'name': name, 'ports': list(ports)}
        path = f'{_NODES}/{segment("node", node_id)}'
        return self._api.call('PUT', path, json=body)

    def start_wait(
        self,
        node_id: str,
        wait_id: str,
        operation: Literal['deploy', 'clean', 'delete'],
        waiting_for: Sequence[str],
        ports: Sequence[Json],
        *,
        name: str | None = None,
        timeout: float | None = None,
    ) -> Json:
        """Returns at once. `wait_id`, a new UUID, makes it safe to repeat."""
        body = {
            'operation': operation,
            'waiting_for': list(waiting_for),
            'ports': list(ports),
            'name': name,
            'timeout': timeout,
        }
        path = _wait_path(node_id, wait_id)
        return self._api.call('PUT', path, json=body)

    def node_wait(self, node_id: str, wait_id: str) -> Json:
        """Its `outcome` is `waiting`, `done` or `failed`."""
        return self._api.call('GET', _wait_path(node_id, wait_id))


def _wait_path(node_id: str, wait_id: str) -> str:
    return (
        f'{_NODES}/{segment("node", node_id)}/waits/{segment("wait", wait_id)}'
    )
