"""A Redfish BMC for each host, as systems of one service."""

import threading
import time
import uuid
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from flask import Flask, abort, request
from werkzeug import Response

from doctor.simulator.api.common import Body, Json, json_response, new_app
from doctor.simulator.cloud import Cloud

USERNAME = 'operator'
PASSWORD = 'simulated-bmc-secret'  # noqa: S105
SYSTEMS = '/redfish/v1/Systems'

# The threads are shared with the other APIs, so silence cannot last for ever.
_LONGEST_SILENCE = 15


class Command(NamedTuple):
    kind: str  # 'ForceOff' or 'On'
    at: float  # by time.monotonic()


@dataclass
class Bmc:
    """Set a field to make trouble."""

    machine: str  # the host to whose power it is wired
    serial: str | None  # None: it gives no UUID either
    delay: float = 0  # seconds from a command to its effect
    silent: bool = False  # answers nothing and does nothing
    refusing: bool = False  # answers commands with an error
    ignoring: bool = False  # accepts commands and does nothing
    says: str | None = None  # a PowerState in place of the true one
    commands: list[Command] = field(default_factory=list)  # heeded or not
    reads: int = 0
    # By time.monotonic(), its first "Off" since it last said otherwise.
    first_off_at: float | None = None


class _Reset(Body):
    ResetType: Literal['ForceOff', 'On']


class Bmcs(dict[str, Bmc]):
    """By host."""

    def __init__(self, cloud: Cloud) -> None:
        hosts = [service.host for service in cloud.services()]
        super().__init__({h: Bmc(h, f'SN-{h.upper()}') for h in hosts})
        self.closed = threading.Event()
        self._cloud = cloud

    def reach(self, host: str) -> Bmc:
        bmc = self.get(host) or abort(404, f'There is no system {host}')
        if bmc.silent:
            end = time.monotonic() + _LONGEST_SILENCE
            while bmc.silent and time.monotonic() < end:
                if self.closed.wait(0.02):
                    break
            abort(503, 'The BMC was restarting')
        return bmc

    def read(self, bmc: Bmc) -> str:
        powered = self._cloud.service(bmc.machine).powered
        state = bmc.says or ('On' if powered else 'Off')
        since = bmc.first_off_at or time.monotonic()
        bmc.first_off_at = since if state == 'Off' else None
        bmc.reads += 1
        return state

    def obey(self, bmc: Bmc, kind: str) -> None:
        bmc.commands.append(Command(kind, time.monotonic()))
        if bmc.refusing:
            abort(500, 'The BMC cannot do that now')
        if bmc.ignoring:
            return
        change = bmc.machine, kind == 'On'
        if bmc.delay:
            timer = threading.Timer(bmc.delay, self._cloud.set_power, change)
            timer.daemon = True
            timer.start()
        else:
            self._cloud.set_power(*change)


def error_response(status: int, message: str) -> Response:
    error = {'code': 'Base.1.0.GeneralError', 'message': message}
    return json_response(status, {'error': error})


def create_app(bmcs: Bmcs) -> Flask:
    """To be mounted at /redfish."""
    app = new_app(error_response)

    @app.before_request
    def authenticate() -> None:
        login = request.authorization
        given = login and (login.username, login.password)
        if request.endpoint != 'root' and given != (USERNAME, PASSWORD):
            abort(401, 'The user name or the password is wrong')

    @app.get('/v1/')
    def root() -> Json:
        return {
            'Id': 'RootService',
            'Name': 'Simulated BMCs',
            'RedfishVersion': '1.6.0',
            'Systems': {'@odata.id': SYSTEMS},
        }

    @app.get('/v1/Systems')
    def systems() -> Json:
        members = [{'@odata.id': f'{SYSTEMS}/{host}'} for host in bmcs]
        return {'Name': 'Systems', 'Members': members}

    @app.get('/v1/Systems/<host>')
    def system(host: str) -> Json:
        bmc, path = bmcs.reach(host), f'{SYSTEMS}/{host}'
        serial = bmc.serial
        action = {
            'target': f'{path}/Actions/ComputerSystem.Reset',
            'ResetType@Redfish.AllowableValues': ['On', 'ForceOff'],
        }
        return {
            '@odata.id': path,
            'Id': host,
            'Name': host,
            'SerialNumber': serial,
            'UUID': serial and str(uuid.uuid5(uuid.NAMESPACE_OID, serial)),
            'PowerState': bmcs.read(bmc),
            'Actions': {'#ComputerSystem.Reset': action},
        }

    @app.post('/v1/Systems/<host>/Actions/ComputerSystem.Reset')
    def reset(host: str) -> Response:
        kind = _Reset.model_validate_json(request.get_data()).ResetType
        bmcs.obey(bmcs.reach(host), kind)
        return Response(status=204)

    return app
