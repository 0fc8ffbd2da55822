"""Who holds the servers that Ironic shares with OneView."""

import sqlalchemy as sa
from alembic import op

from doctor.core.schema import MYSQL_OPTIONS, key, optional

revision = '0008'
down_revision = '0007'


def upgrade() -> None:
    op.create_table(
        'oneview_nodes',
        key('id', sa.String(64)),
        optional('owner', sa.String(32)),
        optional('owed_in', sa.String(255)),
        **MYSQL_OPTIONS,
    )
    op.create_table(
        'oneview_outages', key('system', sa.String(32)), **MYSQL_OPTIONS
    )
