"""Maintenance sessions."""

from typing import Any

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects import mysql

from doctor.core.schema import MYSQL_OPTIONS, key, optional, required

revision = '0010'
down_revision = '0009'

ID, NAME, WORD = sa.String(64), sa.String(255), sa.String(32)
SERIAL = sa.BigInteger().with_variant(sa.Integer(), 'sqlite')
TEXT = sa.Text().with_variant(mysql.LONGTEXT(), 'mysql')
TIME = sa.DateTime().with_variant(mysql.DATETIME(fsp=6), 'mysql')


def _create(name: str, *items: Any, indexes: tuple[str, ...] = ()) -> None:
    name = f'maintenance_{name}'
    op.create_table(name, *items, **MYSQL_OPTIONS)
    for columns in map(str.split, indexes):
        op.create_index(f'ix_{name}_{"_".join(columns)}', name, columns)


def upgrade() -> None:
    _create(
        'sessions',
        key('id', ID),
        required('version', sa.BigInteger()),
        required('terms', TEXT),
        required('purpose', TEXT),
        required('created_by', NAME),
        required('created_at', TIME),
        required('api_url', TEXT),
        required('total', sa.Integer()),
        required('known_faults', sa.JSON()),
        required('state', WORD),
        required('reason', TEXT),
        required('announced', sa.Boolean()),
        required('started', sa.Integer()),
        required('done', sa.Integer()),
        required('failed', sa.Integer()),
        optional('cancelled_by', NAME),
        required('forced', sa.Boolean()),
        optional('ended_at', TIME),
        indexes=('ended_at', 'created_at'),
    )
    _create(
        'windows',
        key('id', ID),
        required('session_id', ID),
        required('position', sa.Integer()),
        required('host', NAME),
        optional('open_host', NAME),
        required('state', WORD),
        required('reason', TEXT),
        required('version', sa.BigInteger()),
        required('progress', sa.JSON()),
        sa.UniqueConstraint(
            'open_host', name='uq_maintenance_windows_open_host'
        ),
        indexes=('session_id position', 'session_id state', 'session_id host'),
    )
    _create('groups', key('group_id', ID), required('window_id', ID))
    _create(
        'projects',
        key('window_id', ID),
        key('project_id', NAME),
        required('session_id', ID),
        required('created_at', TIME),
        required('is_open', sa.Boolean()),
        required('told', TEXT),
        indexes=('project_id created_at', 'session_id project_id is_open'),
    )
    _create(
        'timeline',
        key('id', SERIAL),
        required('session_id', ID),
        required('at', TIME),
        optional('host', NAME),
        optional('server_id', ID),
        required('step', WORD),
        required('detail', TEXT),
        indexes=('session_id id',),
    )
