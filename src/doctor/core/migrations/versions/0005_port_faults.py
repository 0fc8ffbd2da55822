"""The ports of faults, and what Doctor has set on them."""

from typing import Any

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects import mysql

from doctor.core.schema import MYSQL_OPTIONS, key, optional, required

revision = '0005'
down_revision = '0004'

TEXT = sa.Text().with_variant(mysql.LONGTEXT(), 'mysql')
TIME = sa.DateTime().with_variant(mysql.DATETIME(fsp=6), 'mysql')


def _create(name: str, *items: Any) -> None:
    op.create_table(name, *items, **MYSQL_OPTIONS)


def upgrade() -> None:
    _create(
        'fault_ports',
        key('fault_id', sa.String(64)),
        key('port_id', sa.String(64)),
        required('told_as', sa.String(64)),
        required('port', TEXT),
        required('carrier_id', sa.String(64)),
        required('host', sa.String(255)),
        required('level', sa.String(32)),
        required('told_at', TIME),
        required('checked', sa.Boolean()),
        optional('ended_at', TIME),
        optional('cause', sa.String(32)),
        sa.Index('ix_fault_ports_port_id', 'port_id'),
        sa.Index('ix_fault_ports_ended_at', 'ended_at'),
    )
    _create(
        'port_marks',
        key('port_id', sa.String(64)),
        required('state', sa.String(32)),
        required('reason', TEXT),
        required('changed_at', TIME),
        required('revision', sa.BigInteger()),
        optional('fault_id', sa.String(64)),
        sa.Index('ix_port_marks_state', 'state'),
    )
    _create(
        'port_settings',
        key('id', sa.String(64)),
        required('port_id', sa.String(64)),
        required('at', TIME),
        required('operator', sa.String(255)),
        required('data_plane', sa.String(32)),
        required('reason', TEXT),
        required('result', TEXT),
        sa.Index('ix_port_settings_port_id_at', 'port_id', 'at'),
    )
