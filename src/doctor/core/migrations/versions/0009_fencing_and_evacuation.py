"""Fencing, the brake and evacuation."""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects import mysql

from doctor.core.schema import MYSQL_OPTIONS, key, optional, required

revision = '0009'
down_revision = '0008'

TIME = sa.DateTime().with_variant(mysql.DATETIME(fsp=6), 'mysql')
TEXT = sa.Text().with_variant(mysql.LONGTEXT(), 'mysql')


def upgrade() -> None:
    for flag in 'admitted', 'rehearsed', 'taken_back', 'quarantined':
        op.add_column(
            'faults',
            sa.Column(
                flag, sa.Boolean(), nullable=False, server_default=sa.false()
            ),
        )
    # MySQL allows text no default.
    op.add_column('faults', optional('fence', TEXT))
    op.execute("UPDATE faults SET fence = '{}'")
    with op.batch_alter_table('faults') as faults:
        faults.alter_column('fence', existing_type=TEXT, nullable=False)

    controls = op.create_table(
        'action_controls',
        key('name', sa.String(32)),
        required('version', sa.BigInteger()),
        optional('paused_at', TIME),
        optional('braked_at', TIME),
        **MYSQL_OPTIONS,
    )
    op.bulk_insert(controls, [{'name': 'all', 'version': 0}])
    op.create_table(
        'action_log',
        key('id', sa.String(64)),
        required('at', TIME),
        required('what', sa.String(32)),
        required('who', sa.String(255)),
        required('detail', TEXT),
        sa.Index('ix_action_log_at', 'at'),
        **MYSQL_OPTIONS,
    )
    op.create_table(
        'evacuations',
        key('fault_id', sa.String(64)),
        key('server_id', sa.String(64)),
        required('was', sa.String(255)),
        required('rank', sa.Integer()),
        optional('group_id', sa.String(64)),
        required('since', TIME),
        required('stage', sa.String(32)),
        required('reason', TEXT),
        required('earlier_migrations', sa.JSON()),
        optional('destination', sa.String(255)),
        sa.Index('ix_evacuations_stage', 'stage'),
        **MYSQL_OPTIONS,
    )
    op.create_table(
        'probe_views',
        key('witness', sa.String(255)),
        required('at', TIME),
        required('answering', sa.JSON()),
        **MYSQL_OPTIONS,
    )
