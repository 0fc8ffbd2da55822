"""Doctor on a simulated cloud, and the people around it."""

import contextlib
import functools
import threading

import requests
import sqlalchemy as sa
from keystoneauth1.identity.generic import Password
from keystoneauth1.session import Session

from doctor.client import Client
from doctor.cmd import options
from doctor.cmd.sandbox import register_doors, settings_for
from doctor.core.bus import messages
from doctor.core.transport import Transport
from doctor.simulator import Simulator
from tests.support.receiver import Receiver
from tests.support.waiting import wait_until


def alarm_body(url, server_id=None, **fields):
    """The alarm that OPNFV's tenants make."""
    query = [
        {'field': 'traits.state', 'op': 'eq', 'type': '', 'value': 'error'}
    ]
    if server_id:
        query.append({'field': 'traits.instance_id', 'value': server_id})
    return {
        'name': 'server-down',
        'type': 'event',
        'event_rule': {
            'event_type': 'compute.instance.update',
            'query': query,
        },
        'alarm_actions': [url],
        **fields,
    }


def event(host, status='down', **details):
    details = {'hostname': host, 'status': status, **details}
    return {'type': 'compute.host.down', 'details': details}


class World(contextlib.ExitStack):
    def __init__(self, doctor, hosts=3, servers_per_host=4, **simulator):
        super().__init__()
        self.doctor = doctor
        conf = options.load([f'--config-file={doctor.config_file()}'])
        self.nova_bus = Transport(conf)
        self.callback(self.nova_bus.close)
        simulator.setdefault('heartbeat_interval', 0.1)
        simulator.setdefault('transport', self.nova_bus.oslo)
        self.sim = self.enter_context(
            Simulator(hosts, servers_per_host, **simulator)
        )
        self.cloud = self.sim.cloud
        self.receiver = self.enter_context(Receiver())
        self.enter_context(doctor)
        register_doors(self.sim, doctor.api, doctor.monitor)
        doctor.configure(**settings_for(self.sim))
        doctor.configure(inspector={'poll_interval': 0.1, 'quiet_period': 0})
        self.token = self._register_monitor()
        self.operator = Client(self.login('admin'))

    def _register_monitor(self):
        return self.doctor.add_monitor('watch')

    @functools.cache  # noqa: B019
    def login(self, name):
        return Session(Password(**self.sim.credentials(name)), timeout=30)

    def client(self, name):
        return Client(self.login(name))

    def call(self, user, method, path, **arguments):
        return self.login(user).request(
            self.doctor.api + path, method, raise_exc=False, **arguments
        )

    def subscribe(self, project, server_id=None, path=None, **fields):
        """Failures arrive at /PROJECT, and their ends at /PROJECT/ok."""
        url = self.receiver.url + (path or f'/{project}')
        body = alarm_body(url, server_id, ok_actions=[f'{url}/ok']) | fields
        response = self.call(project, 'POST', '/v2/alarms', json=body)
        assert response.status_code == 201, response.text
        return response.json()

    def state_of(self, alarm):
        path = f'/v2/alarms/{alarm["alarm_id"]}/state'
        return self.call('admin', 'GET', path).json()

    def post(self, body, token=None, path='/v1/events'):
        return requests.post(
            self.doctor.monitor + path,
            headers={'Authorization': f'Bearer {token or self.token}'},
            timeout=30,
            **{'data' if isinstance(body, bytes) else 'json': body},
        )

    def report(self, host, status='down', token=None, **details):
        response = self.post(event(host, status, **details), token)
        assert response.status_code == 200, response.text
        return response.json()['reports'][0]

    def say(self, type, status='down', token=None, **details):
        """Report anything, and return what became of it."""
        body = {'type': type, 'details': {'status': status, **details}}
        response = self.post(body, token)
        assert response.status_code == 200, response.text
        return response.json()['reports'][0]

    def listen(self, project, event_type, **fields):
        """What fires the alarm arrives at the path that this returns."""
        path = f'/{project}/{event_type}'
        rule = {'event_type': event_type}
        self.subscribe(project, path=path, event_rule=rule, **fields)
        return path

    def fail(self, host, fenced=True):
        self.cloud.set_power(host, on=False)
        self.report(host, fenced=fenced)

    def mend(self, host):
        self.cloud.set_power(host, on=True)
        self.report(host, 'up')

    def fault(self, host):
        """The host's latest fault, in full."""
        (latest,) = wait_until(
            lambda: self.operator.faults(host=host, limit=1), 'a fault'
        )
        return self.operator.fault(latest['id'])

    def wait_for_fault(self, host, state=None, reason=''):
        def reached():
            fault = self.fault(host)
            right_state = state in (None, fault['state'])
            return right_state and reason in fault['reason'] and fault

        return wait_until(reached, f'{host} to be {state}: {reason}')

    def wait_until_marked(self, host):
        return self.wait_for_fault(host, 'fenced', 'waits for the host')

    def wait_for_looks(self, count=3):
        """Let the inspector take a few more turns, in which it could act."""

        def looks():
            return [c.path for c in self.sim.nova_calls].count('/os-services')

        start = looks()
        wait_until(lambda: looks() >= start + count, 'the inspector to look')

    def wait_for_deliveries(self, host):
        def settled():
            deliveries = self.fault(host)['deliveries']
            states = {delivery['state'] for delivery in deliveries}
            return 'pending' not in states and deliveries

        return wait_until(settled, 'the deliveries to end')

    def settle(self):
        """Wait until all that has happened so far has been delivered."""
        marker = self.cloud.boot('admin', 'compute3', 'stopped').id
        alarm = self.subscribe(
            'admin', marker, alarm_actions=[], ok_actions=[]
        )
        # Notifications are evaluated in order, and this one is the last.
        self.cloud.reset_state(marker, 'error')
        wait_until(lambda: self.state_of(alarm) == 'alarm', 'the marker')
        self.cloud.delete(marker)
        self.wait_for_messages()
        wait_until(
            lambda: (
                not self.operator.deliveries(
                    state='pending', all_projects=True
                )
            ),
            'the deliveries to end',
        )

    def unclaimed_messages(self):
        waiting = sa.select(messages.c.consumer).filter_by(claimed_at=None)
        with self.doctor.db.read() as connection:
            return connection.scalars(waiting).all()

    def wait_for_messages(self):
        wait_until(lambda: not self.unclaimed_messages(), 'a quiet bus')

    def wait_for_next_second(self):
        """Nova's times have whole seconds."""
        start = self.cloud.now().replace(microsecond=0)
        wait_until(lambda: self.cloud.now().replace(microsecond=0) > start)

    def mapped(self, host):
        return {server['id'] for server in self.operator.host(host)['servers']}

    def ids(self, host, project=None):
        owner = project and self.sim.project_id(project)
        servers = self.cloud.servers(host)
        return sorted(s.id for s in servers if owner in (None, s.project_id))

    def states(self, host):
        return {server.vm_state for server in self.cloud.servers(host)}

    def writes(self):
        return [call for call in self.sim.nova_calls if call.method != 'GET']

    def actions(self, server_id):
        return [
            next(iter(c.body)) for c in self.writes() if server_id in c.path
        ]

    def hold_nova(self, matches, acted=False):
        """Make matching calls hang, before or after Nova acts on them."""
        hold = Hold(matches, acted)
        self.sim.intercept_nova(hold.hook)
        self.callback(hold.release)
        return hold


class Hold:
    def __init__(self, matches, acted):
        self.calls = []
        self._matches = matches
        self._acted = acted
        self._released = threading.Event()
        self._lost = False

    def hook(self, method, path, body, proceed):
        if self._released.is_set() or not self._matches(method, path):
            return proceed()
        response = proceed() if self._acted else None
        self.calls.append(path)
        self._released.wait()
        return 504 if self._lost else response or proceed()

    def wait_for(self, count=1):
        wait_until(lambda: len(self.calls) >= count, f'{count} held calls')

    def release(self, lost=False):
        self._lost = lost
        self._released.set()


def server_actions(method, path):
    return path.endswith('/action')


def ids_of(webhooks):
    return sorted(webhook.server_id for webhook in webhooks)


def types_of(webhooks):
    return [webhook.event['event_type'] for webhook in webhooks]


def steps_of(fault):
    return [entry['step'] for entry in fault['timeline']]
