"""As much of Ironic's API as the OneView checks call, without a conductor.

tests/openstack/test_oneview.py makes the same calls to the real one.
"""

import itertools
import json
import uuid

from flask import Flask, abort, request
from werkzeug.exceptions import HTTPException

from doctor.drivers.oneview.claim import UNCLEAN
from doctor.simulator.listener import Listener

_MOVES = {
    ('available', 'manage'): 'manageable',
    ('clean failed', 'manage'): 'manageable',
    ('manageable', 'provide'): 'available',
}
_UNSET = (
    'name target_provision_state maintenance_reason fault reservation '
    'instance_uuid'
)


class IronicApi:
    """`hook(call)` runs before each call, and may abort it."""

    def __init__(self, page_size=1000):
        self.nodes = {}
        self.calls = []
        self.writes = []  # those that took effect, as (node, what)
        self.hook = None
        self._page_size = page_size
        self._moves = itertools.count()
        app = Flask(__name__)
        app.before_request(self._admit)
        app.register_error_handler(HTTPException, _refuse)
        node = '/v1/nodes/<id>'
        app.get('/v1/nodes')(self._list)
        app.get(node)(self._show)
        app.patch(node)(self._patch)
        app.put(f'{node}/maintenance')(self._set_maintenance)
        app.delete(f'{node}/maintenance')(self._lift_maintenance)
        app.put(f'{node}/states/provision')(self._provision)
        self._listener = Listener(app, 0)
        self.url = f'http://127.0.0.1:{self._listener.port}'

    def close(self):
        self._listener.close()

    def add(self, state, **fields):
        node = dict.fromkeys(_UNSET.split()) | {
            'uuid': str(uuid.uuid4()),
            'driver': 'doctor-oneview',
            'maintenance': False,
            'retired': False,
            'driver_internal_info': {},
            **fields,
        }
        self.move(node, state)
        self.nodes[node['uuid']] = node
        return node

    def move(self, node, state):
        stamp = f'move {next(self._moves)}'
        node.update(provision_state=state, provision_updated_at=stamp)

    def done_to(self, node):
        return [what for id, what in self.writes if id == node['uuid']]

    def _admit(self):
        self.calls.append(call := (request.method, request.path))
        if hook := self.hook:
            hook(call)

    def _list(self):
        nodes = list(self.nodes.values())
        if marker := request.args.get('marker'):
            nodes = nodes[list(self.nodes).index(marker) + 1 :]
        nodes = [n for n in nodes if n['driver'] == request.args['driver']]
        page = nodes[: self._page_size]
        more = {'next': 'http://elsewhere.invalid'}
        return {'nodes': page} | (more if len(page) == self._page_size else {})

    def _show(self, id):
        return self.nodes.get(id) or abort(404, f'Node {id} is not found.')

    def _unlocked(self, id):
        if self._show(id)['reservation']:
            abort(409, f'Node {id} is locked.')
        return self.nodes[id]

    def _patch(self, id):
        info = self._unlocked(id)['driver_info']
        for change in request.json:
            key = change['path'].removeprefix('/driver_info/')
            if change['op'] == 'remove':
                del info[key]
            else:
                info[key] = change['value']
        return self._done(id, 'patch')

    def _set_maintenance(self, id):
        reason = request.json['reason']
        self._unlocked(id).update(maintenance=True, maintenance_reason=reason)
        return self._done(id, 'maintenance')

    def _lift_maintenance(self, id):
        self._unlocked(id).update(maintenance=False, maintenance_reason=None)
        return self._done(id, 'lift')

    def _provision(self, id):
        node, verb = self._unlocked(id), request.json['target']
        self.move(
            node, _MOVES.get((node['provision_state'], verb)) or abort(400)
        )
        if verb == 'provide':
            node['driver_info'].pop(UNCLEAN, None)
        return self._done(id, verb)

    def _done(self, id, what):
        self.writes.append((id, what))
        return '', 202


def _refuse(error):
    fault = json.dumps({'faultstring': error.description})
    return {'error_message': fault}, error.code
