"""Neutron's notifications, with the traits that Ceilometer gives them.

Ceilometer addresses them to the caller. Here they go to the resource's owner,
and to the caller only if they name none, as `.start` events do not.
"""

from collections.abc import Mapping
from typing import Any

from doctor.core.schema import NAME_LENGTH
from doctor.core.transport import Notification
from doctor.notifier.events import cloud
from doctor.notifier.events.event import (
    NO_RESOURCE,
    CloudEvent,
    Sign,
    as_traits,
)

_KINDS = {
    'floatingip',
    'ikepolicy',
    'ipsec_site_connection',
    'ipsecpolicy',
    'network',
    'port',
    'router',
    'subnet',
    'vpnservice',
    *(f'firewall{part}' for part in ('', '_group', '_policy', '_rule')),
}
_PORT_TRAITS = (
    'data_plane_status',
    'status',
    'device_id',
    'device_owner',
    'network_id',
)
_SIGNS = {'DOWN': Sign.FAILED, 'ACTIVE': Sign.WELL}

Resource = Mapping[str, Any]


def read(heard: Notification) -> list[CloudEvent]:
    kind, _, rest = heard.event_type.partition('.')
    if kind not in _KINDS:
        return []
    payload = heard.payload
    part = f'{kind}_{rest.partition(".")[0]}'  # as `router_interface`
    resources = payload.get(f'{kind}s') or [
        payload.get(kind) or payload.get(part) or {}
    ]
    events = (_event(heard, kind, resource) for resource in resources)
    # The members of a bulk request have no ids yet, and make one event.
    unique = {(e.audience, e.resource_id): e for e in events if e.audience}
    return list(unique.values())


def _event(heard: Notification, kind: str, resource: Resource) -> CloudEvent:
    context, payload = heard.context, heard.payload
    caller = context.get('project_id') or ''
    id = payload.get('id') or payload.get(f'{kind}_id')
    traits = {'name': resource.get('name')}
    audience, sign = caller, Sign.NOTHING
    # A `.start` only echoes a request, which may claim anything.
    if not heard.event_type.endswith('.start'):
        id = resource.get('id') or id
        audience = resource.get(
            'project_id', resource.get('tenant_id', caller)
        )
        if kind == 'port':
            traits |= {key: resource.get(key) for key in _PORT_TRAITS}
            sign = _SIGNS.get(resource.get('data_plane_status', ''), sign)
        if heard.event_type == f'{kind}.delete.end':
            sign = Sign.GONE
    traits |= {
        'service': 'network',
        'request_id': context.get('request_id'),
        'project_id': audience,
        'tenant_id': audience,
        'user_id': context.get('user_id') if audience == caller else None,
        'resource_id': id,
    }
    resource_id = str(id or NO_RESOURCE).replace('\0', '')[:NAME_LENGTH]
    return CloudEvent(
        id=heard.id,
        type=heard.event_type,
        at=cloud.moment(heard.timestamp),
        audience=audience,
        resource_id=resource_id,
        traits=as_traits(traits),
        sign=sign,
        fingerprint=f'{heard.id} {resource_id}',
    )
