"""What every table shares, so that three databases behave as one."""

import enum
from datetime import UTC, datetime
from typing import Any

import pydantic
import sqlalchemy as sa
from sqlalchemy.dialects import mysql
from sqlalchemy.sql.schema import SchemaItem

NAME_LENGTH = 255

METADATA = sa.MetaData(
    naming_convention={
        'ix': 'ix_%(table_name)s_%(column_0_N_name)s',
        'uq': 'uq_%(table_name)s_%(column_0_N_name)s',
    }
)

# MariaDB would otherwise take "Compute1" and "compute1" for the same key.
MYSQL_OPTIONS: dict[str, Any] = {
    'mysql_engine': 'InnoDB',
    'mysql_charset': 'utf8mb4',
    'mysql_collate': 'utf8mb4_bin',
}

Id = sa.String(64)
Word = sa.String(32)
Name = sa.String(NAME_LENGTH)
Text = sa.Text().with_variant(mysql.LONGTEXT(), 'mysql')
Bytes = sa.LargeBinary().with_variant(mysql.MEDIUMBLOB(), 'mysql')
Serial = sa.BigInteger().with_variant(sa.Integer(), 'sqlite')


class Time(sa.TypeDecorator[datetime]):
    """A moment, stored in UTC to the microsecond."""

    impl = sa.DateTime
    cache_ok = True

    def load_dialect_impl(self, dialect: sa.Dialect) -> Any:
        precise = dialect.name == 'mysql'
        return mysql.DATETIME(fsp=6) if precise else sa.DateTime()

    def process_bind_param(
        self, value: datetime | None, dialect: sa.Dialect
    ) -> datetime | None:
        return value and value.astimezone(UTC).replace(tzinfo=None)

    def process_result_value(
        self, value: datetime | None, dialect: sa.Dialect
    ) -> datetime | None:
        return value and value.replace(tzinfo=UTC)


class Record(sa.TypeDecorator[pydantic.BaseModel]):
    """A pydantic model, stored as JSON text."""

    impl = Text
    cache_ok = True

    def __init__(self, model: type[pydantic.BaseModel]) -> None:
        super().__init__()
        self.model = model

    def process_bind_param(self, value: Any, dialect: sa.Dialect) -> Any:
        return value.model_dump_json()

    def process_result_value(self, value: Any, dialect: sa.Dialect) -> Any:
        return self.model.model_validate_json(value)


def word_of(kind: type[enum.Enum]) -> sa.Enum:
    """An enumeration as plain text, so that a new member needs no DDL."""
    return sa.Enum(
        kind,
        native_enum=False,
        length=Word.length,
        values_callable=lambda members: [member.value for member in members],
    )


def table(name: str, *items: SchemaItem) -> sa.Table:
    return sa.Table(name, METADATA, *items, **MYSQL_OPTIONS)


def key(name: str, kind: Any) -> sa.Column[Any]:
    return sa.Column(name, kind, primary_key=True)


def required(name: str, kind: Any) -> sa.Column[Any]:
    return sa.Column(name, kind, nullable=False)


def optional(name: str, kind: Any) -> sa.Column[Any]:
    return sa.Column(name, kind)
