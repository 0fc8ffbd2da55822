"""Doctor's handlers, and those that other packages register."""

import importlib.metadata
import re
from collections.abc import Mapping

from oslo_config import cfg

from doctor.provisioning.baremetal import network
from doctor.provisioning.baremetal.forms import EVENT_NAME
from doctor.provisioning.baremetal.handlers import Handler

GROUP = 'doctor.baremetal.handlers'

Handlers = Mapping[str, Handler]


def load() -> Handlers:
    """A bad one stops the service: without it, nodes could not be deployed."""
    handlers = dict(network.HANDLERS)
    for entry in importlib.metadata.entry_points(group=GROUP):
        try:
            if (name := entry.name.lower()) in handlers:
                raise ValueError('another handler has this name')
            handlers[name] = _checked(entry.load())
        except Exception as error:
            raise cfg.Error(
                f'entry point {entry.name} = {entry.value} in {GROUP}: {error}'
            ) from error
    return handlers


def _checked(handler: object) -> Handler:
    if not isinstance(handler, Handler):
        raise TypeError('it is not a Handler')
    if not re.fullmatch(EVENT_NAME, handler.event):
        raise ValueError('its event is not <interface>.<name> in lower case')
    return handler
