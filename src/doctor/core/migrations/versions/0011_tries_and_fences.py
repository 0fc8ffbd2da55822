"""Counts of an evacuation's calls, and of a fault's further fences."""

import sqlalchemy as sa
from alembic import op

revision = '0011'
down_revision = '0010'


def upgrade() -> None:
    for table, count in ('evacuations', 'tries'), ('faults', 'refenced'):
        op.add_column(
            table,
            sa.Column(count, sa.Integer(), nullable=False, server_default='0'),
        )
