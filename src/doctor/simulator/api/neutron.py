"""Neutron: ports, their bindings and their data plane status."""

from collections.abc import Iterator
from contextlib import suppress
from http import HTTPStatus

from flask import Flask, abort, request
from werkzeug import Response

from doctor.simulator.api import neutron_topology
from doctor.simulator.api.common import (
    Body,
    Json,
    authenticate,
    json_response,
    new_app,
    paginate,
    require_admin,
    self_link,
)
from doctor.simulator.cloud import Cloud
from doctor.simulator.identity import Identity, Token
from doctor.simulator.networking import StalePortError, port_view
from doctor.simulator.notifications import Notifier, new_context
from doctor.simulator.records import DataPlaneStatus, Port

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
    neutron_topology.add_routes(app, cloud, identity)

    @app.before_request
    def intercept() -> Response | None:
        hook = cloud.before_neutron
        if hook and (status := hook(request.method, request.path)):
            return _error_response(status, HTTPStatus(status).phrase)
        return None

    @app.get('/')
    def list_versions() -> Json:
        links = self_link('/v2.0/')
        version = {'id': 'v2.0', 'status': 'CURRENT', 'links': links}
        return {'versions': [version]}

    @app.get('/v2.0/extensions/<alias>')
    def show_extension(alias: str) -> Json:
        authenticate(identity)
        off = alias == 'data-plane-status' and not cloud.has_data_plane_status
        if off or alias not in _EXTENSIONS:
            abort(404, f'Extension with alias {alias} does not exist')
        return {'extension': {'alias': alias, 'name': _EXTENSIONS[alias]}}

    @app.get('/v2.0/ports')
    def list_ports() -> Json:
        caller = authenticate(identity)
        return paginate('ports', _search(cloud, caller), dict, page_size)

    @app.get('/v2.0/ports/<port_id>')
    def show_port(port_id: str) -> Json:
        return {'port': _find(cloud, port_id, authenticate(identity))}

    @app.put('/v2.0/ports/<port_id>')
    def update_port(port_id: str) -> Json:
        caller = authenticate(identity)
        _find(cloud, port_id, caller)
        if not cloud.has_data_plane_status:
            abort(400, "Unrecognized attribute(s) 'data_plane_status'")
        changes = _PortUpdate.model_validate_json(request.get_data()).port
        require_admin(identity, 'update_port:data_plane_status')
        account = caller.account
        context = new_context(
            user_id=account.user_id, project_id=account.project_id
        )
        asked = {'id': port_id, 'port': changes.model_dump()}
        notifier.port_event('update.start', asked, context)
        try:
            status = changes.data_plane_status
            cloud.set_data_plane_status(port_id, status, _required_revision())
        except StalePortError:
            abort(412, f'Constrained to another revision of {port_id}')
        reply = {'port': _find(cloud, port_id, caller)}
        notifier.port_event('update.end', reply, context)
        return reply

    return app


def _error_response(status: int, message: str) -> Response:
    kind = 'HTTP' + HTTPStatus(status).phrase.replace(' ', '')
    error = {'type': kind, 'message': message, 'detail': ''}
    return json_response(status, {'NeutronError': error})


def _required_revision() -> int | None:
    name, _, number = request.headers.get('If-Match', '').partition('=')
    if name != 'revision_number':
        return None
    if not number.isdecimal():
        abort(400, 'Revision number etag must be revision_number=<int>')
    return int(number)


def _search(cloud: Cloud, caller: Token) -> Iterator[Json]:
    query = {k: v for k in _FILTERS if (v := request.args.getlist(k))}
    among, marker = None, request.args.get('marker')
    if 'id' in query:
        among = cloud.servers_of_ports(query['id'])
    elif (hosts := query.get('binding:host_id')) and all(hosts):
        among = [server for host in hosts for server in cloud.servers(host)]
    try:
        ports = cloud.ports_after(marker, among)
    except KeyError:
        abort(400, f'marker [{marker}] not found')
    visible = (port for port in ports if caller.may_see(port.project_id))
    return (
        view
        for view in (_view(cloud, port, caller) for port in visible)
        if all(view.get(key) in values for key, values in query.items())
    )


def _view(cloud: Cloud, port: Port, caller: Token) -> Json:
    view = port_view(port)
    if not cloud.has_data_plane_status:
        del view['data_plane_status']
    if not caller.is_admin:
        for key in 'binding:host_id', 'binding:vif_type', 'binding:profile':
            del view[key]
    return view


def _find(cloud: Cloud, port_id: str, caller: Token) -> Json:
    with suppress(KeyError):
        if caller.may_see((port := cloud.port(port_id)).project_id):
            return _view(cloud, port, caller)
    abort(404, f'Port {port_id} could not be found.')
