"""The section `[oneview]`, which doctor.conf and ironic.conf both have."""

import ssl
import urllib.parse
from dataclasses import dataclass, field
from typing import Self

from oslo_config import cfg

from doctor.drivers.oneview.errors import SettingError

SECTION = 'oneview'

OPTIONS: list[cfg.Opt] = [
    cfg.StrOpt(
        'url',
        secret=True,  # in case somebody writes a password into it
        help='The appliance, as https://oneview.example.',
    ),
    cfg.StrOpt(
        'username', help='It must be allowed to manage server profiles.'
    ),
    cfg.StrOpt('password', secret=True, help='Write a $ as $$.'),
    cfg.StrOpt('login_domain', help="The user's directory, if not local."),
    cfg.StrOpt(
        'ca_file',
        help="The authorities for the appliance's certificate, in place of "
        'the usual ones. The certificate is always verified.',
    ),
    cfg.IntOpt(
        'api_version', default=2400, min=1, help='Sent as X-API-Version.'
    ),
    cfg.FloatOpt(
        'timeout',
        default=30,
        min=0.001,
        max=3600,
        help='Seconds to wait for a connection or an answer.',
    ),
    cfg.FloatOpt(
        'task_timeout',
        default=3600,
        min=0.001,
        max=86400,
        help='Seconds to wait for a profile to be applied or removed.',
    ),
]


@dataclass(frozen=True)
class Settings:
    url: str
    username: str
    password: str = field(repr=False)
    login_domain: str | None
    ca_file: str | None
    api_version: int
    timeout: float
    task_timeout: float

    @classmethod
    def from_config(cls, conf: cfg.ConfigOpts) -> Self:
        values = {opt.dest: _read(conf, opt.dest) for opt in OPTIONS}
        for name in ('url', 'username', 'password'):
            if not values[name]:
                raise _bad(name, 'must be set')
        if values['ca_file']:
            try:
                ssl.create_default_context(cafile=str(values['ca_file']))
            except OSError as error:
                raise _bad('ca_file', error) from None
        values['url'] = _origin(str(values['url']))
        return cls(**values)  # type: ignore[arg-type]


def _read(conf: cfg.ConfigOpts, name: str) -> object:
    try:
        return conf[SECTION][name]
    except cfg.NoSuchOptError:  # which would quote what follows the $
        raise _bad(name, 'write a $ as $$') from None


def _origin(text: str) -> str:
    problem = _bad('url', 'must be https://HOST or https://HOST:PORT')
    try:
        url = urllib.parse.urlsplit(text if '//' in text else f'//{text}')
        is_plain = url.hostname and url.port != 0 and '@' not in text
    except ValueError:
        raise problem from None
    at_root = url.path.rstrip('/') in ('', '/rest')
    if not (is_plain and at_root and url.scheme in ('', 'https')):
        raise problem
    return f'https://{url.netloc}'


def _bad(option: str, problem: object) -> SettingError:
    return SettingError(f'[{SECTION}] {option}: {problem}')
