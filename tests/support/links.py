"""Links that fail in a world, and the owners of its ports."""

import logging
import threading

from doctor.inventory.ports import Port
from tests.support.waiting import wait_until

PORT_DOWN = {
    'event_type': 'port.update.end',
    'query': 'traits.data_plane_status=DOWN',
}


def port(**fields):
    usual = {
        'id': 'p',
        'project_id': 'owner',
        'network_id': 'n',
        'device_id': 's',
        'device_owner': 'compute:nova',
        'data_plane_status': None,
        'name': '',
        'status': 'ACTIVE',
        'admin_state_up': True,
        'mac_address': '',
        'host': 'a',
        'vif_type': 'ovs',
        'vnic_type': 'normal',
    }
    return Port(**usual | fields)


def link_event(host, status='down', **details):
    named = {'hostname': host} if host else {}
    details = {'status': status, **named, **details}
    return {'type': 'network.link.down', 'details': details}


def ports_in(webhooks):
    return sorted(webhook.traits['resource_id'] for webhook in webhooks)


def ends_in(webhooks):
    return {
        w.traits['resource_id']: (w.event['event_type'], w.traits['outcome'])
        for w in webhooks
    }


class Links:
    """Tenant-a's servers are on physnet1, and tenant-b's on physnet2."""

    def __init__(self, world, caplog):
        self.world = world
        self.cloud = world.cloud
        self.receiver = world.receiver
        self.calls = []
        self._caplog = caplog
        self.intercept(lambda method, path: None)
        caplog.set_level(logging.INFO, 'doctor.inspector.links.tracker')

    def start(self, **options):
        """Owners' alarms are made, and the map is loaded."""
        self.world.doctor.configure(links=options)
        self.world.doctor.start()
        self.subscribe()
        wait_until(lambda: ' ports\n' in self._caplog.text, 'the map of ports')
        return self

    def subscribe(self):
        self.alarms = {
            project: self.world.subscribe(
                project, event_rule=PORT_DOWN, repeat_actions=True
            )
            for project in ('tenant-a', 'tenant-b')
        }

    def listen(self, project, event_type):
        path, rule = f'/{project}/{event_type}', {'event_type': event_type}
        self.world.subscribe(
            project, path=path, event_rule=rule, ok_actions=[]
        )
        return path

    def intercept(self, hook):
        def record(method, path):
            self.calls.append((method, path))
            return hook(method, path)

        self.cloud.before_neutron = record

    def hold(self, *methods):
        """Such calls to Neutron hang until the event is set."""
        released = threading.Event()
        self.world.callback(released.set)
        self.intercept(lambda m, _: m in methods and not released.wait())
        return released

    def report(self, host, status='down', **details):
        response = self.world.post(link_event(host, status, **details))
        assert response.json()['reports'][0]['outcome'] == 'accepted'
        self.world.wait_for_messages()

    def ports(self, host, project=None):
        servers = map(self.cloud.server, self.world.ids(host, project))
        return sorted(server.port.id for server in servers)

    def down(self):
        ports = self.cloud.ports()
        return sorted(p.id for p in ports if p.data_plane_status == 'DOWN')

    def writes(self):
        return [
            p.split('/')[-1] for method, p in self.calls if method == 'PUT'
        ]

    def wait_until_down(self, ports):
        """These and no others."""
        wait_until(lambda: self.down() == sorted(ports), f'{ports} to be DOWN')

    def fault(self):
        """The latest, in full."""
        operator = self.world.operator
        (latest,) = wait_until(lambda: operator.faults(limit=1), 'a fault')
        return operator.fault(latest['id'])

    def wait_for_note(self, words, fault_id=None):
        fault_id = fault_id or self.fault()['id']

        def noted():
            fault = self.world.operator.fault(fault_id)
            lines = (f'{n["step"]} {n["detail"]}' for n in fault['timeline'])
            return any(words in line for line in lines) and fault

        return wait_until(noted, f'the timeline to say {words!r}')

    def settle(self):
        """Wait until Neutron's notifications so far have been delivered."""
        marker = self.cloud.create_port('admin').id
        alarm = self.world.subscribe(
            'admin', event_rule=PORT_DOWN, resource_id=marker, alarm_actions=[]
        )
        self.set_in_neutron(marker, 'DOWN')
        wait_until(lambda: self.world.state_of(alarm) == 'alarm', 'the marker')
        self.cloud.delete_port(marker)
        self.calls[:] = [c for c in self.calls if marker not in c[1]]
        self.world.settle()

    def set_in_neutron(self, port_id, status):
        self.world.login('admin').put(
            f'/v2.0/ports/{port_id}',
            endpoint_filter={'service_type': 'network'},
            json={'port': {'data_plane_status': status}},
        )
