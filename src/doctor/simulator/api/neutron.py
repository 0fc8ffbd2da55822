"""Neutron: ports, their bindings and their data plane status."""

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
    LoosePort,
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
    'binding:vnic_type',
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
        ports = _visible_ports(cloud, authenticate(identity))
        remaining = after_marker(ports, lambda port: port['id'])
        matching = [port for port in remaining if _matches_query(port)]
        return paginate('ports', matching, dict, page_size)

    @app.get('/v2.0/ports/<port_id>')
    def show_port(port_id: str) -> Json:
        return {'port': _find(cloud, port_id, authenticate(identity))}

    @app.put('/v2.0/ports/<port_id>')
    def update_port(port_id: str) -> Json:
        caller = authenticate(identity)
        port = _find(cloud, port_id, caller)
        changes = _PortUpdate.model_validate_json(request.get_data()).port
        require_admin(identity, 'update_port:data_plane_status')
        account = caller.account
        context = new_context(
            user_id=account.user_id, project_id=account.project_id
        )
        asked = {'id': port_id, 'port': changes.model_dump()}
        notifier.port_event('update.start', asked, context)
        status = changes.data_plane_status
        if any(loose.id == port_id for loose in cloud.loose_ports()):
            cloud.change_port(port_id, data_plane_status=status)
        else:
            cloud.set_data_plane_status(port['device_id'], status)
        reply = {'port': _find(cloud, port_id, caller)}
        notifier.port_event('update.end', reply, context)
        return reply

    return app


def _error_response(status: int, message: str) -> Response:
    kind = 'HTTP' + HTTPStatus(status).phrase.replace(' ', '')
    error = {'type': kind, 'message': message, 'detail': ''}
    return json_response(status, {'NeutronError': error})


def _visible_ports(cloud: Cloud, caller: Token) -> list[Json]:
    ports = [
        *map(_server_port_view, cloud.servers()),
        *map(_port_view, cloud.loose_ports()),
    ]
    if not caller.is_admin:
        for port in ports:
            del port['binding:host_id'], port['binding:vif_type']
    return [port for port in ports if caller.may_see(port['project_id'])]


def _find(cloud: Cloud, port_id: str, caller: Token) -> Json:
    for port in _visible_ports(cloud, caller):
        if port['id'] == port_id:
            return port
    abort(404, f'Port {port_id} could not be found.')


def _matches_query(port: Json) -> bool:
    return all(
        port.get(key) in request.args.getlist(key)
        for key in _FILTERS
        if key in request.args
    )


def _server_port_view(server: Server) -> Json:
    port = server.port
    subnet_id = str(stable_id('subnet', port.network_id))
    plugged = server.power_state in (PowerState.RUNNING, PowerState.PAUSED)
    view = _port_view(
        LoosePort(
            id=port.id,
            project_id=server.project_id,
            network_id=port.network_id,
            mac_address=port.mac,
            status='ACTIVE' if plugged else 'DOWN',
            host=server.host or '',
            vif_type='ovs' if server.host else 'unbound',
            device_id=server.id,
            device_owner=f'compute:{ZONE}',
            data_plane_status=port.data_plane_status,
            revision=port.revision,
        )
    )
    view['fixed_ips'] = [{'subnet_id': subnet_id, 'ip_address': port.address}]
    return view


def _port_view(port: LoosePort) -> Json:
    return {
        'id': port.id,
        'name': port.name,
        'project_id': port.project_id,
        'tenant_id': port.project_id,
        'network_id': port.network_id,
        'mac_address': port.mac_address,
        'fixed_ips': [],
        'device_id': port.device_id,
        'device_owner': port.device_owner,
        'admin_state_up': port.admin_state_up,
        'status': port.status,
        'data_plane_status': port.data_plane_status,
        'revision_number': port.revision,
        'binding:host_id': port.host,
        'binding:vif_type': port.vif_type,
        'binding:vnic_type': port.vnic_type,
        'security_groups': [],
        'tags': [],
    }
