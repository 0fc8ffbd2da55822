"""Placement: a provider for each host, and its aggregates and traits."""

from http import HTTPStatus
from uuid import UUID

from flask import Flask, abort, g, request
from pydantic import TypeAdapter
from werkzeug import Response

from doctor.simulator.aggregates import Aggregates
from doctor.simulator.api import placement_versions as versions
from doctor.simulator.api.common import (
    Body,
    Json,
    json_response,
    new_app,
    require_admin,
    self_link,
)
from doctor.simulator.api.placement_room import create_routes, find_provider
from doctor.simulator.cloud import Cloud
from doctor.simulator.identity import Identity
from doctor.simulator.records import Provider, Service, hypervisor_name


class _Aggregates(Body):
    aggregates: list[UUID]
    resource_provider_generation: int


class _Traits(Body):
    traits: list[str]
    resource_provider_generation: int


def create_app(
    cloud: Cloud, aggregates: Aggregates, identity: Identity
) -> Flask:
    app = new_app(_error_response)
    app.register_blueprint(create_routes(cloud, identity))

    @app.before_request
    def choose_version() -> None:
        g.version = versions.negotiate()

    @app.after_request
    def name_version(response: Response) -> Response:
        if 'version' in g:
            response.headers[versions.HEADER] = f'placement 1.{g.version}'
        return response

    def admit(rule: str, since: int) -> None:
        require_admin(identity, f'placement:resource_providers:{rule}')
        if g.version < since:
            abort(404, 'The resource could not be found.')

    @app.get('/')
    def list_versions() -> Json:
        version = {
            'id': 'v1.0',
            'status': 'CURRENT',
            'min_version': '1.0',
            'max_version': f'1.{versions.LATEST}',
            'links': self_link('/'),
        }
        return {'versions': [version]}

    @app.get('/resource_providers')
    def list_providers() -> Json:
        admit('list', since=0)
        member_of = versions.MemberOf(g.version)
        name = request.args.get('name')
        providers = [
            _provider_view(service)
            for service in cloud.services()
            if name in (None, hypervisor_name(service.host))
            and member_of.admits(service.provider.aggregates)
        ]
        return {'resource_providers': providers}

    @app.get('/resource_providers/<provider_id>/aggregates')
    def show_aggregates(provider_id: str) -> Json:
        admit('aggregates:list', since=versions.AGGREGATES)
        return _aggregates_view(find_provider(cloud, provider_id).provider)

    @app.put('/resource_providers/<provider_id>/aggregates')
    def replace_aggregates(provider_id: str) -> Json:
        admit('aggregates:update', since=versions.AGGREGATES)
        host = find_provider(cloud, provider_id).host
        ids, generation = _read_aggregates(request.get_data())
        if len(set(ids)) < len(ids):
            abort(400, 'aggregates has non-unique elements')
        provider = cloud.set_aggregates(host, map(str, ids), generation)
        return _aggregates_view(provider)

    @app.get('/resource_providers/<provider_id>/traits')
    def show_traits(provider_id: str) -> Json:
        admit('traits:list', since=versions.TRAITS)
        service = find_provider(cloud, provider_id)
        return {
            'traits': aggregates.traits(service.host),
            'resource_provider_generation': service.provider.generation,
        }

    @app.put('/resource_providers/<provider_id>/traits')
    def replace_traits(provider_id: str) -> Json:
        admit('traits:update', since=versions.TRAITS)
        host = find_provider(cloud, provider_id).host
        body = _Traits.model_validate_json(request.get_data())
        aggregates.set_traits(
            host, body.traits, body.resource_provider_generation
        )
        return show_traits(provider_id)

    return app


def _read_aggregates(data: bytes) -> tuple[list[UUID], int | None]:
    if g.version < versions.GENERATIONS:
        return TypeAdapter(list[UUID]).validate_json(data), None
    body = _Aggregates.model_validate_json(data)
    return body.aggregates, body.resource_provider_generation


def _error_response(status: int, message: str) -> Response:
    stale = status == HTTPStatus.CONFLICT
    code = 'concurrent_update' if stale else 'undefined_code'
    error = {
        'status': status,
        'title': HTTPStatus(status).phrase,
        'detail': message,
    }
    if g.get('version', 0) >= versions.ERROR_CODES:
        error['code'] = f'placement.{code}'
    if status == HTTPStatus.NOT_ACCEPTABLE:
        error |= {'min_version': '1.0', 'max_version': f'1.{versions.LATEST}'}
    return json_response(status, {'errors': [error]})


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
    view: Json = {'aggregates': provider.aggregates}
    if g.version >= versions.GENERATIONS:
        view['resource_provider_generation'] = provider.generation
    return view
