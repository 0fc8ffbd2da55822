"""The simulator as its users see it: start it, log in, make trouble."""

import threading
from collections.abc import Callable
from contextlib import ExitStack
from datetime import UTC, datetime
from pathlib import Path
from typing import Self

from oslo_messaging import Transport
from werkzeug.middleware.dispatcher import DispatcherMiddleware

from doctor.simulator import state
from doctor.simulator.aggregates import Aggregates
from doctor.simulator.api import (
    keystone,
    neutron,
    nova,
    placement,
    power,
    redfish,
)
from doctor.simulator.cloud import Cloud
from doctor.simulator.gate import Call, Gate, Hook
from doctor.simulator.identity import ACCOUNTS, PASSWORD, Identity
from doctor.simulator.listener import Listener
from doctor.simulator.notifications import Notifier

TASK_INTERVAL = 0.05
SAVE_INTERVAL = 1

_CATALOG = {
    'identity': '/identity/v3',
    'compute': f'/compute{nova.PREFIX}',
    'network': '/network',
    'placement': '/placement',
}


class Simulator:
    """Keystone, Nova, Neutron, Placement and BMCs on one loopback port.

    Their notifications go to `transport`, if there is one. `state_file` is
    written every second and by `stop`; if it exists, its hosts and servers
    are used in place of new ones. A stopped simulator can be started again,
    on the same port. With a `clock` of the caller's own, the cloud stands
    still but for the caller's heartbeats and steps. A `crowd` is a number of
    further projects, which own the servers of all hosts but the first.
    """

    def __init__(
        self,
        hosts: int = 3,
        servers_per_host: int = 4,
        transport: Transport | None = None,
        heartbeat_interval: float = 1.0,
        page_size: int = 1000,
        port: int = 0,
        state_file: Path | str | None = None,
        clock: Callable[[], datetime] | None = None,
        crowd: int = 0,
    ) -> None:
        self._heartbeat_interval = heartbeat_interval
        self._port = port
        self._is_driven = clock is not None
        clock = clock or (lambda: datetime.now(UTC))
        self._state_file = Path(state_file) if state_file else None
        if self._state_file and self._state_file.exists():
            self._state = state.load(self._state_file)
        else:
            now = clock().replace(microsecond=0)
            self._state = state.populate(hosts, servers_per_host, now, crowd)

        self._notifier = Notifier(transport)
        self.cloud = cloud = Cloud(self._state, self._notifier, clock)
        self._identity = identity = Identity()
        beside = self._state_file and Path(f'{self._state_file}.aggregates')
        self.aggregates = aggregates = Aggregates(cloud, beside)
        self._gate = Gate(
            nova.create_app(cloud, aggregates, identity, page_size)
        )
        self._placement_gate = Gate(
            placement.create_app(cloud, aggregates, identity)
        )
        self.bmcs = redfish.Bmcs(cloud)
        self._app = DispatcherMiddleware(
            power.create_app(cloud),
            {
                '/identity': keystone.create_app(identity),
                '/compute': self._gate,
                '/network': neutron.create_app(
                    cloud, identity, self._notifier, page_size
                ),
                '/placement': self._placement_gate,
                '/redfish': redfish.create_app(self.bmcs),
            },
        )
        self._running = ExitStack()

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *exc_info: object) -> None:
        self.stop()

    def start(self) -> None:
        self._gate.closed.clear()
        self.bmcs.closed.clear()
        self.cloud.heartbeat()
        listener = Listener(self._app, self._port)
        self._port = listener.port
        for service_type, path in _CATALOG.items():
            self.register_endpoint(service_type, self.url + path)

        # These are undone from the last to the first.
        self._running.callback(self._save)
        self._notifier.start()
        self._running.callback(self._notifier.stop)
        if not self._is_driven:
            self._repeat(self.cloud.heartbeat, self._heartbeat_interval)
            self._repeat(self.cloud.run_tasks, TASK_INTERVAL)
        self._repeat(self._save, SAVE_INTERVAL)
        self._running.callback(listener.close)
        self._running.callback(self._gate.closed.set)
        self._running.callback(self.bmcs.closed.set)

    def stop(self) -> None:
        self._running.close()

    @property
    def url(self) -> str:
        if not self._port:
            raise RuntimeError('The simulator has no port until it starts')
        return f'http://127.0.0.1:{self._port}'

    @property
    def auth_url(self) -> str:
        return self.url + _CATALOG['identity']

    def credentials(self, name: str) -> dict[str, str]:
        """Say how to log in as one of `ACCOUNTS`, such as tenant-a."""
        account = ACCOUNTS[name]
        return {
            'auth_url': self.auth_url,
            'username': account.user_name,
            'password': PASSWORD,
            'project_name': account.project_name,
            'user_domain_name': keystone.DOMAIN['name'],
            'project_domain_name': keystone.DOMAIN['name'],
        }

    def project_id(self, name: str) -> str:
        return ACCOUNTS[name].project_id

    def grant_role(self, role: str, name: str) -> None:
        """Give somebody a role, new if need be, on an account's project."""
        self._identity.grant(role, self.project_id(name))

    def register_endpoint(self, service_type: str, url: str) -> None:
        """Add a service to the catalog of tokens issued from now on."""
        self._identity.register_endpoint(service_type, url)

    @property
    def nova_delay(self) -> float:
        """Seconds for which each call to Nova waits before it acts."""
        return self._gate.delay

    @nova_delay.setter
    def nova_delay(self, seconds: float) -> None:
        self._gate.delay = seconds

    @property
    def nova_calls(self) -> list[Call]:
        """The latest calls to Nova, in order of arrival. It may be cleared."""
        return self._gate.calls

    def intercept_nova(self, hook: Hook | None) -> None:
        """Pass each call to Nova through `hook`; None removes it.

        The hook runs in the request's thread and may block. `proceed()` lets
        Nova act and returns its response. The hook returns that response, or
        a status code for an error in Nova's format:

            def lose_the_answer(method, path, body, proceed):
                response = proceed()
                return 500 if path.endswith('/action') else response
        """
        self._gate.hook = hook

    @property
    def placement_calls(self) -> list[Call]:
        return self._placement_gate.calls

    def intercept_placement(self, hook: Hook | None) -> None:
        """As `intercept_nova`. A status code stands for a proxy's error."""
        self._placement_gate.hook = hook

    def _repeat(self, step: Callable[[], None], interval: float) -> None:
        stopping = threading.Event()

        def run() -> None:
            while not stopping.wait(interval):
                step()

        thread = threading.Thread(
            target=run, name=f'simulator-{step.__name__}', daemon=True
        )
        thread.start()
        self._running.callback(thread.join)
        self._running.callback(stopping.set)

    def _save(self) -> None:
        if self._state_file:
            self.cloud.save(self._state_file)
