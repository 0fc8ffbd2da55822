"""Stands in for the agent in a node's ramdisk, and for an image server."""

import contextlib

from flask import Flask, request

from doctor.simulator.listener import Listener
from tests.lab.labtool.api import ApiError

_STEPS = {
    'clean': {'interface': 'deploy', 'step': 'erase_devices', 'priority': 10},
    'deploy': {'interface': 'deploy', 'step': 'write_image', 'priority': 0},
}


class Ramdisk:
    """`on_step(name)` does a step's work; it returns False to fail it."""

    def __init__(self, admin, on_step):
        self._admin = admin
        self._on_step = on_step
        self._token = None
        self._commands = []
        app = Flask(__name__)
        app.url_map.strict_slashes = False
        app.get('/v1/commands/')(self._list)
        app.post('/v1/commands/')(self._run)
        app.get('/files/<name>')(lambda name: name)
        self._listener = Listener(app, 0)
        self.url = f'http://127.0.0.1:{self._listener.port}'

    def close(self):
        self._listener.close()

    def heartbeat(self, node):
        """Call it while the node waits and is not locked."""
        with contextlib.suppress(ApiError):  # it has moved on meanwhile
            if 'agent_secret_token' not in node['driver_internal_info']:
                self._boot(node)
            beat = {
                'callback_url': self.url,
                'agent_version': '11.0.0',
                'agent_token': self._token,
            }
            self._admin(
                'ironic', 'POST', f'/v1/heartbeat/{node["uuid"]}', beat
            )

    def _boot(self, node):
        path = f'/v1/lookup?node_uuid={node["uuid"]}'
        self._token = self._admin('ironic', 'GET', path)['config'][
            'agent_token'
        ]
        self._commands = []

    def _list(self):
        return {'commands': self._commands}

    def _run(self):
        call = request.get_json(force=True)
        kind, name = call['name'].split('.')
        result, succeeded = {}, True
        if name == f'get_{kind}_steps':
            steps = {'generic': [_STEPS[kind]]}
            result = {f'{kind}_steps': steps, 'hardware_manager_version': {}}
        elif name == f'execute_{kind}_step':
            step = call['params']['step']
            succeeded = self._on_step(step['step'])
            result = {f'{kind}_step': step}
        command = {
            'command_name': name,
            'command_status': 'SUCCEEDED' if succeeded else 'FAILED',
            'command_result': result,
            'command_error': None if succeeded else {'details': 'a bad disk'},
        }
        self._commands.append(command)
        return command
