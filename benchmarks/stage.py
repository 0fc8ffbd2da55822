"""Doctor as it is deployed, on a simulated cloud.

The services are separate processes with their default options, on the broker
and the database that the tests use.
"""

import contextlib
import io
import tempfile
from dataclasses import dataclass
from pathlib import Path

import kombu
import psutil

from tests.support import servers
from tests.support.deployment import Processes
from tests.support.waiting import wait_until
from tests.support.world import World

HOST = 'compute1'  # the one that fails
HEARTBEAT_INTERVAL = 10  # Nova's default
# The simulated hosts have no names in DNS, and the receiver is on loopback.
OWN_SETTINGS = {
    'inspector': {'resolve_host_names': False},
    'notifier': {'allowed_networks': '127.0.0.1/32'},
}
# For cases that bring a host back by its heartbeats, between two faults.
QUICK_RETURN = {
    'nova': {'report_interval': 1},
    'inspector': {'quiet_period': 0, 'quarantine_after': 0},
}
_EXCHANGES = 'doctor', 'nova', 'neutron'
_CLOUD_QUEUES = 'notifications.info', 'versioned_notifications.info'


@dataclass(frozen=True)
class Run:
    """What the command line asks of a case."""

    rounds: int
    gap: float
    database: str
    small: bool

    def size(self, full, small):
        return small if self.small else full


@contextlib.contextmanager
def folder():
    """For the services' files. Their logs are shown only after a failure."""
    logs = io.StringIO()
    try:
        with (
            tempfile.TemporaryDirectory(prefix='doctor-') as path,
            contextlib.redirect_stdout(logs),
        ):
            yield Path(path)
    except Exception:
        print(logs.getvalue())
        raise


@contextlib.contextmanager
def deployed(run):
    """Doctor's processes, not yet entered, with durable queues."""
    broker = servers.url_of('rabbitmq')
    with (
        folder() as path,
        _without_leftovers(broker),
        servers.database(run.database, path) as database_url,
    ):
        doctor = Processes(path, database_url, broker)
        doctor.configure(oslo_messaging_rabbit={'amqp_durable_queues': True})
        yield doctor


@contextlib.contextmanager
def staged(run, hosts, servers_per_host, **simulator):
    """A `World` in which Doctor is configured, but not yet started."""
    simulator.setdefault('heartbeat_interval', HEARTBEAT_INTERVAL)
    with (
        deployed(run) as doctor,
        World(doctor, hosts, servers_per_host, **simulator) as world,
    ):
        for hurried_for_tests in 'nova', 'inspector', 'maintenance':
            del doctor.settings[hurried_for_tests]
        doctor.configure(**OWN_SETTINGS)
        yield world


def start(doctor, patience=90):
    """Return once the inspector has read the servers and their ports."""
    doctor.start(timeout=patience)
    wait_until(lambda: ' ports' in doctor.log('inspector'), 'ports', patience)


def inspector_queues(doctor):
    """Those in which it hears Nova and Neutron."""
    own = doctor._host('inspector')
    return [f'doctor-inspector{kind}.{own}' for kind in ('', '-ports')]


def processor_seconds(doctor):
    """What each service has used so far."""
    return {
        name: sum(psutil.Process(process.pid).cpu_times()[:2])
        for name, process in doctor.running.items()
    }


@contextlib.contextmanager
def _without_leftovers(broker):
    """The tests' are transient, and cannot be declared again as durable."""

    def clear():
        servers.delete_queues(broker, *_CLOUD_QUEUES)
        with kombu.Connection(broker.replace('rabbit', 'amqp', 1)) as amqp:
            for name in _EXCHANGES:
                amqp.default_channel.exchange_delete(name)

    clear()
    try:
        yield
    finally:
        clear()
