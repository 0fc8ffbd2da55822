"""Publish one error notification a server straight to Ceilometer.

Usage: python -m lab_shortcut TRANSPORT_URL PROJECT_ID THREADS

Each line of input is a list of server ids; the answer is the monotonic time
at which publishing began.
"""

import sys
import time
from concurrent.futures import ThreadPoolExecutor

import oslo_messaging
from oslo_config import cfg

url, project, threads = sys.argv[1:]
oslo_messaging.set_transport_defaults('nova')
transport = oslo_messaging.get_notification_transport(cfg.CONF, url)
notifier = oslo_messaging.Notifier(
    transport,
    'compute.inspector',
    driver='messagingv2',
    topics=['notifications'],
)


def publish(server):
    notifier.info(
        {},
        'compute.instance.update',
        {'tenant_id': project, 'instance_id': server, 'state': 'error'},
    )


with ThreadPoolExecutor(int(threads)) as pool:
    for line in sys.stdin:
        start = time.monotonic()
        list(pool.map(publish, line.split()))
        print(start, flush=True)
