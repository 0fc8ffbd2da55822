"""Placement: a provider for each host, and its aggregates. For admins."""

from http import HTTPStatus
from uuid import UUID

from flask import Flask, abort, request
from werkzeug import Response

from doctor.simulator.api.common import (
    Body,
    Json,
    json_response,
    new_app,
    require_admin,
    self_link,
)
from doctor.simulator.cloud import Cloud
from doctor.simulator.identity import Identity
from doctor.simulator.records import Provider, Service, hypervisor_name


class _Aggregates(Body):
    aggregates: list[UUID]
    resource_provider_generation: int


def create_app(cloud: Cloud, identity: Identity) -> Flask:
    app = new_app(_error_response)

    @app.get('/')
    def list_versions() -> Json:
        version = {
            'id': 'v1.0',
            'status': 'CURRENT',
            'min_version': '1.0',
            'max_version': '1.39',
            'links': self_link('/'),
        }
        return {'versions': [version]}

    @app.get('/resource_providers')
    def list_providers() -> Json:
        require_admin(identity, 'placement:resource_providers:list')
        name = request.args.get('name')
        providers = [
            _provider_view(service)
            for service in cloud.services()
            if name in (None, hypervisor_name(service.host))
        ]
        return {'resource_providers': providers}

    @app.get('/resource_providers/<provider_id>/aggregates')
    def show_aggregates(provider_id: str) -> Json:
        require_admin(identity, 'placement:resource_providers:aggregates:list')
        return _aggregates_view(_find(cloud, provider_id).provider)

    @app.put('/resource_providers/<provider_id>/aggregates')
    def replace_aggregates(provider_id: str) -> Json:
        require_admin(
            identity, 'placement:resource_providers:aggregates:update'
        )
        host = _find(cloud, provider_id).host
        body = _Aggregates.model_validate_json(request.get_data())
        if len(set(body.aggregates)) < len(body.aggregates):
            abort(400, 'aggregates has non-unique elements')
        provider = cloud.set_aggregates(
            host, map(str, body.aggregates), body.resource_provider_generation
        )
        return _aggregates_view(provider)

    return app


def _error_response(status: int, message: str) -> Response:
    stale = status == HTTPStatus.CONFLICT
    code = 'concurrent_update' if stale else 'undefined_code'
    error = {
        'status': status,
        'title': HTTPStatus(status).phrase,
        'detail': message,
        'code': f'placement.{code}',
    }
    return json_response(status, {'errors': [error]})


def _find(cloud: Cloud, provider_id: str) -> Service:
    for service in cloud.services():
        if service.provider.id == provider_id:
            return service
    abort(404, f'No resource provider with uuid {provider_id} found')


def _provider_view(service: Service) -> Json:
    provider = service.provider
    return {
        'uuid': provider.id,
        'name': hypervisor_name(service.host),
        'generation': provider.generation,
        'parent_provider_uuid': None,
        'root_provider_uuid': provider.id,
        'links': self_link(f'/resource_providers/{provider.id}'),
    }


def _aggregates_view(provider: Provider) -> Json:
    return {
        'aggregates': provider.aggregates,
        'resource_provider_generation': provider.generation,
    }
