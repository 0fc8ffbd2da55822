"""`lab baseline`: time a known host fault to the webhook, without Doctor.

conventional: force-down and os-resetState -> Nova -> Ceilometer -> Aodh
shortcut:     an inspector's own notification -> Ceilometer -> Aodh
"""

import contextlib
import json
import os
import statistics
import subprocess
import threading
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from . import processes, servers
from .api import Client
from .settings import (
    BIN,
    HOSTS,
    PORTS,
    TENANTS,
    TRANSPORT_URL,
    LabError,
    say,
    wait_for,
)

HOST, PROJECT = HOSTS[-1], 'tenant-a'
WEBHOOK = f'http://127.0.0.1:{PORTS["webhook"]}/'


class Receiver(ThreadingHTTPServer):
    """Notes when each alarm first arrives."""

    request_queue_size = 1024

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers['Content-Length']))
            self.server.arrivals.setdefault(
                json.loads(body)['alarm_id'], time.monotonic()
            )
            self.send_response(204)
            self.end_headers()

        def log_message(self, *args):
            pass

    def __init__(self):
        super().__init__(('127.0.0.1', PORTS['webhook']), self.Handler)
        self.arrivals = {}
        threading.Thread(target=self.serve_forever, daemon=True).start()


def alarm_for(server_id):
    traits = {'state': 'error', 'instance_id': server_id}
    return {
        'name': f'baseline-{server_id}',
        'type': 'event',
        'alarm_actions': [WEBHOOK],
        # Or the listener's cache would hold it in "alarm" for a minute.
        'repeat_actions': True,
        'event_rule': {
            'event_type': 'compute.instance.update',
            'query': [
                {
                    'field': f'traits.{name}',
                    'op': 'eq',
                    'type': 'string',
                    'value': value,
                }
                for name, value in traits.items()
            ],
        },
    }


def wait_until_idle():
    """Wait until the chain's queues have consumers and hold nothing."""

    def idle():
        rows = json.loads(
            processes.rabbitmqctl(
                'list_queues',
                'name',
                'messages',
                'consumers',
                '--formatter',
                'json',
            )
        )
        quiet = {
            row['name']
            for row in rows
            if row['consumers'] and not row['messages']
        }
        return quiet >= {
            'notifications.info',
            'alarm.all.sample',
            'alarming.sample',
        }

    wait_for(idle, 'Ceilometer and Aodh to be idle')


@contextlib.contextmanager
def conventional(count, parallel, project_id):
    """Yield the server ids and a function that causes one fault.

    The function returns the time at which the fault began.
    """
    admin = Client()
    service_path = (
        f'/os-services/{servers.compute_services(admin)[HOST]["id"]}'
    )
    say(f'booting {count} on {HOST}')
    ids = servers.seed(HOST, count, PROJECT)

    def fault(wait_for_webhooks):
        # The inspector at its best: token and server list in hand, force-down
        # not waited for.
        with ThreadPoolExecutor(parallel) as pool:
            start = time.monotonic()
            calls = [
                pool.submit(
                    admin, 'nova', 'PUT', service_path, {'forced_down': True}
                )
            ]
            calls += [
                pool.submit(
                    servers.act,
                    admin,
                    i,
                    {'os-resetState': {'state': 'error'}},
                )
                for i in ids
            ]
        for call in calls:
            call.result()
        wait_for_webhooks()
        admin('nova', 'PUT', service_path, {'forced_down': False})
        servers.parallel(
            lambda i: servers.act(admin, i, servers.REVIVE['ERROR']), ids
        )
        return start

    try:
        yield ids, fault
    finally:
        admin('nova', 'PUT', service_path, {'forced_down': False})
        servers.delete(admin, ids)


@contextlib.contextmanager
def shortcut(count, parallel, project_id):
    """The same for the shortcut. It skips Nova, so no server need exist."""
    ids = [str(uuid.uuid4()) for _ in range(count)]
    argv = [
        BIN / 'python',
        '-m',
        'lab_shortcut',
        TRANSPORT_URL,
        project_id,
        str(parallel),
    ]
    with subprocess.Popen(
        argv,
        env=processes.environment(),
        text=True,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
    ) as inspector:

        def fault(wait_for_webhooks):
            print(*ids, file=inspector.stdin, flush=True)
            start = float(inspector.stdout.readline())
            wait_for_webhooks()
            return start

        yield ids, fault


def one_round(fault, count, receiver):
    wait_until_idle()
    arrivals = receiver.arrivals
    arrivals.clear()
    start = fault(
        lambda: wait_for(
            lambda: len(arrivals) == count, 'the webhooks', interval=0.05
        )
    )
    return {
        'first_webhook_ms': round((min(arrivals.values()) - start) * 1000),
        'last_webhook_ms': round((max(arrivals.values()) - start) * 1000),
    }


def measure(chain, count, rounds, parallel):
    if not all(process.pid for process in processes.TELEMETRY):
        raise LabError('run `lab up telemetry` first')
    tenant = Client(TENANTS[PROJECT], PROJECT)
    receiver, alarms, results = Receiver(), [], []
    with chain(count, parallel, tenant.project_id) as (ids, fault):
        try:
            for server in ids:
                alarm = tenant('aodh', 'POST', '/v2/alarms', alarm_for(server))
                alarms.append(alarm['alarm_id'])
            # A restart drops its cached list of alarms.
            listener = processes.ALL['aodh-listener']
            listener.stop()
            processes.start([listener])
            for number in range(rounds + 1):
                results.append(one_round(fault, count, receiver))
                label = f'round {number}' if number else 'warm-up'
                say(f'{label}: {results[-1]}')
                servers.parallel(
                    lambda a: tenant(
                        'aodh', 'PUT', f'/v2/alarms/{a}/state', 'ok'
                    ),
                    alarms,
                )
            load = os.getloadavg()[0]
        finally:
            servers.parallel(
                lambda a: tenant('aodh', 'DELETE', f'/v2/alarms/{a}'), alarms
            )
    report = {
        'chain': chain.__name__,
        'servers': count,
        'rounds': rounds,
        'parallel': parallel,
        'load_average': round(load, 2),
    }
    for name in results[0]:
        values = [result[name] for result in results[1:]]
        report[name] = {
            'median': statistics.median(values),
            'max': max(values),
        }
    return report
