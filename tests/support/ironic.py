"""Nodes in the lab's Ironic, cabled to its fake switches."""

import uuid

from tests.lab.labtool import api
from tests.support.waiting import wait_until


class Machine:
    """`switch` is `sound`, `slow` or `broken`; see the lab's ML2 driver."""

    def __init__(self, doctor, cleanup, switch, **fields):
        self._doctor = doctor
        self.switch = switch
        self.admin = api.Client(project='tenant-a')
        usual = {
            'driver': 'fake-hardware',
            'boot_interface': 'fake',
            'deploy_interface': 'lab',
            'management_interface': 'fake',
            'power_interface': 'fake',
            'network_interface': 'doctor-neutron',
            'automated_clean': False,
        }
        self.id = self.admin('ironic', 'POST', '/v1/nodes', usual | fields)[
            'uuid'
        ]
        cleanup.callback(self._remove)
        self.add_port()
        self.request('manage')
        self.settles('manageable')

    def ironic(self, method, path='', body=None):
        return self.admin('ironic', method, f'/v1/nodes/{self.id}{path}', body)

    def add_port(self, **fields):
        mac = '52:54:' + uuid.uuid4().bytes[:4].hex(':')
        link = {'switch_id': mac, 'port_id': '1', 'switch_info': self.switch}
        port = {'address': mac, 'local_link_connection': link} | fields
        self.admin(
            'ironic', 'POST', '/v1/ports', port | {'node_uuid': self.id}
        )

    def add_bond(self):
        group = self.admin(
            'ironic', 'POST', '/v1/portgroups', {'node_uuid': self.id}
        )
        self.add_port(portgroup_uuid=group['uuid'], pxe_enabled=False)

    def new_vif(self, **fields):
        path = '/v2.0/networks?name=tenant-a-net'
        (network,) = self.admin('neutron', 'GET', path)['networks']
        port = {'network_id': network['id'], 'device_id': self.id} | fields
        reply = self.admin('neutron', 'POST', '/v2.0/ports', {'port': port})
        return reply['port']['id']

    def attach(self, vif=None):
        vif = vif or self.new_vif()
        self.ironic('POST', '/vifs', {'id': vif})
        return vif

    def set(self, path, value):
        self.ironic(
            'PATCH', body=[{'op': 'add', 'path': path, 'value': value}]
        )

    def request(self, target, **more):
        self.ironic('PUT', '/states/provision', {'target': target, **more})

    def settles(self, state):
        def unlocked():
            node = self.ironic('GET')
            return not node['reservation'] and node

        node = wait_until(unlocked, f'the node to be {state}', timeout=60)
        assert node['provision_state'] == state, node['last_error']
        return node

    def goes(self, target, state, **more):
        self.request(target, **more)
        return self.settles(state)

    def in_doctor(self):
        return self._doctor.node(self.id)

    def waits(self):
        waits = self.in_doctor()['waits']
        return [(*wait['handlers'], wait['outcome']) for wait in waits]

    def hears(self, name, *vifs):
        """Wait until Neutron's notifier has sent Doctor these events."""

        def heard():
            return {
                stored['event']['port_id']
                for stored in self.in_doctor()['events']
                if stored['event']['event'] == name
                and stored['sender'] == 'neutron'
            }

        wait_until(lambda: heard() >= set(vifs), f'{name} for {vifs}')

    def pauses(self, ironic_state, doctor_state, handler):
        """Return the VIFs that hold it back."""

        def paused():
            for node in self._doctor.nodes(state=doctor_state):
                if node['id'] == self.id and handler in node['reason']:
                    return self.in_doctor()
            return None

        node = wait_until(paused, f'a pause for {handler}', timeout=60)
        in_ironic = self.ironic('GET')
        assert node['waiting_for'] == [handler]
        assert in_ironic['provision_state'] == ironic_state
        assert in_ironic['power_state'] != 'power on'
        return [id for id in node['waits'][-1]['vifs'] if id in node['reason']]

    def vif(self, id):
        return self.admin('neutron', 'GET', f'/v2.0/ports/{id}')['port']

    def bound_vifs(self):
        path = f'/v2.0/ports?binding:host_id={self.id}'
        ports = self.admin('neutron', 'GET', path)['ports']
        return [p['id'] for p in ports if p['binding:vif_type'] != 'unbound']

    def let_switch_finish(self, vif):
        change = {'port': {'description': str(uuid.uuid4())}}
        self.admin('neutron', 'PUT', f'/v2.0/ports/{vif}', change)

    def _remove(self):
        path = f'/v2.0/ports?device_id={self.id}'
        for port in self.admin('neutron', 'GET', path)['ports']:
            self.admin('neutron', 'DELETE', f'/v2.0/ports/{port["id"]}')
        wait_until(lambda: not self.ironic('GET')['reservation'], 'the lock')
        self.ironic('PUT', '/maintenance', {'reason': 'the test is over'})
        self.ironic('DELETE')
