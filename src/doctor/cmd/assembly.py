"""Putting services together, one to a process or all in one."""

import contextlib
import functools
from collections.abc import Callable, Iterable
from typing import NamedTuple

import flask
from oslo_config import cfg

import doctor.inspector.metrics
import doctor.inspector.routes
import doctor.inspector.service
import doctor.maintenance.api
import doctor.maintenance.metrics
import doctor.maintenance.service
import doctor.monitor.probes.api
import doctor.monitor.probes.service
import doctor.notifier.metrics
import doctor.notifier.service
import doctor.provisioning.baremetal.service
import doctor.provisioning.blocks.metrics
import doctor.provisioning.blocks.service
import doctor.provisioning.oneview.service
from doctor.cmd.options import list_rules
from doctor.core import bus_metrics, local_transport, metrics, migrations
from doctor.core.config import ConfigError
from doctor.core.heartbeats import Heartbeat
from doctor.core.http import app, auth, services, status_port
from doctor.core.http.server import Server
from doctor.core.runtime import Part, Runtime, running
from doctor.dashboard import site
from doctor.drivers import session
from doctor.messages import INSPECTOR, MAINTENANCE, NOTIFIER
from doctor.monitor.api import ReportsApi
from doctor.monitor.door import MonitorDoor
from doctor.monitor.drills import records as drills
from doctor.monitor.drills.door import DrillDoor
from doctor.monitor.intake import Intake
from doctor.monitor.purging import purger
from doctor.monitor.tokens import Keyring
from doctor.notifier import api as alarms_api
from doctor.provisioning.baremetal.api import NodesApi
from doctor.provisioning.baremetal.door import EventsDoor
from doctor.provisioning.blocks.api import BlocksApi

_STORED_METRICS: list[metrics.Reader] = [
    functools.partial(bus_metrics.read, (INSPECTOR, NOTIFIER, MAINTENANCE)),
    doctor.inspector.metrics.read,
    doctor.notifier.metrics.read,
    doctor.maintenance.metrics.read,
    doctor.provisioning.blocks.metrics.read,
]


Builder = Callable[[Runtime], list[Part]]


class Door(NamedTuple):
    app: flask.Flask
    parts: list[Part]  # what it needs running behind it


def _monitor_door(runtime: Runtime, intake: Intake | None = None) -> Door:
    conf, keystone = runtime.conf, None
    if auth.is_configured(conf):  # monitors' own tokens need none
        keystone = auth.Keystone(conf, list_rules())
    intake, keyring = intake or Intake(runtime), Keyring(runtime.db)
    reports = MonitorDoor(conf, keyring, intake, keystone)
    routes = [
        *reports.routes(),
        *DrillDoor(runtime, keystone).routes(),
        *EventsDoor(runtime).routes(reports.admit),
    ]
    door = app.create('doctor-monitor', runtime, routes)
    purgers = [purger(runtime), *drills.purgers(runtime.db)]
    return Door(door, [intake, keyring, *purgers])


def _monitor(runtime: Runtime) -> list[Part]:
    door = _monitor_door(runtime, intake := Intake(runtime))
    probes = doctor.monitor.probes.service.parts(runtime, intake)
    return [*door.parts, Server(door.app, runtime.conf, 'monitor'), *probes]


def _api_door(runtime: Runtime) -> Door:
    keystone = auth.Keystone(runtime.conf, list_rules())
    routes = [
        *alarms_api.routes(runtime, keystone),
        *doctor.inspector.routes.routes(runtime, keystone),
        *doctor.maintenance.api.routes(runtime, keystone),
        *ReportsApi(runtime.db).routes(keystone),
        *doctor.monitor.probes.api.routes(runtime.db, keystone),
        *BlocksApi(runtime).routes(keystone),
        *NodesApi(runtime).routes(keystone),
        *services.routes(runtime.db, keystone, SERVICES),
    ]
    door = app.create(
        'doctor-api',
        runtime,
        routes,
        {'/v2': alarms_api.as_aodh_error},
        _STORED_METRICS,
    )
    site.mount(door, keystone)
    return Door(door, [])


def _api(runtime: Runtime) -> list[Part]:
    door = _api_door(runtime)
    return [*door.parts, Server(door.app, runtime.conf, 'api')]


def _provisioning(runtime: Runtime) -> list[Part]:
    return [
        *doctor.provisioning.blocks.service.parts(runtime),
        *doctor.provisioning.baremetal.service.parts(runtime),
        *doctor.provisioning.oneview.service.parts(runtime),
    ]


def _with_heartbeat(name: str, parts: Builder) -> Builder:
    return lambda runtime: [*parts(runtime), Heartbeat(runtime, name)]


DOORS: dict[str, Callable[[Runtime], Door]] = {
    'api': _api_door,
    'monitor': _monitor_door,
}
# The inspector comes last, since it alone may have to wait for Nova.
_PARTS: dict[str, Builder] = {
    'notifier': doctor.notifier.service.parts,
    'api': _api,
    'monitor': _monitor,
    'provisioning': _provisioning,
    'maintenance': doctor.maintenance.service.parts,
    'inspector': doctor.inspector.service.parts,
}
SERVICES = {name: _with_heartbeat(name, of) for name, of in _PARTS.items()}


class Assembly:
    """Checks the configuration when made; does nothing else until run."""

    def __init__(self, conf: cfg.ConfigOpts, names: Iterable[str]) -> None:
        self.runtime = Runtime(conf)
        self.urls: dict[str, str] = {}
        self._parts: list[Part] = [self.runtime]
        names = list(names)
        if len(names) < len(SERVICES):
            require_shared_infrastructure(self.runtime)
        for name in names:
            for part in SERVICES[name](self.runtime):
                self._parts.append(part)
                if isinstance(part, Server):
                    self.urls[name] = part.url
        if not self.urls:  # first, as a service may be long in starting
            port = status_port.StatusPort(self.runtime, names[0])
            self._parts.insert(1, port)
        check_accounts(conf)
        # A shared database is upgraded by its operator, and only once.
        if self.runtime.db.is_sqlite:
            migrations.upgrade(self.runtime.db)
        migrations.require_current(self.runtime.db)

    def running(self) -> contextlib.AbstractContextManager[None]:
        return running(self._parts)


def check_accounts(conf: cfg.ConfigOpts) -> None:
    """Their options exist only once a service has loaded their plugin."""
    for own in (session.CREDENTIALS, auth.SECTION):
        section = conf[own].auth_section or own
        if section not in conf or 'auth_url' not in conf[section]:
            continue
        if not str(conf[section].auth_url).startswith(('http://', 'https://')):
            raise ConfigError(section, 'auth_url', "must be Keystone's URL")


def require_shared_infrastructure(runtime: Runtime) -> None:
    if runtime.db.is_sqlite:
        problem = 'separate services need MariaDB or PostgreSQL'
        raise ConfigError('database', 'connection', problem)
    if runtime.conf.transport_url.startswith(local_transport.SCHEME):
        problem = 'separate services need a broker, such as rabbit://'
        raise ConfigError('DEFAULT', 'transport_url', problem)
