"""Starting a program so that a bad configuration costs exactly one line."""

import contextlib
import logging
import logging.handlers
import sys
from collections.abc import Iterator

import sqlalchemy as sa
from oslo_config import cfg
from oslo_log import log

from doctor.core import config, database
from doctor.core.config import ConfigError


@contextlib.contextmanager
def checked(program: str) -> Iterator[None]:
    """Exit on a bad option. What libraries log meanwhile is held back."""
    held = logging.handlers.BufferingHandler(capacity=1000)
    logging.root.handlers = [held]
    logging.root.setLevel(logging.WARNING)
    try:
        yield
    except (ConfigError, cfg.Error) as error:
        sys.exit(f'{program}: {config.describe(error)}')
    except sa.exc.OperationalError as error:
        problem = ConfigError(
            'database', 'connection', database.describe(error)
        )
        sys.exit(f'{program}: {problem}')
    finally:
        logging.root.removeHandler(held)
    for record in held.buffer:
        logging.root.handle(record)


def set_up_logging(conf: cfg.ConfigOpts) -> None:
    try:
        log.setup(conf, 'doctor', fix_eventlet=False)
    except OSError as error:
        raise ConfigError('DEFAULT', 'log_file', error) from None
