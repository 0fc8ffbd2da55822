"""Monitors' own tokens, which work while Keystone is down."""

import hashlib
import re
import secrets
from collections.abc import Sequence
from typing import Any

import sqlalchemy as sa

from doctor.core import clock
from doctor.core.database import Transaction
from doctor.monitor.reports import Fences, Sender
from doctor.monitor.tables import monitors

# Tells them from Keystone's, so that they are never sent there.
PREFIX = 'doctor_'

_NAME = re.compile(r'[A-Za-z0-9][\w.-]{0,63}', re.ASCII)
_BY_DIGEST = sa.select(monitors).where(
    monitors.c.token_digest == sa.bindparam('digest')
)


class MonitorError(Exception):
    """A monitor cannot be added or removed."""


def add(
    tx: Transaction, name: str, fences: Fences, hosts: Sequence[str] = ()
) -> str:
    """Register a monitor. Its token is returned once, and never stored."""
    if not _NAME.fullmatch(name):
        raise MonitorError(
            'a name is up to 64 letters, digits, dots, dashes and underscores'
        )
    if tx.execute(sa.select(monitors).where(monitors.c.name == name)).first():
        raise MonitorError(f'monitor {name} exists; remove it for a new token')
    token = PREFIX + secrets.token_hex(24)
    tx.execute(
        monitors.insert().values(
            name=name,
            token_digest=_digest(token),
            fences=fences.value,
            hosts=list(hosts),
            created_at=clock.now(),
        )
    )
    return token


def remove(tx: Transaction, name: str) -> bool:
    return tx.changes(monitors.delete().where(monitors.c.name == name))


def registered(connection: sa.Connection) -> list[Sender]:
    query = sa.select(monitors).order_by(monitors.c.name)
    return [_sender(row) for row in connection.execute(query)]


def find(connection: sa.Connection, token: str) -> Sender | None:
    row = connection.execute(_BY_DIGEST, {'digest': _digest(token)}).first()
    return _sender(row) if row else None


def _sender(row: sa.Row[Any]) -> Sender:
    return Sender(row.name, Fences(row.fences), row.hosts)


def _digest(token: str) -> str:
    # A token is random and long, so a slow hash would add nothing.
    return hashlib.sha256(token.encode()).hexdigest()
