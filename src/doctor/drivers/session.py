"""Doctor's own account: one Keystone session for every OpenStack driver."""

import urllib.parse
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from http import HTTPStatus
from typing import Any

from keystoneauth1 import exceptions, loading
from keystoneauth1.session import Session
from oslo_config import cfg, types
from requests.adapters import DEFAULT_POOLSIZE, HTTPAdapter

from doctor.core import liveness
from doctor.drivers.errors import CloudError, NoAnswerError, RefusedError

CREDENTIALS = 'service_credentials'
SERVICES = ('keystone', 'nova', 'neutron', 'placement', 'ironic')
POOL_SIZE = 32
MAX_DETAIL_LENGTH = 300


def _session_options() -> list[cfg.Opt]:
    # keystoneauth's own timeout is to wait for ever.
    timeout = cfg.Opt(
        'timeout',
        type=types.Float(min=0.001),
        default=30,
        help='Seconds to wait for an answer from an OpenStack service.',
    )
    options = loading.get_session_conf_options()
    return [timeout, *(opt for opt in options if opt.name != timeout.name)]


def _endpoint_options() -> list[cfg.Opt]:
    # Not keystoneauth's whole set: its retry options would resend a write
    # whose outcome is unknown.
    return [
        cfg.StrOpt('region_name', help='Region of the endpoint to use.'),
        cfg.ListOpt(
            'valid_interfaces',
            item_type=types.String(choices=['internal', 'public', 'admin']),
            default=['internal', 'public'],
            help='Interfaces to look for in the catalog, best first.',
        ),
        cfg.URIOpt(
            'endpoint_override',
            schemes=['http', 'https'],
            help='URL to use in place of the one in the catalog.',
        ),
    ]


def list_options() -> list[tuple[str, list[cfg.Opt]]]:
    """Describe the options, with those of `auth_type = v3password`."""
    credentials = [
        *loading.get_auth_common_conf_options(),
        *loading.get_auth_plugin_conf_options('v3password'),
        *_session_options(),
    ]
    return [
        (CREDENTIALS, credentials),
        *((service, _endpoint_options()) for service in SERVICES),
    ]


def register_options(conf: cfg.ConfigOpts) -> None:
    conf.register_opts(loading.get_auth_common_conf_options(), CREDENTIALS)
    conf.register_opts(_session_options(), CREDENTIALS)
    for service in SERVICES:
        conf.register_opts(_endpoint_options(), service)


def is_configured(conf: cfg.ConfigOpts) -> bool:
    return bool(conf[CREDENTIALS].auth_type or conf[CREDENTIALS].auth_section)


def open_session(conf: cfg.ConfigOpts) -> Session:
    """Make a session that threads can share. It logs in on first use."""
    group = cfg.OptGroup(CREDENTIALS)
    # This follows `auth_section`, so it has to wait until conf is parsed.
    loading.register_auth_conf_options(conf, CREDENTIALS)
    try:
        auth = loading.load_auth_from_conf_options(conf, CREDENTIALS)
    except exceptions.MissingRequiredOptions as error:
        raise cfg.RequiredOptError(error.options[0].dest, group) from error
    except exceptions.AuthPluginException as error:
        raise cfg.ConfigFileValueError(
            f'[{CREDENTIALS}] auth_type: {error}'
        ) from error
    if auth is None:
        raise cfg.RequiredOptError('auth_type', group)

    session = loading.load_session_from_conf_options(
        conf, CREDENTIALS, auth=auth, app_name='doctor'
    )
    for adapter in session.session.adapters.values():
        # Widened in place, to keep keystoneauth's keep-alive and TLS settings.
        if isinstance(adapter, HTTPAdapter):
            adapter.init_poolmanager(DEFAULT_POOLSIZE, POOL_SIZE)
    return session


def call_lifetime(session: Session) -> timedelta:
    """How long an unanswered call may still take effect."""
    # Connecting and reading each have the timeout.
    return timedelta(seconds=2 * (session.timeout or 0))


def catalog_hosts(session: Session) -> set[str]:
    """The machines behind every endpoint of every service and region."""
    auth: Any = session.auth
    with calling('Keystone'):
        catalog = auth.get_access(session).service_catalog
        urls = [
            endpoint['url']
            for endpoints in catalog.get_endpoints().values()
            for endpoint in endpoints
        ]
        hosts = (
            urllib.parse.urlsplit(u).hostname for u in (auth.auth_url, *urls)
        )
        return set(filter(None, hosts))


def endpoint_arguments(conf: cfg.ConfigOpts, service: str) -> dict[str, Any]:
    """Return the keyword arguments that tell a client where its service is."""
    return {
        'region_name': conf[service].region_name,
        'interface': conf[service].valid_interfaces,
        'endpoint_override': conf[service].endpoint_override,
    }


def http_failure(service: str, status: int, detail: object) -> CloudError:
    """Return the error that stands for an answer other than success."""
    message = f'{service} answered {status}: {_one_line(detail)}'
    if HTTPStatus.BAD_REQUEST <= status < HTTPStatus.INTERNAL_SERVER_ERROR:
        return RefusedError(message, status)
    return NoAnswerError(message)


@contextmanager
def calling(service: str) -> Iterator[None]:
    """Translate what can go wrong in logging in, sending and reading.

    The service's own error answers are left to its driver.
    """
    try:
        with liveness.waiting():
            yield
    except exceptions.HttpError as error:
        if error.http_status >= HTTPStatus.INTERNAL_SERVER_ERROR:
            raise http_failure('Keystone', error.http_status, error) from error
        # Always 401: a 404 from Keystone must not read as "no such server".
        raise RefusedError(
            f'Keystone refused the login: {_one_line(error)}',
            HTTPStatus.UNAUTHORIZED.value,
        ) from error
    except exceptions.ClientException as error:
        raise NoAnswerError(
            f'{service} is out of reach: {_one_line(error)}'
        ) from error
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise NoAnswerError(
            f'{service} sent a reply that cannot be read: '
            f'{type(error).__name__}: {_one_line(error)}'
        ) from error


def _one_line(detail: object) -> str:
    # A proxy may answer with a whole page of HTML.
    return ' '.join(str(detail).split())[:MAX_DETAIL_LENGTH]
