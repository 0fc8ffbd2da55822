"""Fault domains."""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects import mysql

from doctor.core.schema import MYSQL_OPTIONS, key, optional, required

revision = '0004'
down_revision = '0003'

TIME = sa.DateTime().with_variant(mysql.DATETIME(fsp=6), 'mysql')


def upgrade() -> None:
    op.create_table(
        'domains',
        key('id', sa.String(64)),
        required('name', sa.String(255)),
        required('name_key', sa.String(64)),
        required('kind', sa.String(32)),
        required('source', sa.String(32)),
        optional('nova_aggregate_id', sa.Integer()),
        required('created_at', TIME),
        sa.Index('ix_domains_name', 'name'),
        sa.Index('ix_domains_name_key', 'name_key', unique=True),
        **MYSQL_OPTIONS,
    )
    op.create_table(
        'domain_members',
        key('domain_id', sa.String(64)),
        key('host', sa.String(255)),
        required('provider_id', sa.String(64)),
        sa.Index('ix_domain_members_host', 'host'),
        **MYSQL_OPTIONS,
    )
    op.create_table(
        'domain_host_versions',
        key('host', sa.String(255)),
        required('revision', sa.BigInteger()),
        required('generation', sa.BigInteger()),
        **MYSQL_OPTIONS,
    )
