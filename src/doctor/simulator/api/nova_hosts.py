"""Nova's compute services and hypervisors. All of it is for admins."""

from datetime import datetime
from typing import Annotated, Literal

from flask import Blueprint, abort, request
from pydantic import Field

from doctor.simulator.api.common import (
    Body,
    Json,
    after_marker,
    paginate,
    require_admin,
)
from doctor.simulator.cloud import Cloud
from doctor.simulator.identity import Identity
from doctor.simulator.records import ZONE, Service, hypervisor_name
from doctor.simulator.times import naive

BINARY = 'nova-compute'


class _ServiceUpdate(Body):
    forced_down: bool | None = None
    status: Literal['enabled', 'disabled'] | None = None
    disabled_reason: Annotated[
        str | None, Field(min_length=1, max_length=255)
    ] = None

    def flags(self) -> Json:
        flags: Json = {}
        if self.status == 'enabled' and self.disabled_reason:
            abort(400, "A 'disabled_reason' cannot go with 'enabled'.")
        if self.status is not None:
            flags['disabled'] = self.status == 'disabled'
            # Any earlier reason is lost, even if no new one is given.
            flags['disabled_reason'] = self.disabled_reason
        if self.forced_down is not None:
            flags['forced_down'] = self.forced_down
        if not flags:
            abort(400, "Give 'status' or 'forced_down'.")
        return flags


def create_routes(
    cloud: Cloud, identity: Identity, page_size: int
) -> Blueprint:
    routes = Blueprint('hosts', __name__)

    @routes.get('/os-services')
    def list_services() -> Json:
        require_admin(identity, 'os_compute_api:os-services:list')
        host, binary = map(request.args.get, ('host', 'binary'))
        now = cloud.now()
        services = [
            _service_view(service, now)
            for service in cloud.services()
            if host in (None, service.host) and binary in (None, BINARY)
        ]
        return {'services': services}

    @routes.put('/os-services/<service_id>')
    def update_service(service_id: str) -> Json:
        require_admin(identity, 'os_compute_api:os-services:update')
        flags = _ServiceUpdate.model_validate_json(request.get_data()).flags()
        for service in cloud.services():
            if service.id == service_id:
                updated = cloud.update_service(service.host, **flags)
                return {'service': _service_view(updated, cloud.now())}
        abort(404, f'Service {service_id} could not be found.')

    @routes.get('/os-hypervisors')
    @routes.get('/os-hypervisors/detail')
    def list_hypervisors() -> Json:
        require_admin(identity, 'os_compute_api:os-hypervisors:list')
        return paginate(
            'hypervisors',
            after_marker(cloud.services(), lambda each: each.provider.id),
            lambda service: _hypervisor_view(service, cloud.now()),
            page_size,
        )

    @routes.get('/os-hypervisors/<provider_id>')
    def show_hypervisor(provider_id: str) -> Json:
        require_admin(identity, 'os_compute_api:os-hypervisors:show')
        try:
            service = cloud.service_of_provider(provider_id)
        except KeyError:
            abort(404, f"Hypervisor with ID '{provider_id}' was not found.")
        return {'hypervisor': _hypervisor_view(service, cloud.now())}

    return routes


def _health(service: Service, now: datetime) -> Json:
    return {
        'state': 'up' if service.is_up(now) else 'down',
        'status': 'disabled' if service.disabled else 'enabled',
    }


def _service_view(service: Service, now: datetime) -> Json:
    return _health(service, now) | {
        'id': service.id,
        'binary': BINARY,
        'host': service.host,
        'zone': ZONE,
        'forced_down': service.forced_down,
        'disabled_reason': service.disabled_reason,
        'updated_at': naive(service.updated_at),
    }


def _hypervisor_view(service: Service, now: datetime) -> Json:
    return _health(service, now) | {
        'id': service.provider.id,
        'hypervisor_hostname': hypervisor_name(service.host),
        'hypervisor_type': 'QEMU',
        'hypervisor_version': 8002002,
        'host_ip': service.address,
        'service': {
            'id': service.id,
            'host': service.host,
            'disabled_reason': service.disabled_reason,
        },
    }
