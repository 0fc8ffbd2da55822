"""Bare-metal nodes, with their ports, waits and events."""

from typing import Any

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects import mysql

from doctor.core.schema import MYSQL_OPTIONS, key, optional, required

revision = '0002'
down_revision = '0001'

SERIAL = sa.BigInteger().with_variant(sa.Integer(), 'sqlite')
TEXT = sa.Text().with_variant(mysql.LONGTEXT(), 'mysql')
TIME = sa.DateTime().with_variant(mysql.DATETIME(fsp=6), 'mysql')


def _create(name: str, *items: Any) -> None:
    op.create_table(name, *items, **MYSQL_OPTIONS)


def upgrade() -> None:
    _create(
        'baremetal_nodes',
        key('id', sa.String(64)),
        optional('name', sa.String(255)),
        required('state', sa.String(32)),
        required('waiting_for', sa.JSON()),
        required('reason', TEXT),
        optional('wait_id', sa.String(64)),
        required('changed_at', TIME),
        required('described_at', TIME),
        required('heard_at', TIME),
        optional('look_at', TIME),
        required('prompts', sa.BigInteger()),
        sa.Index('ix_baremetal_nodes_look_at', 'look_at'),
    )
    _create(
        'baremetal_ports',
        key('node_id', sa.String(64)),
        key('id', sa.String(64)),
        required('kind', sa.String(32)),
        optional('mac_address', sa.String(32)),
        optional('vif_id', sa.String(64)),
        optional('network', sa.String(255)),
        optional('network_status', sa.String(32)),
        optional('network_status_at', TIME),
        sa.Index('ix_baremetal_ports_mac_address', 'mac_address'),
        sa.Index('ix_baremetal_ports_vif_id', 'vif_id'),
    )
    _create(
        'baremetal_waits',
        key('id', sa.String(64)),
        required('node_id', sa.String(64)),
        required('operation', sa.String(32)),
        required('handlers', sa.JSON()),
        required('vifs', sa.JSON()),
        required('outcome', sa.String(32)),
        required('reason', TEXT),
        required('started_at', TIME),
        required('deadline', TIME),
        optional('ended_at', TIME),
        sa.Index(
            'ix_baremetal_waits_node_id_started_at', 'node_id', 'started_at'
        ),
        sa.Index('ix_baremetal_waits_ended_at', 'ended_at'),
    )
    _create(
        'baremetal_events',
        key('id', SERIAL),
        required('node_id', sa.String(64)),
        required('name', sa.String(255)),
        optional('vif_id', sa.String(64)),
        required('body', TEXT),
        required('sender', sa.String(255)),
        required('received_at', TIME),
        required('expected', sa.Boolean()),
        required('used', sa.Boolean()),
        sa.Index('ix_baremetal_events_node_id', 'node_id'),
        sa.Index('ix_baremetal_events_vif_id', 'vif_id'),
        sa.Index('ix_baremetal_events_received_at', 'received_at'),
    )
