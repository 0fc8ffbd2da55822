"""Keeping secrets out of what other systems said."""

import re
from collections.abc import Iterator
from urllib.parse import unquote

from oslo_config import cfg

_SECRET_OPTION = re.compile('password|secret|^token$')
_IN_A_URL = re.compile(r'(?:://|,)[^:/@,]*:([^@]+)@')
_URL_OPTIONS = (
    'auth_url',
    'connection',
    'endpoint_override',
    'notification_transport_url',
    'transport_url',
)


class Hider:
    """Make it once the accounts are loaded, which declares their options."""

    def __init__(self, conf: cfg.ConfigOpts) -> None:
        longest_first = sorted(set(_secrets(conf)), key=len, reverse=True)
        # Whole words only, or a short one would make the rest unreadable.
        words = '|'.join(map(re.escape, longest_first)) or '(?!)'
        self._pattern = re.compile(rf'(?<![^\W_])(?:{words})(?![^\W_])')

    def hide(self, text: str) -> str:
        return self._pattern.sub('***', text)


def _secrets(conf: cfg.ConfigOpts) -> Iterator[str]:
    groups = [conf[n] for n in conf if isinstance(conf[n], conf.GroupAttr)]
    for group in (conf, *groups):
        for option in group:
            if option in _URL_OPTIONS:
                for password in _IN_A_URL.findall(_value(group, option)):
                    yield from (password, unquote(password))
            elif _SECRET_OPTION.search(option) and _value(group, option):
                yield _value(group, option)


def _value(group: cfg.ConfigOpts, option: str) -> str:
    try:
        value = group[option]
    except cfg.Error:  # then it was never sent anywhere
        return ''
    if isinstance(value, list):
        return ' '.join(map(str, value))
    return value if isinstance(value, str) else ''
