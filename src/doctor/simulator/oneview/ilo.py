"""The Redfish by which Ironic powers the appliance's servers. It asks for no
login, and like a real iLO it knows nothing of profiles."""

from flask import Flask, abort, request
from werkzeug import Response

from doctor.simulator.api.common import new_app
from doctor.simulator.api.redfish import error_response
from doctor.simulator.oneview.appliance import Appliance, Json

_SYSTEMS = '/redfish/v1/Systems'
_RESETS = {
    'On': 'On',
    'ForceRestart': 'On',
    'GracefulRestart': 'On',
    'Nmi': 'On',
    'ForceOff': 'Off',
    'GracefulShutdown': 'Off',
}


def create_app(appliance: Appliance) -> Flask:
    app = new_app(error_response)
    boots: dict[str, Json] = {}

    def server(id: str) -> Json:
        uri = f'/rest/server-hardware/{id}'
        return appliance.servers.get(uri) or abort(404)

    @app.get('/redfish/v1/')
    def root() -> Json:
        return {
            'Id': 'RootService',
            'Name': 'iLO',
            'RedfishVersion': '1.6.0',
            'Systems': {'@odata.id': _SYSTEMS},
        }

    @app.get(f'{_SYSTEMS}/<id>')
    def show(id: str) -> Json:
        reset = {
            'target': f'{request.path}/Actions/ComputerSystem.Reset',
            'ResetType@Redfish.AllowableValues': list(_RESETS),
        }
        boot = {
            'BootSourceOverrideEnabled': 'Disabled',
            'BootSourceOverrideMode': 'UEFI',
            'BootSourceOverrideTarget': 'None',
            'BootSourceOverrideTarget@Redfish.AllowableValues': ['Pxe', 'Hdd'],
        }
        return {
            '@odata.id': request.path,
            'Id': id,
            'Name': server(id)['name'],
            'Manufacturer': 'HPE',
            'PowerState': server(id)['powerState'],
            'Boot': boot | boots.get(id, {}),
            'Actions': {'#ComputerSystem.Reset': reset},
        }

    @app.patch(f'{_SYSTEMS}/<id>')
    def change(id: str) -> Response:
        server(id)
        boots.setdefault(id, {}).update(request.get_json().get('Boot', {}))
        return Response(status=204)

    @app.post(f'{_SYSTEMS}/<id>/Actions/ComputerSystem.Reset')
    def reset(id: str) -> Response:
        power = _RESETS.get(request.get_json().get('ResetType')) or abort(400)
        server(id)['powerState'] = power
        return Response(status=204)

    return app
