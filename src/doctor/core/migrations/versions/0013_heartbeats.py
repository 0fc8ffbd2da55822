"""The heartbeats of Doctor's own services."""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects import mysql

from doctor.core.schema import MYSQL_OPTIONS, key, optional, required

revision = '0013'
down_revision = '0012'

TEXT = sa.Text().with_variant(mysql.LONGTEXT(), 'mysql')
TIME = sa.DateTime().with_variant(mysql.DATETIME(fsp=6), 'mysql')


def upgrade() -> None:
    op.create_table(
        'heartbeats',
        key('service', sa.String(32)),
        key('host', sa.String(255)),
        required('state', sa.String(32)),
        optional('problem', TEXT),
        required('started_at', TIME),
        required('seen_at', TIME),
        required('expires_at', TIME),
        **MYSQL_OPTIONS,
    )
