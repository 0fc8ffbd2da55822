"""Transactions on SQLite, MariaDB and PostgreSQL."""

import contextlib
import functools
import itertools
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, TypeVar

import sqlalchemy as sa

from doctor.core import liveness
from doctor.core.config import ConfigError

T = TypeVar('T')

_ATTEMPTS = 5
_DRIVERS = ('sqlite+pysqlite', 'mysql+pymysql', 'postgresql+psycopg')
_MYSQL_DEADLOCK = 1213
_POSTGRESQL_RACES = {'40001', '40P01'}

# A statement that is kept remembers its key in SQLAlchemy's cache.
_insert_into = functools.cache(sa.insert)


@functools.cache
def _update_of(table: sa.Table) -> sa.Update:
    (key,) = table.primary_key
    return table.update().where(key == sa.bindparam('which'))


class LostRaceError(Exception):
    """A row changed after it was read, so the transaction starts afresh."""


class Transaction:
    def __init__(self, connection: sa.Connection) -> None:
        self.connection = connection
        self.execute = connection.execute
        self.callbacks: list[Callable[[], object]] = []

    def insert(
        self, table: sa.Table, rows: Sequence[Mapping[str, Any]]
    ) -> None:
        """All rows have the same keys. An error may come only later."""
        if rows:
            self.execute(_insert_into(table), rows)

    def rewrite(
        self, table: sa.Table, rows: Sequence[Mapping[str, Any]]
    ) -> None:
        """Each row is given whole, exists, and is locked."""
        if rows:
            (key,) = table.primary_key
            named = [{**row, 'which': row[key.name]} for row in rows]
            self.execute(_update_of(table), named)

    def changes(self, statement: sa.Update | sa.Delete, **values: Any) -> bool:
        """Run a conditional statement, and tell whether it met a row."""
        return self.execute(statement, values).rowcount > 0

    def after_commit(self, callback: Callable[[], object]) -> None:
        self.callbacks.append(callback)

    def finish(self) -> None:
        """Raise any error of its statements that has yet to come."""


class _MariadbTransaction(Transaction):
    def __init__(self, connection: sa.Connection) -> None:
        from doctor.core import mariadb  # its driver is an extra

        super().__init__(connection)
        self._inserts = mariadb.Inserts(connection)

    def insert(
        self, table: sa.Table, rows: Sequence[Mapping[str, Any]]
    ) -> None:
        if rows:
            self._inserts.add(table, rows)

    def rewrite(
        self, table: sa.Table, rows: Sequence[Mapping[str, Any]]
    ) -> None:
        # The driver would send updates one by one.
        if rows:
            self._inserts.add(table, rows, overwrite=True)

    def finish(self) -> None:
        self._inserts.finish()


class Database:
    def __init__(self, url: str, timeout: int | None = 5) -> None:
        self.engine = _create_engine(url, timeout)
        self.is_sqlite = self.engine.dialect.name == 'sqlite'
        self._reader = self.engine
        if self.engine.dialect.name == 'postgresql':
            # A reader may take its time, which no transaction is allowed.
            self._reader = self.engine.execution_options(
                isolation_level='AUTOCOMMIT'
            )
        self._transaction = Transaction
        if self.engine.dialect.name == 'mysql':
            self._transaction = _MariadbTransaction
        self._timeout = timeout or -1
        self._sqlite_writer = threading.Lock()

    def read(self) -> sa.Connection:
        liveness.show_life()
        return self._reader.connect()

    def write(self, work: Callable[[Transaction], T]) -> T:
        """Run `work` in one transaction, again if it loses a race.

        So `work` must leave to `after_commit` all that may not happen twice.
        """
        for attempt in itertools.count(1):
            liveness.show_life()
            committing = False
            try:
                with self._begin() as connection:
                    transaction = self._transaction(connection)
                    result = work(transaction)
                    transaction.finish()
                    committing = True
                break
            except LostRaceError:
                if attempt == _ATTEMPTS:
                    raise
            except sa.exc.DBAPIError as error:
                # A commit that was cut off may have happened. And only one
                # connection can be stale: the pool drops them all together.
                stale = error.connection_invalidated and attempt == 1
                again = _lost_a_race(error) or (stale and not committing)
                if attempt == _ATTEMPTS or not again:
                    raise
        for callback in transaction.callbacks:
            callback()
        return result

    def as_sql(self, expression: sa.ClauseElement) -> str:
        """For `peek`, with its values, which must be Doctor's own."""
        whole = {'literal_binds': True}
        return str(expression.compile(self.engine, compile_kwargs=whole))

    def peek(self, query: str) -> Sequence[Any] | None:
        """Its one row, for half the cost of `read`; None after a failure."""
        try:
            with contextlib.closing(self.engine.raw_connection()) as raw:
                try:
                    cursor = raw.cursor()
                    cursor.execute(query)
                    (row,) = cursor.fetchall()
                    raw.rollback()
                except Exception:
                    raw.invalidate()
                    self.engine.dispose()  # the others may be as stale
                    raise
        except Exception:  # the caller's own queries will name it
            return None
        return tuple(row)

    def close(self) -> None:
        self.engine.dispose()

    @contextlib.contextmanager
    def _begin(self) -> Iterator[sa.Connection]:
        if not self.is_sqlite:
            with self.engine.begin() as connection:
                yield connection
            return
        # Threads queue here because SQLite's own busy handler sleeps.
        if not self._sqlite_writer.acquire(timeout=self._timeout):
            raise sa.exc.TimeoutError('the database is busy')
        try:
            with self.engine.begin() as connection:
                connection.exec_driver_sql('BEGIN IMMEDIATE')
                yield connection
        finally:
            self._sqlite_writer.release()


