"""Neutron: the servers' ports and their data plane status."""

from http import HTTPStatus

from flask import Flask, abort, request
from werkzeug import Response

from doctor.simulator.api.common import (
    Body,
    Json,
    after_marker,
    authenticate,
    json_response,
    new_app,
    paginate,
    require_admin,
    self_link,
)
from doctor.simulator.cloud import Cloud
from doctor.simulator.identity import Identity, Token
from doctor.simulator.notifications import Notifier, new_context
from doctor.simulator.records import (
    ZONE,
    DataPlaneStatus,
    PowerState,
    Server,
    stable_id,
)

_EXTENSIONS = {
    'binding': 'Port Binding',
    'data-plane-status': 'Port data plane status extension',
}
_FILTERS = (
    'id',
    'name',
    'binding:host_id',
    'device_id',
    'device_owner',
    'network_id',
    'project_id',
    'status',
)


class _PortChanges(Body):
    data_plane_status: DataPlaneStatus


class _PortUpdate(Body):
    port: _PortChanges


def create_app(
    cloud: Cloud, identity: Identity, notifier: Notifier, page_size: int
) -> Flask:
    app = new_app(_error_response)

    @app.get('/')
    def list_versions() -> Json:
        links = self_link('/v2.0/')
        version = {'id': 'v2.0', 'status': 'CURRENT', 'links': links}
        return {'versions': [version]}

    @app.get('/v2.0/extensions/<alias>')
    def show_extension(alias: str) -> Json:
        authenticate(identity)
        if alias not in _EXTENSIONS:
            abort(404, f'Extension with alias {alias} does not exist')
        return {'extension': {'alias': alias, 'name': _EXTENSIONS[alias]}}

    @app.get('/v2.0/ports')
    def list_ports() -> Json:
        caller = authenticate(identity)
        ports = [
            _port_view(server, caller)
            for server in cloud.servers()
            if caller.may_see(server.project_id)
        ]
        remaining = after_marker(ports, lambda port: port['id'])
        matching = [port for port in remaining if _matches_query(port)]
        return paginate('ports', matching, dict, page_size)

    @app.get('/v2.0/ports/<port_id>')
    def show_port(port_id: str) -> Json:
        caller = authenticate(identity)
        return {'port': _port_view(_find(cloud, port_id, caller), caller)}

    @app.put('/v2.0/ports/<port_id>')
    def update_port(port_id: str) -> Json:
        caller = authenticate(identity)
        server = _find(cloud, port_id, caller)
        changes = _PortUpdate.model_validate_json(request.get_data()).port
        require_admin(identity, 'update_port:data_plane_status')
        account = caller.account
        context = new_context(
            user_id=account.user_id, project_id=account.project_id
        )
        asked = {'id': port_id, 'port': changes.model_dump()}
        notifier.port_event('update.start', asked, context)
        server = cloud.set_data_plane_status(
            server.id, changes.data_plane_status
        )
        reply = {'port': _port_view(server, caller)}
        notifier.port_event('update.end', reply, context)
        return reply

    return app


def _error_response(status: int, message: str) -> Response:
    kind = 'HTTP' + HTTPStatus(status).phrase.replace(' ', '')
    error = {'type': kind, 'message': message, 'detail': ''}
    return json_response(status, {'NeutronError': error})


def _find(cloud: Cloud, port_id: str, caller: Token) -> Server:
    for server in cloud.servers():
        if server.port.id == port_id and caller.may_see(server.project_id):
            return server
    abort(404, f'Port {port_id} could not be found.')


def _matches_query(port: Json) -> bool:
    return all(
        port.get(key) in request.args.getlist(key)
        for key in _FILTERS
        if key in request.args
    )


def _port_view(server: Server, caller: Token) -> Json:
    port = server.port
    subnet_id = str(stable_id('subnet', port.network_id))
    plugged = server.power_state in (PowerState.RUNNING, PowerState.PAUSED)
    view = {
        'id': port.id,
        'name': '',
        'project_id': server.project_id,
        'tenant_id': server.project_id,
        'network_id': port.network_id,
        'mac_address': port.mac,
        'fixed_ips': [{'subnet_id': subnet_id, 'ip_address': port.address}],
        'device_id': server.id,
        'device_owner': f'compute:{ZONE}',
        'admin_state_up': True,
        'status': 'ACTIVE' if plugged else 'DOWN',
        'data_plane_status': port.data_plane_status,
        'revision_number': port.revision,
        'binding:vnic_type': 'normal',
        'security_groups': [],
        'tags': [],
    }
    if caller.is_admin:
        view['binding:host_id'] = server.host or ''
    return view
