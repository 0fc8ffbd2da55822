"""Finding the cloud as `openstack` does: by clouds.yaml or OS_* variables."""

import argparse
import getpass
import logging
import logging.handlers
import os
import sys

from keystoneauth1.exceptions import ClientException
from openstack.config import OpenStackConfig
from openstack.exceptions import ConfigException

from doctor.client import Client, ClientError
from doctor.client.commands import advice
from doctor.client.commands.progress import Progress
from doctor.client.connection import TIMEOUT

_SKIP = 'Skipping config file '
_OPENRC = 'source an openrc file for the OS_* variables'


def client(options: argparse.Namespace, progress: Progress) -> Client:
    if not options.verbose_level:  # it warns of what the error says again
        logging.getLogger('keystoneauth').setLevel(logging.ERROR)
    source = advice.credentials_of(options.os_cloud)
    try:
        config, name = _config(), options.os_cloud or None
        _require_cloud(config, name)
        cloud = config.get_one(name)
        if 'password' in cloud.config['auth_type'] and not cloud.auth.get(
            'password'
        ):
            cloud = config.get_one(name, password=_password(source, progress))
        session = cloud.get_session()
    except (ConfigException, ClientException, ValueError) as error:
        raise ClientError(
            f'the credentials cannot be used ({error}); mend {source}'
        ) from error
    session.timeout = session.timeout or TIMEOUT
    return Client(
        session,
        api_url=options.api_url,
        monitor_url=options.monitor_url,
        interface=cloud.config.get('interface') or 'public',
        region_name=cloud.region_name or None,
    )


def _config() -> OpenStackConfig:
    """The library would pass over a file that is not YAML, with a warning."""
    log = logging.getLogger('openstack.config')
    warnings = logging.handlers.BufferingHandler(capacity=100)
    warnings.setLevel(logging.WARNING)
    log.handlers, log.propagate = [warnings], False
    config = OpenStackConfig()
    for warning in warnings.buffer:
        if (text := warning.getMessage()).startswith(_SKIP):
            raise ClientError(
                f'cannot read {text.removeprefix(_SKIP)}; mend it'
            )
    return config


def _password(source: str, progress: Progress) -> str:
    """The clouds.yaml that Horizon gives out has none."""
    if password := os.environ.get('OS_PASSWORD'):
        return password
    if not sys.stdin.isatty():
        raise ClientError(f'there is no password in {source}; set OS_PASSWORD')
    with progress.paused():
        return getpass.getpass()


def _require_cloud(config: OpenStackConfig, name: str | None) -> None:
    # Without a file, the library makes these two up.
    names = [
        each
        for each in config.get_cloud_names()
        if each not in ('defaults', 'envvars')
    ]
    has_variables = os.environ.keys() & {'OS_AUTH_URL', 'OS_AUTH_TYPE'}
    if name in config.get_cloud_names() or (not name and has_variables):
        return
    problem = f'there is no cloud {name!r}' if name else 'no cloud is named'
    if names:
        raise ClientError(
            f'{problem}; give --os-cloud one of {", ".join(names)} (from '
            f'{config.config_filename}), or {_OPENRC}'
        )
    raise ClientError(
        f'{problem}; write ~/.config/openstack/clouds.yaml, or set '
        f'OS_CLIENT_CONFIG_FILE, and use --os-cloud; or {_OPENRC}'
    )
