"""Ironic: nodes, their maintenance and their provision state."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from http import HTTPStatus
from typing import Any

from keystoneauth1.adapter import Adapter
from keystoneauth1.session import Session
from oslo_config import cfg
from requests import Response

from doctor.drivers.errors import NoAnswerError, RefusedError
from doctor.drivers.session import calling, endpoint_arguments, http_failure

# The first that shows whether a node is retired.
MICROVERSION = '1.61'


@dataclass(frozen=True)
class Node:
    """The fields have Ironic's names."""

    uuid: str
    provision_state: str
    name: str | None = None
    target_provision_state: str | None = None
    provision_updated_at: str | None = None
    maintenance: bool = False
    maintenance_reason: str | None = None
    fault: str | None = None  # if Ironic itself has set the maintenance
    reservation: str | None = None  # the conductor that has locked it
    retired: bool = False
    instance_uuid: str | None = None
    driver_info: Mapping[str, Any] = field(default_factory=dict)
    driver_internal_info: Mapping[str, Any] = field(default_factory=dict)
    properties: Mapping[str, Any] = field(default_factory=dict)

    def is_held_for(self, reason: str) -> bool:
        """Whether it is in maintenance for this reason and no other."""
        same = self.maintenance_reason == reason
        return self.maintenance and same and not self.fault


_FIELDS = [item.name for item in fields(Node)]


class Ironic:
    """Safe to share between threads. No call is ever sent twice."""

    def __init__(self, session: Session, conf: cfg.ConfigOpts) -> None:
        self._adapter = Adapter(
            session,
            service_type='baremetal',
            additional_headers={
                'Accept': 'application/json',
                'X-OpenStack-Ironic-API-Version': MICROVERSION,
            },
            raise_exc=False,
            **endpoint_arguments(conf, 'ironic'),
        )

    def list_nodes(self, hardware_type: str) -> list[Node]:
        query = {'driver': hardware_type, 'fields': ','.join(_FIELDS)}
        found: list[Node] = []
        with calling('Ironic'):
            while True:
                page = self._call('GET', '', params=query).json()
                found += map(_node, page['nodes'])
                if not page.get('next'):
                    return found
                # Not the link itself, whose host a proxy may have got wrong.
                query['marker'] = found[-1].uuid

    def get_node(self, id: str) -> Node | None:
        query = {'fields': ','.join(_FIELDS)}
        try:
            with calling('Ironic'):
                return _node(self._call('GET', f'/{id}', params=query).json())
        except RefusedError as error:
            if error.status == HTTPStatus.NOT_FOUND:
                return None
            raise

    def set_maintenance(self, id: str, reason: str) -> None:
        """It overwrites any other reason, so look first."""
        self._call('PUT', f'/{id}/maintenance', json={'reason': reason})

    def lift_maintenance(self, id: str) -> None:
        self._call('DELETE', f'/{id}/maintenance')

    def request(self, id: str, verb: str) -> None:
        """Begin a change of provision state, such as `manage`."""
        self._call('PUT', f'/{id}/states/provision', json={'target': verb})

    def change_driver_info(self, id: str, values: Mapping[str, Any]) -> None:
        """All or nothing. None removes a key, which must be there."""
        patch = [
            {'op': 'remove', 'path': f'/driver_info/{key}'}
            if value is None
            else {'op': 'add', 'path': f'/driver_info/{key}', 'value': value}
            for key, value in values.items()
        ]
        self._call('PATCH', f'/{id}', json=patch)

    def _call(self, method: str, path: str, **arguments: Any) -> Response:
        with calling('Ironic'):
            if not (endpoint := self._adapter.get_endpoint()):
                raise NoAnswerError('the catalog has no Ironic')
            root = endpoint.rstrip('/').removesuffix('/v1')
            url = f'{root}/v1/nodes{path}'
            reply = self._adapter.request(url, method, **arguments)
        if not reply.ok:
            raise http_failure('Ironic', reply.status_code, _complaint(reply))
        return reply


def _node(body: Mapping[str, Any]) -> Node:
    return Node(**{name: body[name] for name in _FIELDS})


def _complaint(reply: Response) -> object:
    try:
        error = reply.json()['error_message']
        # Usually JSON within JSON.
        inner = json.loads(error) if isinstance(error, str) else error
        return inner['faultstring']
    except (LookupError, TypeError, ValueError):
        return reply.text  # not Ironic's own error: a proxy's, say
