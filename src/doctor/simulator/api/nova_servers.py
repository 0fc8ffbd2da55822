"""Nova's servers: listing, showing, acting on and deleting them."""

import hashlib
import re
from collections.abc import Iterator
from datetime import UTC, datetime
from http import HTTPStatus
from typing import Any, Literal

from flask import Blueprint, abort, request
from pydantic import TypeAdapter
from werkzeug import Response

from doctor.simulator import actions
from doctor.simulator.api.common import (
    Body,
    Json,
    authenticate,
    paginate,
    require_admin,
    self_link,
)
from doctor.simulator.cloud import Cloud
from doctor.simulator.identity import Identity, Token
from doctor.simulator.records import FLAVOR, IMAGE_ID, ZONE, Server
from doctor.simulator.times import naive, zulu

_ACTION_BODY = TypeAdapter(dict[str, Any])
_MIGRATE = 'os_compute_api:os-migrate-server'


class _Reset(Body):
    state: Literal['active', 'error']


class _Reboot(Body):
    type: Literal['HARD', 'Hard', 'hard', 'SOFT', 'Soft', 'soft']

    def action(self) -> actions.Action:
        hard = self.type.upper() == 'HARD'
        return actions.HARD_REBOOT if hard else actions.SOFT_REBOOT


class _LiveMigration(Body):
    host: None  # the simulator always lets its scheduler choose
    block_migration: Literal['auto'] | bool


def create_routes(
    cloud: Cloud, identity: Identity, page_size: int
) -> Blueprint:
    routes = Blueprint('servers', __name__)

    @routes.get('/servers')
    @routes.get('/servers/detail')
    def list_servers() -> Json:
        caller = authenticate(identity)
        if not caller.scoped:
            abort(403, 'Listing servers takes a token with a project.')
        if _wants_all_projects():
            require_admin(
                identity, 'os_compute_api:servers:detail:get_all_tenants'
            )
        servers = _search(cloud, caller)
        if not request.path.endswith('/detail'):
            return paginate('servers', servers, _summary, page_size)
        return paginate(
            'servers',
            servers,
            lambda server: _detail(cloud, server, caller),
            page_size,
        )

    @routes.get('/servers/<server_id>')
    def show_server(server_id: str) -> Json:
        caller = authenticate(identity)
        server = find_server(cloud, server_id, caller)
        groups = {'server_groups': list(filter(None, [server.group_id]))}
        return {'server': _detail(cloud, server, caller) | groups}

    @routes.delete('/servers/<server_id>')
    def delete_server(server_id: str) -> Response:
        find_server(cloud, server_id, authenticate(identity))
        cloud.request(server_id, actions.DELETE)
        return Response(status=HTTPStatus.NO_CONTENT)

    @routes.post('/servers/<server_id>/action')
    def act(server_id: str) -> Response:
        find_server(cloud, server_id, authenticate(identity))
        match _ACTION_BODY.validate_json(request.get_data()):
            case {'os-resetState': arguments}:
                require_admin(
                    identity, 'os_compute_api:os-admin-actions:reset_state'
                )
                vm_state = _Reset.model_validate(arguments).state
                cloud.reset_state(server_id, vm_state)
            case {'reboot': arguments}:
                reboot = _Reboot.model_validate(arguments).action()
                cloud.request(server_id, reboot)
            case {'os-start': _}:
                cloud.request(server_id, actions.START)
            case {'os-stop': _}:
                cloud.request(server_id, actions.STOP)
            case {'os-migrateLive': arguments}:
                require_admin(identity, f'{_MIGRATE}:migrate_live')
                _LiveMigration.model_validate(arguments)
                cloud.live_migrate(server_id)
            case {'migrate': arguments}:
                require_admin(identity, f'{_MIGRATE}:migrate')
                Body.model_validate(arguments or {})
                cloud.migrate(server_id)
            case {'confirmResize': _}:
                cloud.confirm(server_id)
                return Response(status=HTTPStatus.NO_CONTENT)
            case {'evacuate': arguments}:
                require_admin(identity, 'os_compute_api:os-evacuate')
                Body.model_validate(arguments)
                cloud.evacuate(server_id)
                return Response(status=HTTPStatus.OK)
            case body:
                abort(400, f'There is no such action: {", ".join(body)}')
        return Response(status=HTTPStatus.ACCEPTED)

    return routes


