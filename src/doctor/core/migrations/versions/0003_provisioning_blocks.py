"""The ledger of provisioning blocks."""

from typing import Any

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects import mysql

from doctor.core.schema import MYSQL_OPTIONS, key, optional, required

revision = '0003'
down_revision = '0002'

SERIAL = sa.BigInteger().with_variant(sa.Integer(), 'sqlite')
TEXT = sa.Text().with_variant(mysql.LONGTEXT(), 'mysql')
TIME = sa.DateTime().with_variant(mysql.DATETIME(fsp=6), 'mysql')


def _create(name: str, *items: Any) -> None:
    op.create_table(name, *items, **MYSQL_OPTIONS)


def upgrade() -> None:
    _create(
        'provisioning_objects',
        key('object_key', sa.String(320)),
        required('object_type', sa.String(64)),
        required('object_id', sa.String(255)),
        optional('project_id', sa.String(255)),
        required('status', sa.String(32)),
        required('since', TIME),
        required('changed_at', TIME),
        optional('hold', TEXT),
        required('held', sa.Boolean()),
        optional('owed', sa.String(32)),
        sa.Index('ix_provisioning_objects_object_id', 'object_id'),
        sa.Index(
            'ix_provisioning_objects_status_changed_at', 'status', 'changed_at'
        ),
        sa.Index('ix_provisioning_objects_held', 'held'),
        sa.Index('ix_provisioning_objects_owed', 'owed'),
    )
    _create(
        'provisioning_blocks',
        key('id', sa.String(64)),
        required('object_key', sa.String(320)),
        required('entity', sa.String(255)),
        required('generation', sa.BigInteger()),
        required('state', sa.String(32)),
        required('since', TIME),
        optional('deadline', TIME),
        required('changed_at', TIME),
        required('changed_by', sa.String(255)),
        required('detail', TEXT),
        sa.Index('ix_provisioning_blocks_object_key', 'object_key'),
        sa.Index('ix_provisioning_blocks_state_deadline', 'state', 'deadline'),
    )
    _create(
        'provisioning_agents',
        key('entity', sa.String(32)),
        key('host', sa.String(255)),
        required('networks', sa.JSON()),
        required('vnic_types', sa.JSON()),
        required('registered_at', TIME),
    )
    _create(
        'provisioning_announcements',
        key('id', SERIAL),
        required('event', TEXT),
    )
