"""Monitors' own tokens, which work while Keystone is down."""

import hashlib
import re
import secrets
from collections.abc import Sequence
from typing import Any

import sqlalchemy as sa

from doctor.core import clock
from doctor.core.database import Database, Transaction
from doctor.core.loop import Loop
from doctor.monitor.reports import Fences, Sender
from doctor.monitor.tables import monitors

# Tells them from Keystone's, so that they are never sent there.
PREFIX = 'doctor_'

_NAME = re.compile(r'[A-Za-z0-9][\w.-]{0,63}', re.ASCII)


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


class Keyring:
    """The tokens in memory, so that a report does not wait for a query."""

    def __init__(self, db: Database) -> None:
        self._db = db
        self._senders: dict[str, Sender] = {}
        self._loop = Loop('reading tokens', self._load, interval=1)

    def start(self) -> None:
        self._loop.start()

    def stop(self) -> None:
        self._loop.stop()

    def find(self, token: str) -> Sender | None:
        digest = _digest(token)
        # A new token works at once; a removed one lasts up to a second.
        return self._senders.get(digest) or self._read().get(digest)

    def _load(self) -> None:
        self._senders = self._read()

    def _read(self) -> dict[str, Sender]:
        with self._db.read() as connection:
            rows = connection.execute(sa.select(monitors))
            return {row.token_digest: _sender(row) for row in rows}


def _sender(row: sa.Row[Any]) -> Sender:
    return Sender(row.name, Fences(row.fences), row.hosts)


def _digest(token: str) -> str:
    # A token is random and long, so a slow hash would add nothing.
    return hashlib.sha256(token.encode()).hexdigest()
