"""Listening to the notifications of Nova or Neutron."""

from collections.abc import Callable, Iterable

from oslo_config import cfg

from doctor.core.config import Sections
from doctor.core.transport import Listener, Notification, Transport


def _options(service: str, topics: list[str], help: str) -> list[cfg.Opt]:
    return [
        cfg.StrOpt(
            'notification_transport_url',
            default='$transport_url',
            secret=True,
            help=f'The broker to which {service} sends its notifications.',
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


def listener(
    conf: cfg.ConfigOpts,
    service: str,
    pool: str,
    handle: Callable[[Notification], None],
    priorities: Iterable[str] = ('info',),
) -> Listener:
    """A pool is a queue of its own, so it takes nothing from Ceilometer."""
    return Listener(
        Transport(conf, service, 'notification_transport_url'),
        service,  # its exchange
        conf[service].notification_topics,
        handle,
        pool,
        priorities,
    )
