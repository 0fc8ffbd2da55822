"""A stand-in for Doctor's ML2 driver, on a real broker.

The lab tests the real one. This is for what must be fast, or is hard to
arrange there.
"""

import contextlib
import threading
import uuid

import oslo_messaging
from oslo_config import cfg

NETWORK = '6a1f0c52-7f0e-4c3b-8f57-0d6f3b1e9a10'


def port(**fields):
    return {
        'id': str(uuid.uuid4()),
        'revision': 1,
        'held': True,
        'status': 'DOWN',
        'project_id': 'blue',
        'network_id': NETWORK,
        'device_owner': 'compute:nova',
        'mac_address': 'fa:16:3e:00:00:01',
        'addresses': ['10.0.0.5'],
        'has_dhcp': True,
        'dhcp_hosts': ['network1'],
        'host': 'compute1',
        'vif_type': 'ovs',
        'vnic_type': 'normal',
        'profile': '',
    } | fields


class Ml2(contextlib.AbstractContextManager):
    """It sends no prompts."""

    def __init__(self, url, topic):
        self.ports = {}
        self.after_release = lambda: None
        self.answering = threading.Event()
        self.answering.set()
        self._lock = threading.Lock()
        self._server = oslo_messaging.get_rpc_server(
            oslo_messaging.get_rpc_transport(cfg.ConfigOpts(), url),
            oslo_messaging.Target('doctor', f'{topic}-ml2', server='neutron'),
            [self],
        )
        self._server.start()

    def __exit__(self, *exc_info):
        threading.Thread(target=self._server.stop, daemon=True).start()

    def create(self, **fields):
        new = port(**fields)
        self.ports[new['id']] = new
        return new['id']

    def change(self, id, **fields):
        with self._lock:
            old = self.ports[id]
            self.ports[id] = old | fields | {'revision': old['revision'] + 1}

    def held_port_ids(self, context):
        return [id for id, port in self.ports.copy().items() if port['held']]

    def describe_ports(self, context, port_ids):
        if not self.answering.is_set():
            raise ConnectionError
        return list(filter(None, map(self.ports.get, port_ids)))

    def release_ports(self, context, revisions):
        free = {}
        for id, revision in revisions.items():
            with self._lock:
                port = self.ports[id]
                if port['revision'] == revision:
                    active = {'held': False, 'status': 'ACTIVE'}
                    self.ports[id] = port | active | {'revision': revision + 1}
                if not self.ports[id]['held']:
                    free[id] = port['revision']
        self.after_release()
        return free
