"""Whether Nova's notifications reach Doctor.

Nova shows no settings, and no read makes it send one. So this listens, and
sets what it hears against what Nova says has changed meanwhile.
"""

import contextlib
import itertools
import time
from datetime import timedelta

from oslo_config import cfg

from doctor.checkup import bus
from doctor.checkup.finding import Finding, failed, misconfigured, ok, unknown
from doctor.core import local_transport
from doctor.core.config import ConfigError
from doctor.drivers import broker, notifications
from doctor.drivers.errors import CloudError
from doctor.drivers.nova.facts import NovaFacts

CHECK = 'nova notifications'

EXCHANGE = 'nova'
_URL = '[nova] notification_transport_url'
_UPDATES = ('compute.instance.update', 'instance.update')
_ASK_EVERY = 1
_LONGEST_WAY = 3  # seconds from Nova's database to the broker
_EVERYWHERE = 'for nova-api, every nova-conductor and every nova-compute'
_TURN_ON = (
    f'set [oslo_messaging_notifications] driver = messagingv2 {_EVERYWHERE}, '
    f'or correct {_URL} and notification_topics'
)
_TRY_AGAIN = (
    'run `doctor check --listen 60`, and meanwhile change a server, as by '
    '`openstack server set --property checked=yes SERVER`'
)


def check(
    conf: cfg.ConfigOpts, nova: NovaFacts | None, seconds: float
) -> Finding:
    urls = notifications.urls(conf, 'nova')
    if any(url.startswith(local_transport.SCHEME) for url in urls):
        detail = 'Doctor would listen on its in-process bus'
        return failed(CHECK, detail, f"set {_URL} to Nova's broker")
    keys = [f'{topic}.info' for topic in conf.nova.notification_topics]
    try:
        with contextlib.ExitStack() as stack:
            brokers = []
            for url in urls:
                found = _overhear(stack, conf, url, keys)
                if isinstance(found, Finding):
                    return found
                brokers.append(found)
            return _examine(brokers, keys, nova, seconds)
    except broker.BrokerError as error:
        return failed(CHECK, f'a broker broke off: {error}', 'check again')


def _overhear(
    stack: contextlib.ExitStack,
    conf: cfg.ConfigOpts,
    url: str,
    keys: list[str],
) -> broker.Broker | Finding:
    """On the first of its nodes that answers."""
    try:
        nodes = broker.nodes(conf, 'nova', 'notification_transport_url', url)
    except ConfigError as error:
        return misconfigured(CHECK, error)
    finding = bus.not_rabbit(CHECK)
    for node in nodes:
        try:
            with contextlib.ExitStack() as attempt:
                connected = attempt.enter_context(node.connect())
                if not connected.has_exchange(EXCHANGE):
                    detail = f'Nova has never used {node.address}'
                    return failed(CHECK, detail, _TURN_ON)
                if difference := connected.disagreement(EXCHANGE):
                    return bus.other_settings(CHECK, difference, "Nova's")
                connected.overhear(EXCHANGE, keys)
                stack.push(attempt.pop_all())
                return connected
        except broker.BrokerError as error:
            finding = bus.out_of_reach(CHECK, node, error, _URL)
    return finding


def _examine(
    brokers: list[broker.Broker],
    keys: list[str],
    nova: NovaFacts | None,
    seconds: float,
) -> Finding:
    listener = _Listener(brokers)
    try:
        changed = _wait_for_change(listener, nova, seconds)
    except CloudError as error:
        detail = f'cannot ask Nova what has changed: {error}'
        return unknown(CHECK, detail, 'check again once Nova answers')
    if changed:
        listener.listen(_LONGEST_WAY)
    if listener.update:
        return ok(CHECK, f'heard {listener.update}')
    if changed and listener.others:
        return failed(
            CHECK,
            f'server {changed} changed, and Nova sent '
            f'{min(listener.others)} but no update',
            'set [notifications] notify_on_state_change = vm_and_task_state '
            + _EVERYWHERE,
        )
    if changed:
        return failed(
            CHECK,
            f'server {changed} changed, and nothing was heard',
            f'{_TURN_ON}; and set [notifications] notify_on_state_change',
        )
    # Whoever sends on a topic first makes the queue of that name.
    used = any(each.has_queue(key) for each in brokers for key in keys)
    if not (listener.others or used):
        detail = f'the broker has no trace of {" or ".join(keys) or "a topic"}'
        return failed(CHECK, detail, f'{_TURN_ON}; then {_TRY_AGAIN}')
    why = 'no server changed' if nova else 'Nova could not be asked why'
    detail = f'no update was heard in {seconds:g} s, and {why}'
    return unknown(CHECK, detail, _TRY_AGAIN)


class _Listener:
    def __init__(self, brokers: list[broker.Broker]) -> None:
        self.update: str | None = None
        self.others: set[str] = set()
        self._brokers = itertools.cycle(brokers)

    def listen(self, seconds: float) -> None:
        """For so long, or until an update comes."""
        end = time.monotonic() + seconds
        while not self.update and (left := end - time.monotonic()) > 0:
            event_type = next(self._brokers).next_event_type(min(left, 0.05))
            if event_type in _UPDATES:
                self.update = event_type
            elif event_type:
                self.others.add(event_type)


def _wait_for_change(
    listener: _Listener, nova: NovaFacts | None, seconds: float
) -> str | None:
    """The id of a server whose update should have been heard."""
    # In whole seconds, only the next is surely after the listening began.
    since = nova and nova.now() + timedelta(seconds=1)
    end = time.monotonic() + seconds
    while not listener.update and (left := end - time.monotonic()) > 0:
        listener.listen(min(left, _ASK_EVERY))
        if nova and since and (changed := nova.changed_since(since)):
            return changed
    return None
