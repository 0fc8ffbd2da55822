"""Starting a program so that a bad configuration costs exactly one line."""

import contextlib
import logging
import logging.handlers
import sys
from collections.abc import Callable, Iterator

import sqlalchemy as sa
from oslo_config import cfg
from oslo_log import log

from doctor.core import config, database
from doctor.core.config import ConfigError

LOG = logging.getLogger(__name__)

_levelled: set[str] = set()  # the loggers that `default_log_levels` names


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
    for name in _levelled:  # one may have been taken off the list
        logging.getLogger(name).setLevel(logging.NOTSET)
    _levelled.update(p.partition('=')[0] for p in conf.default_log_levels)
    try:
        log.setup(conf, 'doctor', fix_eventlet=False)
    except log.LogConfigError as error:
        raise ConfigError('DEFAULT', 'log_config_append', error) from None
    except OSError as error:
        raise ConfigError('DEFAULT', 'log_file', error) from None
    except ValueError as error:
        culprit = 'log_config_append' if conf.log_config_append else None
        raise ConfigError(
            'DEFAULT', culprit or 'default_log_levels', error
        ) from None


def reload_logging(load: Callable[[], cfg.ConfigOpts]) -> None:
    """Log as the files now say. If they are bad, go on as before."""
    named = logging.root.manager.loggerDict.copy().values()
    before = [
        (logger, logger.level, list(logger.handlers), logger.propagate)
        for logger in (logging.root, *named)
        if isinstance(logger, logging.Logger)
    ]
    dropped = set(logging.root.handlers)
    try:
        set_up_logging(load())
    except (Exception, SystemExit) as error:
        dropped = set(logging.root.handlers)
        for logger, level, handlers, propagate in before:
            logger.setLevel(level)
            logger.handlers, logger.propagate = handlers, propagate
        # oslo.config exits on a bad value of a command-line option.
        exited = isinstance(error, SystemExit)
        why = 'see standard error' if exited else config.describe(error)
        LOG.error('Logging is left as it was: %s', why)
    else:
        LOG.info('Logging options were read again; others need a restart')
    for handler in dropped.difference(logging.root.handlers):
        handler.close()
