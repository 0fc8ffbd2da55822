"""What a report or a fault is about, and how much it matters."""

import enum
import hashlib
from typing import Literal

import pydantic

Severity = Literal['low', 'moderate', 'critical']
Status = Literal['down', 'suspected', 'up']


class Scope(enum.StrEnum):
    HOST = 'host'
    SERVER = 'server'
    LINK = 'link'
    DOMAIN = 'domain'
    MONITOR = 'monitor'


class Response(enum.StrEnum):
    FAIL = 'fail'  # tell the owners too, and correct the cloud
    WARN = 'warn'  # tell the administrators
    DISABLE = 'disable'  # tell them, and stop scheduling on the host
    IGNORE = 'ignore'


class Rule(pydantic.BaseModel, frozen=True):
    scope: Scope = Scope.HOST
    severity: Severity = 'critical'
    response: Response = Response.FAIL
    witnesses: int = 1

    @property
    def is_outage(self) -> bool:
        """Whether it says that a whole host is down."""
        return self.scope is Scope.HOST and self.response is Response.FAIL


class Subject(pydantic.BaseModel, frozen=True):
    """Its scope decides which fields count. The others are empty."""

    host: str = ''
    domain: str = ''
    server_id: str = ''
    monitor: str = ''
    component: str = ''  # a process, a fan, a memory module
    # A link is some ports, or else a NIC or a physical network of the host.
    ports: tuple[str, ...] = ()
    nic: str = ''
    mac: str = ''  # of the NIC
    physnet: str = ''  # or several, with commas between them

    @property
    def physnets(self) -> frozenset[str]:
        names = (name.strip() for name in self.physnet.casefold().split(','))
        return frozenset(filter(None, names))

    def __str__(self) -> str:
        parts = [
            self.component,
            self.server_id and f'server {self.server_id}',
            self.ports and f'{len(self.ports)} port(s)',
            self.nic or self.mac,
            self.physnet,
            self.host,
            self.domain and f'domain {self.domain}',
            self.monitor,
        ]
        return ' of '.join(str(part) for part in parts if part)


def key_of(type: str, rule: Rule, subject: Subject) -> str:
    """Reports with the same key witness the same fault."""
    if rule.is_outage:
        return subject.host
    # What has failed has failed, under whichever name it is reported.
    kind = '' if rule.response is Response.FAIL else type
    identity = subject.model_dump()
    if subject.nic:
        identity |= {'mac': '', 'physnet': ''}
    if subject.server_id:
        identity['host'] = ''
    text = repr([kind, *map(str.casefold, map(str, identity.values()))])
    return f'{rule.scope}:{hashlib.sha256(text.encode()).hexdigest()}'