def find_server(cloud: Cloud, server_id: str, caller: Token) -> Server:
    try:
        server = cloud.server(server_id)
    except KeyError:
        pass
    else:
        if not server.deleted and caller.may_see(server.project_id):
            return server
    abort(404, f'Instance {server_id} could not be found.')


def _wants_all_projects() -> bool:
    value = request.args.get('all_tenants', 'false')
    return value.lower() not in ('0', 'false', 'no', 'off')


def _search(cloud: Cloud, caller: Token) -> Iterator[Server]:
    """Return the servers that the query asks for, newest first."""
    query = request.args
    project_id: str | None = caller.account.project_id
    if _wants_all_projects():
        project_id = query.get('project_id') or query.get('tenant_id')
    # Others are not refused this filter: it is silently dropped.
    host = query.get('host') if caller.is_admin else None
    statuses = {status.upper() for status in query.getlist('status')}
    try:
        name = re.compile(query.get('name', ''))
    except re.error:
        abort(400, 'name is not a regular expression')
    try:
        marker = cloud.server(query['marker']) if 'marker' in query else None
    except KeyError:
        abort(400, f'marker [{query["marker"]}] not found')
    try:  # Nova would add the servers that were deleted since
        since = datetime.fromisoformat(
            query.get('changes-since', '0001-01-01')
        )
    except ValueError:
        abort(400, 'changes-since is not a time')
    since = since.replace(tzinfo=since.tzinfo or UTC)
    return (
        server
        for server in cloud.servers_before(marker, host)
        if project_id in (None, server.project_id)
        and server.vm_state != 'soft-delete'
        and (not statuses or actions.status_of(server) in statuses)
        and name.search(server.name)
        and server.updated_at >= since
    )


def _summary(server: Server) -> Json:
    links = self_link(f'/v2.1/servers/{server.id}')
    return {'id': server.id, 'name': server.name, 'links': links}


def _detail(cloud: Cloud, server: Server, caller: Token) -> Json:
    address = {
        'version': 4,
        'addr': server.port.address,
        'OS-EXT-IPS:type': 'fixed',
        'OS-EXT-IPS-MAC:mac_addr': server.port.mac,
    }
    view: Json = _summary(server) | {
        'tenant_id': server.project_id,
        'user_id': server.user_id,
        'status': actions.status_of(server),
        'OS-EXT-STS:vm_state': server.vm_state,
        'OS-EXT-STS:task_state': server.task_state,
        'OS-EXT-STS:power_state': server.power_state,
        'OS-EXT-AZ:availability_zone': ZONE,
        'hostId': _host_id(server),
        'addresses': {server.port.network_name: [address]},
        'flavor': {
            'original_name': FLAVOR.name,
            'vcpus': FLAVOR.vcpus,
            'ram': FLAVOR.memory_mb,
            'disk': FLAVOR.root_gb,
            'ephemeral': FLAVOR.ephemeral_gb,
            'swap': 0,
            'extra_specs': {},
        },
        'image': '' if server.volume_backed else {'id': IMAGE_ID},
        'created': zulu(server.created_at),
        'updated': zulu(server.updated_at),
        'OS-SRV-USG:launched_at': naive(server.created_at),
        'os-extended-volumes:volumes_attached': [],
        'locked': False,
        'metadata': server.metadata,
        'tags': [],
    }
    if caller.is_admin:
        view |= {
            'OS-EXT-SRV-ATTR:host': server.host,
            'OS-EXT-SRV-ATTR:hypervisor_hostname': server.node,
            'OS-EXT-SRV-ATTR:instance_name': server.instance_name,
            'host_status': _host_status(cloud, server),
        }
    return view


def _host_id(server: Server) -> str:
    """Tell a project which of its servers share a host, but not which host."""
    if server.host is None:
        return ''
    salted = server.project_id + server.host
    return hashlib.sha224(salted.encode()).hexdigest()


def _host_status(cloud: Cloud, server: Server) -> str:
    if server.host is None:
        return ''
    service = cloud.service(server.host)
    if service.forced_down:
        return 'DOWN'
    if service.disabled:
        return 'MAINTENANCE'
    return 'UP' if service.is_up(cloud.now()) else 'UNKNOWN'
