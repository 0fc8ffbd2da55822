"""`doctor demo maintenance`: a session rolls under a running application."""

import threading
from collections.abc import Callable
from typing import Any

from keystoneauth1.identity.generic import Password
from keystoneauth1.session import Session

from doctor.client import Client, ClientError
from doctor.client.connection import Json
from doctor.cmd.demo import PATIENCE, wait_until
from doctor.cmd.sandbox import Addresses, Sandbox
from doctor.examples.app_manager import AppManager
from doctor.simulator import Simulator

HOSTS = ('compute1', 'compute2', 'compute3')
_REPLY_SECONDS = 3  # in which the manager must switch over, on any machine


def play(sandbox: Sandbox, say: Callable[[str], object]) -> None:
    cloud = sandbox.simulator.cloud
    pair = [cloud.boot('tenant-a', host).id for host in HOSTS[:2]]
    cloud.create_group('anti-affinity', pair)
    cloud.boot('tenant-b', HOSTS[0])
    with sandbox.running() as addresses:
        _Story(sandbox.simulator, addresses, pair, say).tell()


class _Story:
    def __init__(
        self,
        simulator: Simulator,
        addresses: Addresses,
        pair: list[str],
        say: Callable[[str], object],
    ) -> None:
        self._simulator = simulator
        self._cloud = simulator.cloud
        self._print = say
        self._printing = threading.Lock()
        self._names = {s.id: s.name for s in self._cloud.servers()} | {
            simulator.project_id(name): name
            for name in ('tenant-a', 'tenant-b')
        }
        self._operator = Client(self._login('admin'))
        self._monitor = Client.for_monitor(
            addresses.monitor, addresses.monitor_token
        )
        self._manager = AppManager(
            self._login('tenant-a'),
            pair[0],
            pair[1],
            lambda line: self._say(f'   tenant-a {line}'),
        )
        self._session_id = ''
        self._last_entry = 0
        self._looks: list[bool] = []  # whether the active server was running

    def tell(self) -> None:
        say = self._say
        say('Doctor runs on a simulated cloud; all else here is real.')
        say(
            f'tenant-a has a manager, with {self._manager.active} active and '
            f'{self._manager.standby} on standby.\ntenant-b never replies.'
        )
        self._show_nova()
        with self._manager.listening():
            say('\nAn administrator opens a session for all three hosts.')
            self._session_id = self._operator.create_maintenance(
                HOSTS, reply_timeout=_REPLY_SECONDS
            )['session_id']
            for host in HOSTS:
                self._maintain(host)
            ended = self._follow(lambda session: session['ended_at'])
            wait_until(lambda: not self._is_being_told())
        alarming = [
            fault
            for fault in self._operator.faults()
            if any(
                entry['step'] == 'established'
                for entry in self._operator.fault(fault['id'])['timeline']
            )
        ]
        say(f'\n{ended["state"]}: {ended["reason"]}.')
        self._show_nova()
        say(
            f'The active server was running at {sum(self._looks)} of '
            f'{len(self._looks)} looks, and the reboots raised '
            f'{len(alarming)} faults.'
        )

    def _maintain(self, host: str) -> None:
        self._follow(lambda session: host in session['ready'])
        self._say(f'\n{host} is rebooted; a monitor reports it down, then up.')
        for status in 'down', 'up':
            self._cloud.set_power(host, on=status == 'up')
            self._look_at_the_application()
            self._monitor.report(host, status=status)
        self._operator.maintenance_done(self._session_id, [host])

    def _follow(self, reached: Callable[[Json], object]) -> Json:
        session: Json = {}

        def look() -> bool:
            self._look_at_the_application()
            session.update(self._operator.maintenance(self._session_id))
            for entry in self._operator.maintenance_timeline(
                self._session_id, self._last_entry
            ):
                self._last_entry = entry['id']
                if entry['host']:
                    self._say('   {host} {step}: {detail}'.format(**entry))
            if session['ended_at'] and not reached(session):
                raise ClientError(f'the session ended: {session["reason"]}')
            return bool(reached(session))

        wait_until(look)
        return session

    def _look_at_the_application(self) -> None:
        active = self._manager.active
        server = self._cloud.server(active)
        is_powered = server.host and self._cloud.service(server.host).powered
        is_still = server.task_state in (None, 'migrating')
        runs = bool(is_powered and is_still and server.vm_state == 'active')
        if active == self._manager.active:
            self._looks.append(runs)

    def _is_being_told(self) -> bool:
        return bool(
            self._operator.deliveries(state='pending', all_projects=True)
        )

    def _show_nova(self) -> None:
        for host in HOSTS:
            names = ', '.join(s.name for s in self._cloud.servers(host))
            self._say(f'   Nova: {host} has {names or "no servers"}.')

    def _say(self, line: str) -> None:
        for id, name in self._names.items():
            line = line.replace(id, name)
        with self._printing:
            self._print(line)

    def _login(self, name: str) -> Session:
        credentials: dict[str, Any] = self._simulator.credentials(name)
        return Session(Password(**credentials), timeout=PATIENCE)
