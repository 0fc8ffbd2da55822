"""A bare-metal node on the simulator, driven as Ironic would drive it."""

import uuid

from tests.support.waiting import wait_until

SERVICES = ('api', 'monitor', 'provisioning')
BOUND = {'vif_type': 'other', 'vnic_type': 'baremetal'}


def new_id():
    return str(uuid.uuid4())


class Node:
    """It has one port, and one port group without a MAC."""

    def __init__(self, world, mac=None):
        self.id, self.port, self.group = new_id(), new_id(), new_id()
        self.name = f'node-{self.id[:8]}'
        self.mac = mac or '52:54:' + uuid.uuid4().bytes[:4].hex(':')
        self.client = world.operator
        self._cloud = world.cloud

    def new_vif(self, **fields):
        own = {'host': self.id, 'mac_address': self.mac, **BOUND}
        return self._cloud.create_port('tenant-a', **own | fields).id

    def ports(self, network=None, vif=None, group_vif=None):
        ports = [
            {'id': self.port, 'mac_address': self.mac},
            {'id': self.group, 'kind': 'portgroup'},
        ]
        for port, id in zip(ports, (vif, group_vif), strict=True):
            if id:
                port['vifs'] = [{'id': id, 'network': network}]
        return ports

    def describe(self):
        self.client.describe_node(self.id, self.ports(), self.name)
        return self

    def start(self, handler, *vifs, operation='deploy', id=None, timeout=None):
        return self.client.start_wait(
            self.id,
            id or new_id(),
            operation,
            [handler],
            self.ports(handler.split('_')[1], *vifs),
            name=self.name,
            timeout=timeout,
        )

    def event(self, name, vif, status):
        """As Neutron's notifier words it."""
        return {
            'event': f'network.{name}',
            'port_id': vif,
            'mac_address': self.mac,
            'status': status,
            'device_id': self.id,
            'binding:host_id': self.id,
            'binding:vnic_type': 'baremetal',
        }

    def show(self):
        return self.client.node(self.id)

    def statuses(self):
        ports = self.show()['ports']
        return {port['kind']: port['network_status'] for port in ports}

    def reaches(self, state, reason=''):
        def reached():
            node = self.show()
            return node['state'] == state and reason in node['reason'] and node

        return wait_until(reached, f'the node to be {state}: {reason}')
