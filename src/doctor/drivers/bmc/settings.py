"""Where a BMC is, and how to log in to it."""

import base64
import json
import re
import urllib.parse
from dataclasses import dataclass, field
from typing import NamedTuple, Self

from doctor.drivers.addresses import literal

_NAME = re.compile(r'\w[\w.-]{0,252}', re.ASCII)
_MAX_MESSAGE = 400


class SettingError(ValueError):
    """A driver cannot work with an option. Never quote the value."""

    def __init__(self, option: str, problem: str) -> None:
        super().__init__(problem)
        self.option = option


class Address(NamedTuple):
    host: str
    port: int | None = None
    scheme: str | None = None
    path: str = ''

    @classmethod
    def parse(cls, text: str) -> Self:
        """From a name, an IP address, either with a port, or a URL."""
        if set(text) & set('@?#'):
            problem = 'must not hold a login or a query; set username and '
            raise SettingError('address', problem + 'password')
        if address := literal(text):
            return cls(str(address))
        try:
            url = urllib.parse.urlsplit(text if '://' in text else f'//{text}')
            host, port = url.hostname or '', url.port
        except ValueError:
            host, port = '', None
        if port == 0 or not (literal(host) or _NAME.fullmatch(host)):
            problem = 'must be a name or an IP address, or a URL with one'
            raise SettingError('address', problem)
        host = str(literal(host) or host)
        return cls(host, port, url.scheme or None, url.path.rstrip('/'))


@dataclass(frozen=True)
class Settings:
    """The options of one `[bmc:HOST]` section."""

    driver: str
    address: Address
    username: str = ''
    password: str = field(default='', repr=False)
    timeout: float = 10
    system: str | None = None
    ca_file: str | None = None
    insecure: bool = False
    cipher_suite: int = 3

    def require(self, *options: str) -> None:
        for option in options:
            if not getattr(self, option):
                raise SettingError(
                    option, f'the {self.driver} driver needs it'
                )

    @property
    def basic_token(self) -> str:
        """For HTTP's Basic authentication."""
        login = f'{self.username}:{self.password}'
        return base64.b64encode(login.encode()).decode()

    def censored(self, text: str) -> str:
        """One short line, without the password in any usual spelling."""
        if password := self.password:
            spellings = {
                password,
                self.basic_token,
                repr(password)[1:-1],
                repr(password.encode())[2:-1],
                json.dumps(password)[1:-1],
                urllib.parse.quote(password),
                urllib.parse.quote(password, safe=''),
                urllib.parse.quote_plus(password),
            }
            for spelling in sorted(spellings, key=len, reverse=True):
                text = text.replace(spelling, '***')
        shown = ''.join(c if c.isprintable() else ' ' for c in text)
        return ' '.join(shown.split())[:_MAX_MESSAGE]
