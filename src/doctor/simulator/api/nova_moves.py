"""Nova's migration records, instance actions and server groups."""

from datetime import datetime

from flask import Blueprint, abort, request

from doctor.simulator.actions import MOVES
from doctor.simulator.api.common import (
    Json,
    after_marker,
    authenticate,
    paginate,
    require_admin,
    whole_number,
)
from doctor.simulator.api.nova_servers import find_server
from doctor.simulator.cloud import Cloud
from doctor.simulator.identity import Identity
from doctor.simulator.records import Group, Migration
from doctor.simulator.times import naive


def create_routes(
    cloud: Cloud, identity: Identity, page_size: int
) -> Blueprint:
    routes = Blueprint('moves', __name__)

    @routes.get('/os-migrations')
    def list_migrations() -> Json:
        require_admin(identity, 'os_compute_api:os-migrations:index')
        query = request.args
        since = query.get('changes-since')
        found = cloud.migrations(
            query.get('instance_uuid'), query.get('source_compute')
        )
        matching = [
            each
            for each in after_marker(found[::-1], lambda each: each.id)
            if query.get('host', each.source)
            in (each.source, each.destination)
            and (not since or each.updated_at >= datetime.fromisoformat(since))
            and query.get('migration_type', each.kind) == each.kind
            and query.get('status', each.status) == each.status
        ]
        return paginate(
            'migrations', matching, _migration_view, page_size, key='uuid'
        )

    # Only moves are logged as actions.
    @routes.get('/servers/<server_id>/os-instance-actions')
    def list_actions(server_id: str) -> Json:
        find_server(cloud, server_id, authenticate(identity))
        moves = cloud.migrations(server_id, recorded=False)
        return {'instanceActions': [_action_view(m) for m in reversed(moves)]}

    @routes.get('/servers/<server_id>/os-instance-actions/<request_id>')
    def show_action(server_id: str, request_id: str) -> Json:
        caller = authenticate(identity)
        find_server(cloud, server_id, caller)
        for move in cloud.migrations(server_id, recorded=False):
            action = _action_view(move)
            if action['request_id'] == request_id:
                events = [_event_view(move, caller.is_admin)]
                return {'instanceAction': action | {'events': events}}
        abort(404, f'Action {request_id} not found')

    @routes.get('/os-server-groups')
    def list_groups() -> Json:
        caller = authenticate(identity)
        # Others are not refused: they get their own.
        everybody = caller.is_admin and 'all_projects' in request.args
        groups = [
            group
            for group in cloud.groups()
            if everybody or _owner(cloud, group) == caller.account.project_id
        ]
        limit = min(whole_number('limit') or page_size, page_size)
        page = groups[whole_number('offset') :][:limit]
        return {'server_groups': [_group_view(cloud, each) for each in page]}

    @routes.get('/os-server-groups/<group_id>')
    def show_group(group_id: str) -> Json:
        caller = authenticate(identity)
        for group in cloud.groups():
            if group.id == group_id and caller.may_see(
                _owner(cloud, group) or ''
            ):
                return {'server_group': _group_view(cloud, group)}
        abort(404, f'Instance group {group_id} could not be found.')

    return routes


def _migration_view(move: Migration) -> Json:
    return {
        'id': move.number,
        'uuid': move.id,
        'instance_uuid': move.server_id,
        'migration_type': move.kind,
        'status': move.status,
        'source_compute': move.source,
        'dest_compute': move.destination,
        'created_at': naive(move.created_at),
        'updated_at': naive(move.updated_at),
    }


def _action_view(move: Migration) -> Json:
    return {
        'action': MOVES[move.kind].action,
        'instance_uuid': move.server_id,
        'request_id': f'req-{move.id}',
        'message': 'Error' if move.failure else None,
        'start_time': naive(move.created_at),
    }


def _event_view(move: Migration, with_details: bool) -> Json:
    result = 'Error' if move.failure else 'Success'
    event: Json = {
        'event': MOVES[move.kind].event,
        'result': None if move.stage else result,
        'start_time': naive(move.created_at),
    }
    if with_details:
        event['details'] = move.failure
    return event


def _owner(cloud: Cloud, group: Group) -> str | None:
    return cloud.server(group.members[0]).project_id if group.members else None


def _group_view(cloud: Cloud, group: Group) -> Json:
    limited = group.max_per_host > 1
    return {
        'id': group.id,
        'name': f'group-{group.id[:8]}',
        'project_id': _owner(cloud, group),
        'policy': group.policy,
        'rules': {'max_server_per_host': group.max_per_host}
        if limited
        else {},
        'members': [m for m in group.members if not cloud.server(m).deleted],
    }
