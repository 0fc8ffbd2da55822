"""Nova's host aggregates, without zones or metadata. For admins."""

from typing import Annotated

from flask import Blueprint, abort, request
from pydantic import Field

from doctor.simulator.aggregates import Aggregate, Aggregates
from doctor.simulator.api.common import Body, Json, require_admin
from doctor.simulator.identity import Identity


class _Fields(Body):
    name: Annotated[str, Field(min_length=1, max_length=255)]
    availability_zone: None = None


class _Creation(Body):
    aggregate: _Fields


class _Host(Body):
    host: str


class _Action(Body):
    add_host: _Host | None = None
    remove_host: _Host | None = None


def create_routes(aggregates: Aggregates, identity: Identity) -> Blueprint:
    routes = Blueprint('aggregates', __name__)

    @routes.before_request
    def authorize() -> None:
        require_admin(identity, 'os_compute_api:os-aggregates')

    def find(id: str) -> Aggregate:
        for aggregate in aggregates.all():
            if str(aggregate.id) == id:
                return aggregate
        abort(404, f'Aggregate {id} could not be found.')

    @routes.get('/os-aggregates')
    def list_aggregates() -> Json:
        return {'aggregates': list(map(_view, aggregates.all()))}

    @routes.post('/os-aggregates')
    def create() -> Json:
        name = _Creation.model_validate_json(request.get_data()).aggregate.name
        return {'aggregate': _view(aggregates.create(name))}

    @routes.get('/os-aggregates/<id>')
    def show(id: str) -> Json:
        return {'aggregate': _view(find(id))}

    @routes.delete('/os-aggregates/<id>')
    def delete(id: str) -> str:
        aggregate = find(id)
        if aggregate.hosts:
            abort(400, f'Cannot remove aggregate {id}: it is not empty.')
        aggregates.delete(aggregate.id)
        return ''

    @routes.post('/os-aggregates/<id>/action')
    def act(id: str) -> Json:
        action = _Action.model_validate_json(request.get_data())
        if not (named := action.add_host or action.remove_host):
            abort(400, "Give 'add_host' or 'remove_host'.")
        change = (
            aggregates.add_host if action.add_host else aggregates.remove_host
        )
        try:
            return {'aggregate': _view(change(find(id).id, named.host))}
        except KeyError:
            abort(404, f'Compute host {named.host} could not be found.')

    return routes


def _view(aggregate: Aggregate) -> Json:
    return {
        'id': aggregate.id,
        'uuid': aggregate.uuid,
        'name': aggregate.name,
        'hosts': aggregate.hosts,
        'availability_zone': None,
        'metadata': {},
        'deleted': False,
    }
