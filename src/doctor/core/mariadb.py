"""PyMySQL, made quick where an alarm waits for it.

It reaches into the driver, so tests pin it on a real server.
"""

import functools
import ssl
from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import datetime
from typing import Any

import pymysql
import sqlalchemy as sa
from pymysql.constants import COMMAND, FIELD_TYPE, SERVER_STATUS

_STATEMENT_LENGTH = 1_000_000  # characters; well within max_allowed_packet

Rows = Sequence[Mapping[str, Any]]


class Connection(pymysql.Connection):
    """It can `post` a statement, and go on while the server works on it."""

    _awaits_answer = False
    _failure: Exception | None = None

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self.encoders[datetime] = _time_literal
        self.decoders[FIELD_TYPE.DATETIME] = datetime.fromisoformat

    def post(self, statement: str) -> None:
        """Its failure is raised by all that follows, up to a rollback."""
        # Older releases of the driver write bytes as surrogates.
        encoded = statement.encode(self.encoding, 'surrogateescape')
        try:
            self._execute_command(COMMAND.COM_QUERY, encoded)
        except pymysql.Error as error:
            self._failure = error
        else:
            self._awaits_answer = True

    def has_failed(self) -> bool:
        if self._awaits_answer:
            self._awaits_answer = False
            try:
                self._read_ok_packet()
            except pymysql.Error as error:
                self._failure = error
        return self._failure is not None

    def rollback(self) -> None:
        self.has_failed()
        self._failure = None
        super().rollback()

    def _execute_command(self, command: int, sql: str | bytes) -> None:
        if self.has_failed() and self._failure:
            raise self._failure
        super()._execute_command(command, sql)

    def _escape_string(self, text: str) -> str:
        """As in standard SQL. The driver's own looks up each character."""
        plain = SERVER_STATUS.SERVER_STATUS_NO_BACKSLASH_ESCAPES
        if not self.server_status & plain:
            text = text.replace('\\', '\\\\')
        return text.replace("'", "''")

    def _create_ssl_ctx(self, sslp: Any) -> Any:
        if sslp:
            return super()._create_ssl_ctx(sslp)
        # With no TLS option in the URL, PyMySQL encrypts if it can and checks
        # no certificate, yet spends 100 ms on reading the system's CAs.
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.check_hostname = False
        context.verify_mode = ssl.CERT_NONE
        return context


class Inserts:
    """Those of one transaction. None is waited for until `finish`.

    They are written column by column, since the rows of one fault differ in
    few. That is four times as quick as by SQLAlchemy's `executemany`.
    """

    def __init__(self, connection: sa.Connection) -> None:
        self._connection = connection
        self._driver: Any = connection.connection.dbapi_connection

    def add(
        self, table: sa.Table, rows: Rows, overwrite: bool = False
    ) -> None:
        names = tuple(rows[0])
        head, binders = _plan(self._connection.dialect, table, names)
        columns = [
            self._literals([row[name] for row in rows], bind)
            for name, bind in zip(names, binders, strict=True)
        ]
        tail = (
            _overwriting(self._connection.dialect, names) if overwrite else ''
        )
        for values in _batches(map(','.join, zip(*columns, strict=True))):
            self._driver.post(f'{head} VALUES ({"),(".join(values)}){tail}')

    def finish(self) -> None:
        if self._driver.has_failed():
            # Any statement raises it, and SQLAlchemy then sorts it as usual.
            self._connection.exec_driver_sql('DO 0')

    def _literals(
        self, values: list[Any], bind: Callable[[Any], Any] | None
    ) -> list[str]:
        first, escape = values[0], self._driver.escape
        if values.count(first) == len(values) and _is_plain(first):
            return [escape(bind(first) if bind else first)] * len(values)
        return list(map(escape, map(bind, values) if bind else values))


def _time_literal(at: datetime, _encoders: object) -> str:
    return f"'{at.isoformat(' ', 'microseconds')[:26]}'"  # without a zone


def _is_plain(value: object) -> bool:
    """Within JSON, things that Python takes for equal are not."""
    return value is None or isinstance(value, str | datetime)


@functools.lru_cache(maxsize=256)
def _plan(
    dialect: sa.Dialect, table: sa.Table, names: tuple[str, ...]
) -> tuple[str, list[Callable[[Any], Any] | None]]:
    quote = dialect.identifier_preparer.quote
    types = [table.c[name].type.dialect_impl(dialect) for name in names]
    return (
        f'INSERT INTO {quote(table.name)} ({",".join(map(quote, names))})',
        [kind.bind_processor(dialect) for kind in types],
    )


def _overwriting(dialect: sa.Dialect, names: tuple[str, ...]) -> str:
    quoted = map(dialect.identifier_preparer.quote, names)
    settings = ','.join(f'{name}=VALUES({name})' for name in quoted)
    return f' ON DUPLICATE KEY UPDATE {settings}'


def _batches(rows: Iterator[str]) -> Iterator[list[str]]:
    batch: list[str] = []
    length = 0
    for row in rows:
        if batch and length + len(row) > _STATEMENT_LENGTH:
            yield batch
            batch, length = [], 0
        batch.append(row)
        length += len(row)
    yield batch