def in_chunks(items: Sequence[T], size: int = 500) -> Iterator[Sequence[T]]:
    """Split a list that is too long for one IN clause."""
    return (items[i : i + size] for i in range(0, len(items), size))


def describe(error: BaseException) -> str:
    """One line about a database error, without the statement."""
    return ' '.join(str(getattr(error, 'orig', error)).split())


def _lost_a_race(error: sa.exc.DBAPIError) -> bool:
    return (
        isinstance(error, sa.exc.IntegrityError)
        or getattr(error.orig, 'sqlstate', None) in _POSTGRESQL_RACES
        or getattr(error.orig, 'args', ())[:1] == (_MYSQL_DEADLOCK,)
    )


def _create_engine(text: str, timeout: int | None) -> sa.Engine:
    url = _parse_url(text)
    try:
        engine = sa.create_engine(
            url,
            hide_parameters=True,  # they hold webhook URLs and token digests
            pool_size=8,
            max_overflow=32,
            pool_timeout=timeout,
            pool_reset_on_return=None,  # a Connection rolls back by itself
            **_dialect_options(url.get_backend_name(), timeout),
        )
    except ImportError:
        extra = f'nfv-doctor[{url.get_backend_name()}]'
        raise _bad_url(f'its driver is missing; install {extra}') from None
    if engine.dialect.name == 'sqlite':
        sa.event.listen(engine, 'connect', _make_sqlite_durable)
    elif engine.dialect.name == 'mysql':
        sa.event.listen(engine, 'do_connect', _connect_to_mariadb)
    else:
        _avoid_pipelines(engine)
    sa.event.listen(engine, 'handle_error', _name_outages)
    return engine


def _parse_url(text: str) -> sa.URL:
    try:
        url = sa.make_url(text)
        driver = f'{url.get_backend_name()}+{url.get_driver_name()}'
    except (sa.exc.ArgumentError, ValueError):
        raise _bad_url('not a database URL') from None
    if driver not in _DRIVERS:
        raise _bad_url(f'{driver} is not one of {", ".join(_DRIVERS)}')
    if '@' in (url.host or ''):  # errors would show it as the host's name
        raise _bad_url('write the @ in its password as %40')
    if driver.startswith('sqlite') and url.database in (None, '', ':memory:'):
        raise _bad_url('SQLite needs a file')
    return url


def _bad_url(problem: str) -> ConfigError:
    return ConfigError('database', 'connection', problem)


def _dialect_options(backend: str, timeout: int | None) -> dict[str, Any]:
    if backend == 'sqlite':
        # With no isolation level the driver leaves BEGIN to `Database`.
        arguments = {'timeout': timeout or 60, 'isolation_level': None}
        return {'connect_args': arguments}
    options: dict[str, Any] = {
        # A row that was waited for must then be read as its writer left it.
        'isolation_level': 'READ COMMITTED',
        # Not a ping before each use: a fault would pay for four. The newest
        # connection is kept warm by polling, and no other gets old enough
        # for a proxy to have dropped it.
        'pool_use_lifo': True,
        'pool_recycle': 50,
    }
    arguments_for = _for_mariadb if backend == 'mysql' else _for_postgresql
    return options | {'connect_args': arguments_for(timeout)}


# The server ends a transaction that stands idle for `timeout`. Otherwise a
# replica that froze in one would keep its locks, and so its work, for ever.


def _for_mariadb(timeout: int | None) -> dict[str, Any]:
    # On Galera, see all that another node has committed.
    settings = 'wsrep_sync_wait = 7'
    limits: dict[str, int] = {}
    if timeout:
        settings += f', idle_write_transaction_timeout = {timeout}'
        settings += f', innodb_lock_wait_timeout = {timeout}'
        limits = dict.fromkeys(
            ('connect_timeout', 'read_timeout', 'write_timeout'), timeout
        )
    return {'init_command': f'/*M! SET {settings} */', **limits}


def _for_postgresql(timeout: int | None) -> dict[str, Any]:
    if not timeout:
        return {}
    return {
        'connect_timeout': timeout,
        'tcp_user_timeout': timeout * 1000,
        'options': f'-c statement_timeout={timeout}s '
        f'-c idle_in_transaction_session_timeout={timeout}s',
    }


def _avoid_pipelines(engine: sa.Engine) -> None:
    """psycopg sends many rows in one, and no timeout ends one that is open."""
    engine.dialect.use_insertmanyvalues_wo_returning = True

    @sa.event.listens_for(engine, 'do_executemany')
    def one_by_one(cursor: Any, statement: str, rows: Any, _: object) -> bool:
        for row in rows:
            cursor.execute(statement, row)
        return True


def _name_outages(context: sa.engine.ExceptionContext) -> Exception | None:
    """Drivers have several kinds of error for a connection that is lost."""
    if not context.is_disconnect or not isinstance(
        context.sqlalchemy_exception,
        sa.exc.InternalError | sa.exc.InterfaceError,
    ):
        return None
    return sa.exc.OperationalError(
        None, None, context.original_exception, connection_invalidated=True
    )


def _connect_to_mariadb(
    _dialect: object, _record: object, _args: object, options: dict[str, Any]
) -> object:
    from doctor.core import mariadb  # its driver is an extra

    return mariadb.Connection(**options)


def _make_sqlite_durable(connection: Any, _record: object) -> None:
    connection.execute('PRAGMA journal_mode=WAL')
    connection.execute('PRAGMA synchronous=FULL')
