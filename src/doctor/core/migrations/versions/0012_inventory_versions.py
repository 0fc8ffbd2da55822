"""Indexes, by which services see whether the inventory has changed."""

from alembic import op

revision = '0012'
down_revision = '0011'


def upgrade() -> None:
    for table in 'hosts', 'cloud_addresses':
        op.create_index(f'ix_{table}_changed_at', table, ['changed_at'])
