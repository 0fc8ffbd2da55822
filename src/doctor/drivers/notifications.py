"""Listening to the notifications of Nova or Neutron."""

from collections.abc import Callable, Collection, Sequence

from oslo_config import cfg

from doctor.core.config import Sections
from doctor.core.transport import BatchListener, Notification, Transport

# Seconds from the end of a gap until all its queues are back, for one resync.
SETTLING = 0.5
_URL = 'notification_transport_url'


def _options(service: str, topics: list[str], help: str) -> list[cfg.Opt]:
    return [
        cfg.MultiStrOpt(
            _URL,
            default=['$transport_url'],
            secret=True,
            help=f'The broker to which {service} sends its notifications. '
            'Repeat the option for each one, as for cells with their own.',
        ),
        cfg.ListOpt('notification_topics', default=topics, help=help),
    ]


OPTIONS: Sections = {
    'nova': _options(
        'Nova',
        ['notifications', 'versioned_notifications'],
        'Topics to hear, legacy or versioned. Either is enough.',
    ),
    'neutron': _options('Neutron', ['notifications'], 'Topics to hear.'),
}


def urls(conf: cfg.ConfigOpts, service: str) -> list[str]:
    given = [url for url in conf[service][_URL] if url]
    return list(dict.fromkeys(given or [conf.transport_url]))


class Listeners:
    """One on each of a service's brokers, calling `handle` side by side.

    A pool is a queue of its own, so it takes nothing from Ceilometer.
    """

    def __init__(
        self,
        conf: cfg.ConfigOpts,
        service: str,
        pool: str,
        handle: Callable[[Sequence[Notification]], None],
        priorities: Collection[str] = ('info',),
        on_gap: Callable[[], None] = lambda: None,
        spacing: float = 0,
    ) -> None:
        self._listeners = [
            BatchListener(
                Transport(conf, service, _URL, url, on_gap),
                service,  # its exchange
                conf[service].notification_topics,
                handle,
                pool,
                priorities,
                spacing,
            )
            for url in urls(conf, service)
        ]

    def start(self) -> None:
        for listener in self._listeners:
            listener.start()

    def stop(self) -> None:
        for listener in self._listeners:
            listener.stop()
