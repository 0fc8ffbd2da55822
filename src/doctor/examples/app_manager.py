"""The manager of an active/standby pair, which maintenance never takes down.

    python -m doctor.examples.app_manager --os-cloud CLOUD URL ACTIVE STANDBY

A real one would move an address, or a virtual router, in `switch_over`.
"""

import argparse
import contextlib
import http.server
import json
import threading
import urllib.parse
import uuid
from collections.abc import Callable, Iterator
from typing import Any

from keystoneauth1.adapter import Adapter
from keystoneauth1.session import Session

from doctor.client import Client

_MAX_WEBHOOK_BYTES = 1 << 20


class AppManager:
    def __init__(
        self,
        login: Session,
        active: str,
        standby: str,
        say: Callable[[str], object] = print,
        api_url: str | None = None,
    ) -> None:
        self.active, self.standby = active, standby
        self._say = say
        self._doctor = Client(login, api_url=api_url)
        self._nova = Adapter(login, service_type='compute', interface='public')
        self._alarms = Adapter(
            login,
            service_type='alarming',
            interface='public',
            endpoint_override=api_url,
        )

    def switch_over(self) -> None:
        self.active, self.standby = self.standby, self.active
        self._say(f'switches over to {self.active}')

    def hear(self, webhook: dict[str, Any]) -> None:
        """A webhook is only a prompt: the facts come from Doctor's API.

        So one that is repeated, late or forged does no harm.
        """
        event = webhook['reason_data']['event']
        traits = {name: value for name, _, value in event['traits']}
        self._say(f'hears "{traits["stage"]}"')
        which = traits['session_id'], traits['window_id']
        window = self._doctor.maintenance_window(*which)
        if not window['takes_replies'] or window['answer']:
            return
        if (actions := self._get_ready(window)) is None:
            self._say('refuses: there is nothing to switch over to')
            self._doctor.refuse_maintenance(*which, 'no standby is ready')
        else:
            self._say(
                f'agrees: {", ".join(actions.values()) or "the default"}'
            )
            self._doctor.agree_to_maintenance(*which, actions=actions)

    def _get_ready(self, window: dict[str, Any]) -> dict[str, str] | None:
        """The actions for the pair, or None if none would keep it serving."""
        here, allowed = window['instance_ids'], window['allowed_actions']
        actions = {}
        if self.active in here:
            if self._can_take_over(self.standby):
                self.switch_over()
            elif 'LIVE_MIGRATE' in allowed:
                actions[self.active] = 'LIVE_MIGRATE'
            else:
                return None
        if self.standby in here and 'MIGRATE' in allowed:
            actions[self.standby] = 'MIGRATE'  # it can afford to be off
        return actions

    def _can_take_over(self, server_id: str) -> bool:
        """Not while a window, of any session, may yet move it or stop it."""
        is_at_stake = any(
            server_id in window['instance_ids']
            for window in self._doctor.maintenance_windows(open=True)
            # What is only announced will be asked about in its turn.
            if window['state'] != 'MAINTENANCE'
        )
        return not is_at_stake and self._is_running(server_id)

    def _is_running(self, server_id: str) -> bool:
        found = self._nova.get(f'/servers/{server_id}', raise_exc=False)
        server = found.json()['server'] if found.ok else {'status': None}
        is_active = server['status'] == 'ACTIVE'
        return is_active and not server['OS-EXT-STS:task_state']

    @contextlib.contextmanager
    def listening(self, url: str = 'http://127.0.0.1:0') -> Iterator[None]:
        """Take webhooks at `url`, under an alarm of its own."""
        address, hear = urllib.parse.urlsplit(url), self.hear

        class Handler(http.server.BaseHTTPRequestHandler):
            timeout = 10

            def do_POST(self) -> None:
                size = min(
                    int(self.headers['Content-Length']), _MAX_WEBHOOK_BYTES
                )
                # If this fails no answer goes out, and Doctor tries again.
                hear(json.loads(self.rfile.read(max(size, 0))))
                self.send_response_only(204)
                self.end_headers()

        where = address.hostname or '', address.port or 0
        # One webhook at a time, so that no two decisions cross.
        with http.server.HTTPServer(where, Handler) as server:
            alarm = {
                'name': f'maintenance-{uuid.uuid4()}',
                'type': 'event',
                'event_rule': {'event_type': 'maintenance.scheduled'},
                'alarm_actions': [f'http://{where[0]}:{server.server_port}/'],
            }
            id = self._alarms.post('/v2/alarms', json=alarm).json()['alarm_id']
            threading.Thread(
                target=server.serve_forever, args=[0.05], daemon=True
            ).start()
            try:
                yield
            finally:
                server.shutdown()
                self._alarms.delete(f'/v2/alarms/{id}')


def main() -> None:
    import openstack.config

    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument('--os-cloud')
    parser.add_argument('url', help='to listen at, as http://192.0.2.7:8080')
    parser.add_argument('active', help='the id of a server')
    parser.add_argument('standby', help='the id of another')
    args = parser.parse_args()
    cloud = openstack.config.OpenStackConfig().get_one(args.os_cloud)
    manager = AppManager(cloud.get_session(), args.active, args.standby)
    with manager.listening(args.url), contextlib.suppress(KeyboardInterrupt):
        print('listening', flush=True)
        threading.Event().wait()


if __name__ == '__main__':
    main()
