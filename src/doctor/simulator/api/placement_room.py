"""Placement's allocations, and its candidates for new ones."""

import re
from itertools import islice

from flask import Blueprint, abort, g, request

from doctor.simulator.api import placement_versions as versions
from doctor.simulator.api.common import Json, require_admin, whole_number
from doctor.simulator.cloud import Cloud
from doctor.simulator.identity import Identity
from doctor.simulator.records import Resources, Service

_FIELDS = {'VCPU': 'vcpus', 'MEMORY_MB': 'memory_mb', 'DISK_GB': 'disk_gb'}
_NOT_DISABLED = '!COMPUTE_STATUS_DISABLED'


def create_routes(cloud: Cloud, identity: Identity) -> Blueprint:
    routes = Blueprint('room', __name__)

    @routes.get('/allocation_candidates')
    def list_candidates() -> Json:
        require_admin(identity, 'placement:allocation_candidates:list')
        needs, enabled_only, now = _needs(), _enabled_only(), cloud.now()
        fitting = (
            service
            for service in cloud.services()
            # A host sets that trait itself, so one that is down does not.
            if not (enabled_only and service.disabled and service.is_up(now))
            and cloud.has_room(service.host, needs)
        )
        found = list(islice(fitting, whole_number('limit') or None))
        return {
            'allocation_requests': [
                {'allocations': {each.provider.id: _allocation(needs)}}
                for each in found
            ],
            'provider_summaries': {
                each.provider.id: _summary(each, cloud.used(each.host))
                for each in found
            },
        }

    @routes.get('/allocations/<consumer_id>')
    def list_of_consumer(consumer_id: str) -> Json:
        require_admin(identity, 'placement:allocations:list')
        try:
            server = cloud.server(consumer_id)
        except KeyError:
            return {'allocations': {}}
        if server.deleted or not server.host:
            return {'allocations': {}}
        provider = cloud.service(server.host).provider
        return {'allocations': {provider.id: _allocation(server.needs)}}

    @routes.get('/resource_providers/<provider_id>/allocations')
    def list_of_provider(provider_id: str) -> Json:
        require_admin(
            identity, 'placement:resource_providers:allocations:list'
        )
        held = cloud.allocations(find_provider(cloud, provider_id).host)
        return {'allocations': {id: _allocation(held[id]) for id in held}}

    return routes


def find_provider(cloud: Cloud, provider_id: str) -> Service:
    try:
        return cloud.service_of_provider(provider_id)
    except KeyError:
        abort(404, f'No resource provider with uuid {provider_id} found')


def _needs() -> Resources:
    amounts = {}
    for term in request.args.get('resources', '').split(','):
        match = re.fullmatch(r'(\w+):([1-9]\d{0,9})', term)
        if not match or match[1] not in _FIELDS:
            abort(400, f'Badly formed resources parameter: {term}')
        amounts[_FIELDS[match[1]]] = int(match[2])
    return Resources(**amounts)


def _enabled_only() -> bool:
    traits = request.args.get('root_required')
    if traits is not None and g.version < versions.ROOT_REQUIRED:
        abort(400, "Invalid query string parameters: 'root_required'")
    if traits not in (None, _NOT_DISABLED):
        abort(400, f'The simulator knows only root_required={_NOT_DISABLED}')
    return traits is not None


def _allocation(needs: Resources) -> Json:
    amounts = {kind: getattr(needs, name) for kind, name in _FIELDS.items()}
    return {'resources': {kind: n for kind, n in amounts.items() if n}}


def _summary(service: Service, used: Resources) -> Json:
    return {
        'resources': {
            kind: {
                'capacity': getattr(service.capacity, name),
                'used': getattr(used, name),
            }
            for kind, name in _FIELDS.items()
        },
        'traits': [],
        'parent_provider_uuid': None,
        'root_provider_uuid': service.provider.id,
    }
