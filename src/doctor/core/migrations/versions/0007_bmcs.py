"""What is known of the BMCs."""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects import mysql

from doctor.core.schema import MYSQL_OPTIONS, key, optional, required

revision = '0007'
down_revision = '0006'

TEXT = sa.Text().with_variant(mysql.LONGTEXT(), 'mysql')
TIME = sa.DateTime().with_variant(mysql.DATETIME(fsp=6), 'mysql')


def upgrade() -> None:
    op.create_table(
        'bmcs',
        key('host', sa.String(255)),
        required('name', sa.String(255)),
        required('driver', sa.String(255)),
        optional('target', sa.String(64)),
        optional('unclear', TEXT),
        required('serial_is_configured', sa.Boolean()),
        optional('enrolled_serial', sa.String(255)),
        optional('enrolled_at', TIME),
        optional('enrolled_by', sa.String(255)),
        optional('disproved_at', TIME),
        optional('checked_at', TIME),
        optional('error', TEXT),
        required('power', sa.String(32)),
        optional('seen_serial', sa.String(255)),
        required('asked', sa.Integer()),
        required('answered', sa.Integer()),
        sa.Index('ix_bmcs_target', 'target'),
        sa.Index('ix_bmcs_enrolled_serial', 'enrolled_serial'),
        **MYSQL_OPTIONS,
    )
