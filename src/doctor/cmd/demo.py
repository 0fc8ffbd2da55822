"""`doctor demo`: one host failure from start to end, as users would see it."""

import collections
import contextlib
import http.server
import json
import queue
import threading
import time
from collections.abc import Callable, Iterator
from typing import Any

from keystoneauth1.identity.generic import Password
from keystoneauth1.session import Session

from doctor.client import Client, ClientError
from doctor.client.commands.faults import timeline_lines
from doctor.cmd.sandbox import Addresses, Sandbox

HOST = 'compute1'
PATIENCE = 30

Webhook = tuple[float, dict[str, Any]]  # when it arrived, and its body


def play(sandbox: Sandbox, say: Callable[[str], object]) -> None:
    with sandbox.running() as addresses, _receiver() as (url, webhooks):
        _Story(sandbox, addresses, webhooks, say).tell(url)


class _Story:
    def __init__(
        self,
        sandbox: Sandbox,
        addresses: Addresses,
        webhooks: 'queue.Queue[Webhook]',
        say: Callable[[str], object],
    ) -> None:
        self._simulator = sandbox.simulator
        self._cloud = sandbox.simulator.cloud
        self._webhooks = webhooks
        self._say = say
        self._operator = Client(self._login('admin'))
        self._monitor = Client.for_monitor(
            addresses.monitor, addresses.monitor_token
        )

    def tell(self, receiver_url: str) -> None:
        self._say('Doctor runs on a simulated cloud; all else here is real.')
        self._show_nova()
        self._say('\n1. tenant-a asks to hear when one of its servers fails.')
        self._subscribe(receiver_url)

        self._say(f'\n2. {HOST} loses power, and a monitor reports it down.')
        self._cloud.set_power(HOST, on=False)
        reported_at = time.monotonic()
        self._monitor.report(HOST)
        self._show_webhooks(since=reported_at)
        (fault,) = self._operator.faults()
        self._say('   Unreachable is not dead, so Doctor leaves Nova alone.')
        self._show_nova()

        self._say('\n3. An operator confirms that the host is off.')
        self._operator.confirm(fault['id'], 'its power supply is dead')
        wait_until(lambda: set(self._states()) == {'error'})
        self._show_nova()

        self._say(f'\n4. {HOST} is mended, and the monitor reports it up.')
        self._cloud.set_power(HOST, on=True)
        reported_at = time.monotonic()
        self._monitor.report(HOST, status='up')
        self._show_webhooks(since=reported_at)
        wait_until(lambda: not self._operator.faults(open=True))
        self._show_nova()

        self._say("\nThe fault's timeline, as `doctor fault show` has it:")
        for line in timeline_lines(self._operator.fault(fault['id'])):
            self._say(f'   {line}')

    def _login(self, name: str) -> Session:
        credentials: dict[str, Any] = self._simulator.credentials(name)
        return Session(Password(**credentials), timeout=PATIENCE)

    def _subscribe(self, url: str) -> None:
        term = {'field': 'traits.state', 'op': 'eq', 'value': 'error'}
        rule = {'event_type': 'compute.instance.update', 'query': [term]}
        self._login('tenant-a').post(
            '/v2/alarms',
            endpoint_filter={
                'service_type': 'alarming',
                'interface': 'public',
            },
            json={
                'name': 'server-down',
                'type': 'event',
                'event_rule': rule,
                'alarm_actions': [url],
                'ok_actions': [url],
            },
        )

    def _show_webhooks(self, since: float) -> None:
        owner = self._simulator.project_id('tenant-a')
        for _ in (
            s for s in self._cloud.servers(HOST) if s.project_id == owner
        ):
            arrived_at, body = self._webhooks.get(timeout=PATIENCE)
            delay_ms = (arrived_at - since) * 1000
            event = body['reason_data']['event']
            traits = {name: value for name, _, value in event['traits']}
            self._say(
                f'   After {delay_ms:.0f} ms tenant-a hears '
                f'"{body["current"]}" for {traits["display_name"]}.'
            )

    def _show_nova(self) -> None:
        host = 'forced down' if self._cloud.service(HOST).forced_down else 'up'
        servers = ', '.join(
            f'{count} servers {state.upper()}'
            for state, count in self._states().items()
        )
        self._say(f'   Nova: {HOST} is {host}, {servers}.')

    def _states(self) -> collections.Counter[str]:
        return collections.Counter(
            s.vm_state for s in self._cloud.servers(HOST)
        )


def wait_until(check: Callable[[], bool]) -> None:
    deadline = time.monotonic() + PATIENCE
    while not check():
        if time.monotonic() > deadline:
            raise ClientError(f'the demo was stuck for {PATIENCE} s')
        time.sleep(0.02)


@contextlib.contextmanager
def _receiver() -> Iterator[tuple[str, 'queue.Queue[Webhook]']]:
    webhooks: queue.Queue[Webhook] = queue.Queue()

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            body = self.rfile.read(int(self.headers['Content-Length']))
            webhooks.put((time.monotonic(), json.loads(body)))
            self.send_response_only(204)
            self.end_headers()

    with http.server.HTTPServer(('127.0.0.1', 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f'http://127.0.0.1:{server.server_port}/', webhooks
        finally:
            server.shutdown()
